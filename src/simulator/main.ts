import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { messageOf } from '../base/errors.ts';
import { keepHeapSmall } from '../base/heap.ts';
import { KubeClient } from '../kube/client.ts';
import { Cluster } from './cluster.ts';
import { controlLoadBalancers } from './load-balancers.ts';
import type { SimulatorSettings } from './names.ts';
import { keepLeases, Nodes } from './nodes.ts';
import { controlPods } from './pods.ts';
import { listenerOf } from './server.ts';
import { controlVolumes } from './volumes.ts';

// The program behind `spec.nodes.simulated`. It keeps nothing of its own, so it can be killed at any moment.

const FIRST_LOOK_MS = 20;
const LAST_LOOK_MS = 1000;

keepHeapSmall();
// As the first process of a container, it would otherwise ignore this.
process.once('SIGTERM', () => process.exit());

const { values } = parseArgs({ strict: false });
const file = (flag: string): string => readFileSync(String(values[flag]), 'utf8');
const settings = JSON.parse(file('config')) as SimulatorSettings;
const client = new KubeClient(
  {
    server: settings.server,
    ca: file('ca-file'),
    cert: file('client-cert-file'),
    key: file('client-key-file'),
  },
  { fieldManager: 'planeyard-simulator' },
);

const cluster = new Cluster(client, new AbortController().signal);
const nodes = new Nodes(cluster, settings);
keepLeases(cluster, settings);
controlPods(cluster);
controlVolumes(cluster);
controlLoadBalancers(cluster);

let stage: 'access' | 'lists' | 'nodes' | 'running' = 'access';
function problem(): string | undefined {
  if (stage === 'nodes' && nodes.unsettled.size === 0) stage = 'running';
  if (stage === 'running') return undefined;
  const cause = cluster.lastError ? `: ${cluster.lastError}` : '';
  return `waits for ${stage === 'nodes' ? 'its Nodes to be written' : 'the API server'}${cause}`;
}

const tls = {
  cert: file('tls-cert-file'),
  key: file('tls-private-key-file'),
  ca: file('requestheader-client-ca-file'),
};
createServer(
  { ...tls, requestCert: true, rejectUnauthorized: false },
  listenerOf({ cluster, frontProxy: settings.frontProxy, problem }),
).listen(Number(values['secure-port']), String(values['bind-address']));

// It starts beside the API server and before its role exists, and an informer's back-off would add to each start.
for (let pauseMs = FIRST_LOOK_MS; stage === 'access'; pauseMs = Math.min(pauseMs * 1.03, LAST_LOOK_MS)) {
  try {
    await client.request({ path: '/api/v1/nodes', query: { limit: 1 } });
    stage = 'lists';
  } catch (error) {
    cluster.lastError = messageOf(error);
    await delay(pauseMs);
  }
}
cluster.lastError = undefined;
await cluster.start();
stage = 'nodes';
process.stderr.write(`Simulating ${settings.nodes.count} nodes.\n`);
