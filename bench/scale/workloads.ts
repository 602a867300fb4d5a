import { startInformer } from '../../src/engine/targets/owned-objects.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { type KubeObject, refOf } from '../../src/kube/objects.ts';
import { CLAIM, DEPLOYMENT, type Deployment, POD, STATEFUL_SET } from '../../src/runtime/pods/kinds.ts';

const NODE = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'node' } };
const ADDRESS = '10.0.0.1';

/** In place of a kubelet and the controllers: binds each claim, and gives each workload a pod that is ready. */
export async function markWorkloadsReady(client: KubeClient, signal: AbortSignal): Promise<void> {
  const setStatus = (object: KubeObject, status: object): Promise<unknown> =>
    client.patch(refOf(object), { status }, { subresource: 'status' });
  const onNew = (kind: typeof POD, handle: (object: KubeObject) => Promise<unknown>): Promise<unknown> =>
    startInformer(client, kind, {}, signal, ({ current, previous }) => {
      if (current && !previous) void handle(current);
    });

  async function run(object: KubeObject): Promise<void> {
    const { kind, metadata, spec } = object as Deployment;
    const { containers = [], volumes = [] } = spec.template.spec ?? {};
    const claims = kind === STATEFUL_SET.kind ? [{ name: 'etcd-data', emptyDir: {} }] : [];
    const pod = await client.create({
      ...POD,
      metadata: { ...spec.template.metadata, namespace: metadata.namespace, name: `${metadata.name}-0` },
      spec: { ...spec.template.spec, nodeName: NODE.metadata.name, volumes: [...volumes, ...claims] },
    });
    await setStatus(pod, runningStatus(containers));
    await setStatus(object, { replicas: 1, readyReplicas: 1, observedGeneration: metadata.generation });
  }

  await setStatus(await client.create(NODE), { addresses: [{ type: 'InternalIP', address: ADDRESS }] });
  await onNew(CLAIM, (claim) => setStatus(claim, { phase: 'Bound' }));
  await onNew(DEPLOYMENT, run);
  await onNew(STATEFUL_SET, run);
}

/** As full as a kubelet's, since the operator's memory is measured. */
function runningStatus(containers: { name: string; image?: string }[]): object {
  const now = new Date().toISOString();
  const types = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  return {
    phase: 'Running',
    conditions: types.map((type) => ({ type, status: 'True', lastTransitionTime: now })),
    hostIP: ADDRESS,
    podIP: ADDRESS,
    startTime: now,
    containerStatuses: containers.map(({ name, image }) => ({
      name,
      image,
      imageID: `${image}@sha256:${'0'.repeat(64)}`,
      containerID: `containerd://${crypto.randomUUID()}${crypto.randomUUID()}`,
      ready: true,
      started: true,
      restartCount: 0,
      state: { running: { startedAt: now } },
    })),
  };
}
