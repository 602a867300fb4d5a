import { unwatchFile, watchFile } from 'node:fs';
import { planeSpecOf } from '../../apis/control-plane/control-plane.ts';
import { ADMIN_SECRET } from '../../apis/control-plane/layout.ts';
import { CONTROL_PLANE, namespaceOf } from '../../apis/control-plane/names.ts';
import { sameJson } from '../../base/digest.ts';
import { convergeGraph, stateOfFailure } from '../../engine/converge.ts';
import { Graph } from '../../engine/graph.ts';
import { Ledger, type LedgerContent } from '../../engine/ledger.ts';
import type { PartState } from '../../engine/part-state.ts';
import { Queue } from '../../engine/queue.ts';
import { newId, nextAfter } from '../../engine/reconcile.ts';
import { FileTarget } from '../../engine/targets/file-target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import { STORAGE_LOW, type Usage } from '../../etcd/quota.ts';
import { openPlane, type PlaneEnvironment } from '../../parts/environment.ts';
import { addPlane } from '../../plane/assemble.ts';
import type { PlaneSpec } from '../../plane/spec.ts';
import type { RuntimeFactory } from '../../runtime/contract.ts';
import { type HostFolder, type HostStatus, LOCAL_CONTEXT } from './home.ts';

const SETTINGS_LOOK_MS = 1000;

const hostPlaneOf = (etcd?: { quota: string }): PlaneSpec => ({
  ...planeSpecOf({
    ...CONTROL_PLANE,
    metadata: { name: LOCAL_CONTEXT },
    spec: { type: 'k8s', components: { etcd } },
  }),
  addNamespace: (graph) =>
    graph.add({ name: 'namespace', summary: 'a folder, in place of a namespace', converge() {} }),
});

export interface HostPlaneOptions {
  folder: HostFolder;
  runtime: RuntimeFactory;
  signal: AbortSignal;
  /** The kubeconfig is given once the API answers. */
  onReconcile(parts: PartState[], kubeconfig?: string, store?: HostStatus['store']): Promise<void>;
}

/** Keeps the local host's own control plane converged: the same blueprint and engine, with its state in files. */
export async function startHostPlane({
  folder,
  runtime,
  signal,
  ...options
}: HostPlaneOptions): Promise<void> {
  let state = await folder.state.read();
  if (!state) await folder.state.write((state = { id: newId(), inventory: [], facts: {} }));
  const { id } = state;
  const store = async (content: LedgerContent): Promise<void> => {
    if (sameJson({ id, ...content }, state)) return;
    await folder.state.write({ id, ...content });
    state = { id, ...content };
  };

  const wake = (): void => queue.add(LOCAL_CONTEXT);
  const env = openPlane(
    namespaceOf(LOCAL_CONTEXT),
    { id, wake },
    new FileTarget(HOST, folder.objects),
    runtime,
  );
  signal.addEventListener('abort', () => env.close(), { once: true });
  watchFile(folder.etcd.path, { interval: SETTINGS_LOOK_MS, persistent: false }, wake);
  signal.addEventListener('abort', () => unwatchFile(folder.etcd.path, wake), { once: true });
  const queue = new Queue({
    workers: 1,
    signal,
    onError: (_, error) => void options.onReconcile([stateOfFailure('state', error)]).catch(() => {}),
    async work() {
      const graph = new Graph<PlaneEnvironment>();
      const plane = addPlane(graph, hostPlaneOf(await folder.etcd.read()));
      const ledger = new Ledger(state ?? {}, store);
      const result = await convergeGraph(graph, { env, ledger, signal });
      if (signal.aborted) return {};
      await store(ledger.content);
      const answers = result.parts.some(({ name, state: phase }) => name === 'api' && phase === 'Ready');
      await options.onReconcile(
        result.parts,
        answers ? result.outputOf(plane.adminKubeconfig)?.text(ADMIN_SECRET.key) : undefined,
        {
          usage: plane.status(result).common.usage as Usage | undefined,
          warning: result.notices.find(({ type }) => type === STORAGE_LOW)?.message,
        },
      );
      return nextAfter(result);
    },
  });
  wake();
}
