import { AVAILABLE, MANAGED_CLUSTER } from '../src/plane/features/ocm/kinds.ts';
import { KubeClient } from '../src/kube/client.ts';
import { holds } from '../src/kube/conditions.ts';
import { connectionOf, loadKubeconfig } from '../src/kube/kubeconfig.ts';
import { until } from '../src/kube/until.ts';
import { type Comparison, inTurns, timed } from './measure.ts';
import { floor, type Workbench } from './workbench.ts';

const LIMIT_MS = 120_000;

/** From the start of the CLI's process until the hub shows a new plane as Available. The command also waits for the work agent. */
export async function join({ planeyard, env }: Workbench): Promise<Comparison> {
  await planeyard('create', 'hub', '--type', 'ocm');
  const hub = new KubeClient(await connectionOf(await loadKubeconfig([env.KUBECONFIG ?? '']), env, 'hub'));
  const joinOne = async (round: number): Promise<number> => {
    const name = `edge-${round}`;
    await planeyard('create', name);
    const ref = { ...MANAGED_CLUSTER, name };
    const [took] = await Promise.all([
      timed(() =>
        until(hub, ref, (cluster) => holds(cluster, AVAILABLE) || undefined, AbortSignal.timeout(LIMIT_MS)),
      ),
      planeyard('join', name, '--to', 'hub'),
    ]);
    await planeyard('unjoin', name, '--from', 'hub');
    await planeyard('delete', name);
    return took;
  };
  try {
    const samples = await inTurns(5, joinOne, floor);
    return {
      name: 'join to Available, on an OCM hub',
      against: 'the floor',
      ...samples,
      target: { atMost: 1.25 },
    };
  } finally {
    hub.close();
  }
}
