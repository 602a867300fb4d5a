import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { parse } from 'yaml';
import { storeNamespaceOf } from '../src/plane/stores/tenant-record.ts';
import { DEFAULT_VERSION } from '../src/plane/kubernetes/versions.ts';
import type { KubeClient } from '../src/kube/client.ts';
import { holds } from '../src/kube/conditions.ts';
import { type KubeObject, type Manifest, refOf } from '../src/kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../src/kube/secrets.ts';
import { until } from '../src/kube/until.ts';
import { createAuthority } from '../src/pki/certificates.ts';
import { CONTROL_PLANE } from '../src/apis/control-plane/names.ts';
import { DATA_STORE, DEFAULT_STORE } from '../src/apis/data-store/names.ts';
import { ACCESS_SECRET } from '../src/apis/data-store/store-access.ts';
import { selfSigned } from '../test/support/bare-server.ts';
import { type Comparison, inTurns } from './measure.ts';
import { applyToReady, connect, patience, remove, startOperator } from './pods.ts';
import type { Workbench } from './workbench.ts';

interface Theirs extends KubeObject {
  status?: { ready?: boolean; kubernetesResources?: { version?: { status?: string } } };
}

const PROGRAM = join(process.env.PLANEYARD_BIN_DIR ?? '', 'kamaji');
const CRDS = join(process.env.PLANEYARD_ARTIFACTS ?? '', 'kamaji');
const API_VERSION = 'kamaji.clastix.io/v1alpha1';

export const haveKamaji = existsSync(PROGRAM) && existsSync(CRDS);

async function applyAndAwait(client: KubeClient, object: Manifest, condition: string): Promise<void> {
  await client.apply(object);
  await until(client, refOf(object), (current) => holds(current, condition) || undefined, patience());
}

/** Its webhooks are not registered, which spares it their time. Returns the way to stop it. */
async function startKamaji({ folder, env }: Workbench, client: KubeClient): Promise<() => Promise<void>> {
  for (const name of await readdir(CRDS)) {
    const crd = parse(await readFile(join(CRDS, name), 'utf8'));
    await applyAndAwait(client, { ...crd, spec: { ...crd.spec, conversion: undefined } }, 'Established');
  }
  const certificates = join(folder, 'k8s-webhook-server/serving-certs');
  const { cert, key } = await createAuthority({ commonName: 'kamaji', algorithm: 'ECDSA-P256' });
  await mkdir(certificates, { recursive: true });
  await writeFile(join(certificates, 'tls.crt'), cert);
  await writeFile(join(certificates, 'tls.key'), key);
  const flags = [
    '--disable-telemetry',
    '--leader-elect=false',
    '--metrics-bind-address=0',
    '--health-probe-bind-address=0',
    '--pod-namespace=default',
    '--serviceaccount-name=default',
    `--tmp-directory=${join(folder, 'kamaji')}`,
    `--webhook-ca-path=${join(certificates, 'tls.crt')}`,
  ];
  const child = spawn(PROGRAM, ['manager', ...flags], {
    env: { ...env, TMPDIR: folder },
    stdio: ['ignore', 'ignore', env.BENCH_LOG ? 'inherit' : 'ignore'],
  });
  const exited = once(child, 'exit');
  return async () => {
    child.kill('SIGKILL');
    await exited;
  };
}

/** Kamaji has its API server's image pulled at each start, and no registry is in reach. Returns the way to undo it. */
async function usePresentImages(client: KubeClient): Promise<() => Promise<void>> {
  const pair = await selfSigned('CN=bench');
  const server = createServer(pair, (incoming, outgoing) => {
    void json(incoming).then((body) => {
      const { request, ...review } = body as {
        request: { uid: string; object: { spec: { containers: [] } } };
      };
      const edits = request.object.spec.containers.map((_, index) => ({
        op: 'add',
        path: `/spec/containers/${index}/imagePullPolicy`,
        value: 'Never',
      }));
      const response = {
        uid: request.uid,
        allowed: true,
        patchType: 'JSONPatch',
        patch: btoa(JSON.stringify(edits)),
      };
      outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const webhook = {
    name: 'images.bench.test',
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      caBundle: btoa(pair.cert),
    },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'default' } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const configuration = await client.apply({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: 'bench' },
    webhooks: [webhook],
  });
  return async () => {
    await remove(client, configuration);
    server.close().closeAllConnections();
  };
}

/** Our default store, as Kamaji's kind describes it. */
async function theirStore(client: KubeClient): Promise<Manifest> {
  const [namespace, name] = [storeNamespaceOf(DEFAULT_STORE), ACCESS_SECRET];
  const files = textOfSecret(await client.get<Secret>(secretRef(namespace, name)));
  const { servers } = JSON.parse(files['addresses.json'] ?? '') as { servers: string[] };
  const pair = (stem: string): object => ({
    certificate: { secretReference: { namespace, name, keyPath: `${stem}.crt` } },
    privateKey: { secretReference: { namespace, name, keyPath: `${stem}.key` } },
  });
  return {
    apiVersion: API_VERSION,
    kind: 'DataStore',
    metadata: { name: DEFAULT_STORE },
    spec: {
      driver: 'etcd',
      endpoints: servers.map((server) => new URL(server).host),
      tlsConfig: { certificateAuthority: pair('signer'), clientCertificate: pair('root') },
    },
  };
}

/** One replica and no add-ons, with the defaults that its webhook would fill in. */
function tenant(name: string): Manifest {
  return {
    apiVersion: API_VERSION,
    kind: 'TenantControlPlane',
    metadata: { namespace: 'default', name },
    spec: {
      dataStore: DEFAULT_STORE,
      dataStoreSchema: name,
      dataStoreUsername: name,
      controlPlane: { deployment: { replicas: 1 }, service: { serviceType: 'ClusterIP' } },
      kubernetes: { version: `v${DEFAULT_VERSION}`, kubelet: {} },
      networkProfile: {
        serviceCidrs: ['10.96.0.0/16'],
        podCidrs: ['10.244.0.0/16'],
        dnsServiceIPs: ['10.96.0.10'],
      },
    },
  };
}

/** Kamaji runs no etcd for a plane, so both make a tenant of one that is up already. */
export async function kamaji(bench: Workbench): Promise<Comparison> {
  const client = await connect(bench);
  const store = { ...DATA_STORE, metadata: { name: DEFAULT_STORE }, spec: {} };
  const pullAgain = await usePresentImages(client);
  const stopOurs = await startOperator(bench);
  let stopTheirs: (() => Promise<void>) | undefined;
  try {
    await applyAndAwait(client, store, 'Ready');
    stopTheirs = await startKamaji(bench, client);
    const theirs = await client.apply(await theirStore(client));
    await until(client, refOf(theirs), (current?: Theirs) => current?.status?.ready || undefined, patience());
    const spec = { type: 'k8s', backend: 'shared' };
    const samples = await inTurns(
      3,
      (round) => applyToReady(client, { ...CONTROL_PLANE, metadata: { name: `ours-${round}` }, spec }),
      (round) =>
        applyToReady(
          client,
          tenant(`theirs${round}`),
          (current?: Theirs) => current?.status?.kubernetesResources?.version?.status === 'Ready',
        ),
    );
    await remove(client, theirs);
    await remove(client, store);
    return { name: 'a plane of a shared store', against: 'Kamaji', ...samples, target: { fasterBy: 1 } };
  } finally {
    await stopTheirs?.();
    await stopOurs();
    await pullAgain();
    client.close();
  }
}
