import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CONTROL_PLANE, POST_CREATE_HOOK } from '../src/apis/control-plane/names.ts';
import { KubeClient } from '../src/kube/client.ts';
import { holds } from '../src/kube/conditions.ts';
import { connectionOf, loadKubeconfig } from '../src/kube/kubeconfig.ts';
import { type Manifest, refOf } from '../src/kube/objects.ts';
import { type Comparison, inTurns, timed } from './measure.ts';
import type { Workbench } from './workbench.ts';

export async function emptyDocuments({ planeyard, folder }: Workbench): Promise<Comparison> {
  const file = join(folder, 'empty.yaml');
  await writeFile(file, '---\n'.repeat(3_900_000));
  const refuse = async (): Promise<void> => {
    const outcome = await planeyard('apply', '--dry-run', '-f', file).catch(String);
    if (!String(outcome).includes('100,000 documents')) throw new Error(`Not refused: ${String(outcome)}`);
  };
  const samples = await inTurns(
    5,
    () => timed(refuse),
    () => Promise.resolve(2000),
  );
  return {
    name: 'refusing 3.9 million empty documents',
    ...samples,
    against: 'two seconds',
    target: { atMost: 1 },
  };
}

function hostPlane(name: string, hooks: string[]): Manifest {
  const spec = { type: 'host', postCreateHooks: hooks.map((hookName) => ({ hookName })) };
  return { ...CONTROL_PLANE, metadata: { name }, spec };
}

export async function runawayHooks({ planeyard, env }: Workbench): Promise<Comparison> {
  await planeyard('up');
  const kubeconfig = await loadKubeconfig([env.KUBECONFIG ?? '']);
  const host = new KubeClient(await connectionOf(kubeconfig, env, 'planeyard-local'));
  const data = { text: '{{range 999999}}{{$x := printf "%.0v" $}}{{end}}' };
  const templates = [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'bad' }, data }];
  const names = Array.from({ length: 20 }, (_, index) => `bad${index}`);
  for (const name of names)
    await host.apply({ ...POST_CREATE_HOOK, metadata: { name }, spec: { templates } });
  const slowest = async (round: number): Promise<number> => {
    const plane = await host.apply<Manifest>(hostPlane(`runaway-${round}`, names));
    const times: number[] = [];
    for (let now: Manifest | undefined = plane; ; now = await host.get<Manifest>(refOf(plane))) {
      times.push(await timed(() => host.apply(hostPlane('other', []), { dryRun: true })));
      if (holds(now, 'Stalled') && !JSON.stringify(now?.status).includes('"Rendering"'))
        return Math.max(...times);
    }
  };
  const samples = await inTurns(5, slowest, () => Promise.resolve(1000)).finally(() => host.close());
  return {
    name: 'the slowest admission beside 20 runaway hooks',
    ...samples,
    against: 'one second',
    target: { atMost: 1 },
  };
}
