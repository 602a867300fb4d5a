import { setTimeout as sleep } from 'node:timers/promises';
import { KubeClient } from '../src/kube/client.ts';
import { holds } from '../src/kube/conditions.ts';
import { connectionFromSecret, connectionOf, loadKubeconfig } from '../src/kube/kubeconfig.ts';
import { type KubeObject, type Manifest, type ObjectRef, refOf } from '../src/kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../src/kube/secrets.ts';
import { until } from '../src/kube/until.ts';
import { CONTROL_PLANE, POST_CREATE_HOOK } from '../src/apis/control-plane/names.ts';
import { READY_BEFORE_HOOKS } from '../src/plane/prepared/bootstrap.ts';
import { type Comparison, inTurns } from './measure.ts';
import { connect, patience, remove, startOperator } from './pods.ts';
import type { Workbench } from './workbench.ts';

const ONE_SECOND = { against: 'one second', target: { atMost: 1 } };
const oneSecond = (): Promise<number> => Promise.resolve(1000);

function hookOf(template: Manifest): Manifest {
  return { ...POST_CREATE_HOOK, metadata: { name: 'bench' }, spec: { templates: [template] } };
}

/** The time at which a watch first shows the object so. */
function seenAt(client: KubeClient, ref: ObjectRef, check: (object: KubeObject) => boolean): Promise<number> {
  return until(
    client,
    ref,
    (object) => (object && check(object) ? performance.now() : undefined),
    patience(),
  );
}

/** The time at which the plane's admin kubeconfig first passes the API server's probe. */
async function answeredAt(host: KubeClient, namespace: string): Promise<number> {
  const signal = patience();
  const text = await until(
    host,
    secretRef(namespace, 'admin-kubeconfig'),
    (secret: Secret | undefined) => textOfSecret(secret).kubeconfig,
    signal,
  );
  const plane = new KubeClient(connectionFromSecret(text, namespace));
  const answers = (): Promise<boolean> =>
    plane.request({ path: READY_BEFORE_HOOKS }).then(
      () => true,
      () => false,
    );
  while (!(await answers())) await sleep(50, undefined, { signal });
  plane.close();
  return performance.now();
}

export async function applied({ planeyard, env }: Workbench): Promise<Comparison> {
  await planeyard('up');
  const kubeconfig = await loadKubeconfig([env.KUBECONFIG ?? '']);
  const host = new KubeClient(await connectionOf(kubeconfig, env, 'planeyard-local'));
  const mark = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'mark' } };
  await host.apply(hookOf(mark));
  const ours = async (round: number): Promise<number> => {
    const name = `hooked-${round}`;
    const plane = { ...CONTROL_PLANE, metadata: { name }, spec: { type: 'k8s', postCreateHook: 'bench' } };
    const [answered, marked] = await Promise.all([
      answeredAt(host, `${name}-system`),
      seenAt(host, { ...refOf(mark), namespace: `${name}-system` }, () => true),
      host.apply(plane),
    ]);
    await remove(host, plane);
    return marked - answered;
  };
  const samples = await inTurns(5, ours, oneSecond).finally(() => host.close());
  return { name: "from a plane's first answer to its hook's object", ...samples, ...ONE_SECOND };
}

export async function ready(bench: Workbench): Promise<Comparison> {
  const host = await connect(bench);
  const stop = await startOperator(bench);
  const containers = [{ name: 'work', image: 'busybox', imagePullPolicy: 'Never', command: ['true'] }];
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'work' },
    spec: { template: { spec: { restartPolicy: 'Never', containers } } },
  };
  const ours = async (round: number): Promise<number> => {
    const name = `waiting-${round}`;
    const spec = { type: 'k8s', postCreateHook: 'bench', waitForPostCreateHooks: true };
    const plane = { ...CONTROL_PLANE, metadata: { name }, spec };
    const [succeeded, isReady] = await Promise.all([
      seenAt(host, { ...refOf(job), namespace: `${name}-system` }, (current) => holds(current, 'Complete')),
      seenAt(host, refOf(plane), (current) => holds(current, 'Ready')),
      host.apply(plane),
    ]);
    await remove(host, plane);
    return isReady - succeeded;
  };
  try {
    await host.apply(hookOf(job));
    return { name: "from a hook's Job to Ready", ...(await inTurns(5, ours, oneSecond)), ...ONE_SECOND };
  } finally {
    await stop();
    host.close();
  }
}
