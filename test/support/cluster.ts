import { copyFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { HostClient } from '../../src/apis/host-client.ts';
import { OPERATOR_NAMESPACE } from '../../src/apis/policy.ts';
import { toYaml } from '../../src/base/yaml.ts';
import { isApiError } from '../../src/kube/api-error.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { connectionOf, loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import type { ObjectRef } from '../../src/kube/objects.ts';
import { leaseRef } from '../../src/operator/names.ts';
import { type Home, makeHome, succeeded } from './cli.ts';
import { isPlain, withoutInjected } from './conditions.ts';
import { containerd } from './containerd.ts';
import { freePort } from './free-port.ts';

const folder = process.env.RC_DIR;
if (!folder) throw new Error('These tests need real pods. Run them with: npm run test:cluster');

export const ADMIN_KUBECONFIG = join(folder, 'admin.conf');
export const PATIENCE = { timeout: 150_000, interval: 250 };

export async function clusterClient() {
  return new HostClient(await connectionOf(await loadKubeconfig([ADMIN_KUBECONFIG]), process.env), {
    fieldManager: 'test',
  });
}

/** For a look at the whole host. An earlier file's namespaces may still be going, and a new one gets its objects late. */
export function untilNamespacesRest(client: KubeClient) {
  return vi.waitFor(async () => {
    for (const { metadata } of await client.list({ apiVersion: 'v1', kind: 'Namespace' })) {
      const place = { apiVersion: 'v1', namespace: metadata.name };
      expect(metadata.deletionTimestamp, metadata.name).toBeUndefined();
      expect(await client.get({ ...place, kind: 'ServiceAccount', name: 'default' })).toBeDefined();
      expect(await client.get({ ...place, kind: 'ConfigMap', name: 'kube-root-ca.crt' })).toBeDefined();
      if (!isPlain && !/^(default$|kube-)/.test(metadata.name))
        expect(await client.get({ ...place, kind: 'LimitRange', name: 'defaults' })).toBeDefined();
    }
  }, PATIENCE);
}

/** With SIGKILL, as when a node fails. */
export async function killContainer(pod: any) {
  await containerd(
    'tasks',
    'kill',
    '-s',
    'SIGKILL',
    withoutInjected(pod).status.containerStatuses[0].containerID.replace('containerd://', ''),
  );
}

export interface AuditEntry {
  verb: string;
  userAgent?: string;
  requestURI: string;
  requestReceivedTimestamp: string;
  objectRef?: { resource: string };
}

export async function auditSince(time: Date): Promise<AuditEntry[]> {
  const lines = (await readFile(join(folder!, 'logs/audit.log'), 'utf8')).split('\n').slice(0, -1);
  return lines
    .map((line) => JSON.parse(line))
    .filter((entry) => new Date(entry.requestReceivedTimestamp) >= time);
}

/** The cluster as a user has it: a kubeconfig, the CLI, and `planeyard operator` in the foreground. */
export class Hosted {
  private operator?: ReturnType<Home['start']>;
  metricsAddress = '';

  private constructor(
    readonly home: Home,
    readonly client: KubeClient,
    readonly context: string,
  ) {}

  static start(...operatorArgs: string[]) {
    return Hosted.startBuild(undefined, ...operatorArgs);
  }

  static async startBuild(build: string | undefined, ...operatorArgs: string[]) {
    const context = (await loadKubeconfig([ADMIN_KUBECONFIG]))['current-context']!;
    // The cluster has no route out, and holds the images under their usual names.
    const home = await makeHome({ PLANEYARD_REGISTRY: undefined, PLANEYARD_HOST: context }, build);
    await copyFile(ADMIN_KUBECONFIG, home.kubeconfig);
    const hosted = new Hosted(home, await home.clientOf(context), context);
    await hosted.startOperator(...operatorArgs);
    return hosted;
  }

  async startOperator(...args: string[]) {
    const address = (this.metricsAddress = `127.0.0.1:${await freePort()}`);
    this.operator = this.home.start(['operator', '--metrics-address', address, ...args]);
    const ended = this.operator.outcome.then(({ stderr }) =>
      Promise.reject(new Error(`The operator ended: ${stderr}`)),
    );
    ended.catch(() => {});
    const serving = async () => {
      expect((await fetch(`http://${address}/readyz`)).status).toBe(200);
      await this.home.must(['list']);
    };
    await Promise.race([ended, vi.waitFor(serving, PATIENCE)]);
  }

  async stopOperator(signal: NodeJS.Signals = 'SIGTERM') {
    this.operator?.child.kill(signal);
    await this.operator?.outcome;
  }

  /** Kills the operator and starts another, which need not wait out the lease. It begins its work as this returns. */
  async crashOperator(meanwhile?: () => Promise<unknown>) {
    await this.stopOperator('SIGKILL');
    const lease = leaseRef(OPERATOR_NAMESPACE);
    const { resourceVersion } = (await this.get(lease)).metadata;
    try {
      await meanwhile?.();
    } finally {
      await this.startOperator();
      await this.client
        .patch(lease, { metadata: { resourceVersion }, spec: { holderIdentity: null } })
        .catch((error) => isApiError(error, 409) || Promise.reject(error));
    }
  }

  apply(manifest: object, ...flags: string[]) {
    return this.home.run(['apply', '-f', '-', '--timeout', '200s', ...flags], { input: toYaml(manifest) });
  }

  /** In the host, unless the arguments name another context. */
  async kubectl(...args: string[]) {
    return succeeded(await this.home.kubectl(['--context', this.context, ...args])).trim();
  }

  async get(ref: ObjectRef): Promise<any> {
    return this.client.get(ref);
  }

  untilReady(ref: ObjectRef, expected: object) {
    return vi.waitFor(async () => {
      const resource = await this.get(ref);
      expect(conditionOf(resource, 'Ready')).toMatchObject({
        observedGeneration: resource.metadata.generation,
        ...expected,
      });
      return resource;
    }, PATIENCE);
  }

  /** Without the container that the cluster injects. */
  async pods(namespace: string, labelSelector?: string): Promise<any[]> {
    const pods = await this.client.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace, labelSelector });
    return pods.filter(({ metadata }) => !metadata.deletionTimestamp).map(withoutInjected);
  }

  /** Every object of the host, but for records that come and go by themselves. */
  async census() {
    const kinds = (await this.kubectl('api-resources', '--verbs=list', '-o', 'name')).split('\n');
    const lasting = kinds.filter((kind) => !/^(events|leases|componentstatuses)\b/.test(kind));
    const columns = 'custom-columns=:kind,:metadata.namespace,:metadata.name';
    const lines = (await this.kubectl('get', lasting.join(','), '-A', '--no-headers', '-o', columns)).split(
      '\n',
    );
    return lines.map((line) => line.replace(/\s+/g, ' ')).sort();
  }

  async stop() {
    const planes: { kind: string; name: string; namespace?: string }[] = JSON.parse(
      await this.home.must(['list', '-o', 'json']),
    );
    // One may be going with its namespace.
    const flags = ['--ignore-not-found', '--timeout', '200s'];
    await Promise.all(
      planes.map(({ kind, name, namespace = 'default' }) =>
        this.home.must(['delete', `${kind}/${name}`, '-n', namespace, ...flags]),
      ),
    );
    await this.kubectl('delete', 'datastores', '--all', '--timeout=200s');
    await this.stopOperator();
    await this.home.dispose();
  }
}

export function controlPlane(name: string, spec: object = {}) {
  return {
    apiVersion: 'tenancy.kflex.kubestellar.org/v1alpha1',
    kind: 'ControlPlane',
    metadata: { name },
    spec: { type: 'k8s', ...spec },
  };
}

export function planeRef(name: string): ObjectRef {
  return { apiVersion: 'tenancy.kflex.kubestellar.org/v1alpha1', kind: 'ControlPlane', name };
}
