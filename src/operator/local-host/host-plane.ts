import { sameJson } from '../../base/digest.ts';
import { Graph } from '../../engine/graph.ts';
import { Ledger, type LedgerContent } from '../../engine/ledger.ts';
import type { PartState } from '../../engine/part-state.ts';
import { runPass, stateOfFailure } from '../../engine/pass.ts';
import { Queue } from '../../engine/queue.ts';
import { newId, nextAfter } from '../../engine/reconcile.ts';
import { FileTarget } from '../../engine/targets/file-target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import { openPlane, type PlaneEnvironment } from '../../parts/environment.ts';
import type { ControlPlane } from '../../resources/kubeflex/control-plane-schema.ts';
import { addControlPlane } from '../../resources/kubeflex/control-plane.ts';
import { ADMIN_SECRET } from '../../resources/kubeflex/layout.ts';
import { CONTROL_PLANE, namespaceOf } from '../../resources/kubeflex/names.ts';
import type { RuntimeFactory } from '../../runtime/contract.ts';
import { type HostFolder, LOCAL_CONTEXT } from './home.ts';

const HOST_PLANE: ControlPlane = {
  ...CONTROL_PLANE,
  metadata: { name: LOCAL_CONTEXT },
  spec: { type: 'k8s' },
};

export interface HostPlaneOptions {
  folder: HostFolder;
  runtime: RuntimeFactory;
  signal: AbortSignal;
  /** The kubeconfig is given once the API answers. */
  onPass(parts: PartState[], kubeconfig?: string): Promise<void>;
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
  const queue = new Queue({
    workers: 1,
    signal,
    onError: (_, error) => void options.onPass([stateOfFailure('state', error)]).catch(() => {}),
    async work() {
      const graph = new Graph<PlaneEnvironment>();
      const { adminKubeconfig } = addControlPlane(graph, HOST_PLANE);
      const ledger = new Ledger(state ?? {}, store);
      const result = await runPass(graph, { env, ledger, signal });
      if (signal.aborted) return {};
      await store(ledger.content);
      const answers = result.parts.some(({ name, state: phase }) => name === 'api' && phase === 'Ready');
      await options.onPass(
        result.parts,
        answers ? result.outputOf(adminKubeconfig)?.text(ADMIN_SECRET.key) : undefined,
      );
      return nextAfter(result);
    },
  });
  wake();
}
