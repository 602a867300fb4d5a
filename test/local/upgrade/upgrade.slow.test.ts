import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { toYaml } from '../../../src/base/yaml.ts';
import { bundlePath, ROOT } from '../../support/bundle.ts';
import { type Home, makeHome } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { deployment, deploymentRef, policy } from '../../support/fleet.ts';
import { haveKarmada } from '../../support/karmada.ts';
import { putNote } from '../../support/plane-content.ts';
import { havePrograms } from '../../support/programs.ts';
import { lacksRelease, release } from '../../support/release.ts';
import { checkUpgrade, expectFilled, fill, onLocalHost } from '../../support/upgrade.ts';

async function releasedHome() {
  const home = await makeHome({}, (await release()).build);
  onTestFinished(() => home.dispose());
  return { home, planeyard: (line: string) => home.must(line.split(' ')) };
}

async function applyPlane(home: Home, name: string, spec: object) {
  const kind = { apiVersion: 'tenancy.kflex.kubestellar.org/v1alpha1', kind: 'ControlPlane' };
  const input = toYaml({ ...kind, metadata: { name }, spec: { type: 'k8s', ...spec } });
  await home.must(['apply', '-f', '-'], { input });
  await home.must(['ctx', name]);
}

/** The path of each key, with all items of a list under `[]`. */
function keysOf(value: unknown, path = ''): string[] {
  if (typeof value !== 'object' || value === null) return [path];
  return Object.entries(value).flatMap(([key, item]) =>
    keysOf(item, Array.isArray(value) ? `${path}[]` : `${path}.${key}`),
  );
}

const LISTINGS = ['list', 'describe tuned', 'describe datastore/default', 'pool list', 'ctx list', 'version'];

describe.skipIf(!havePrograms || lacksRelease())(
  'a local host of the last release',
  { timeout: 600_000 },
  () => {
    test('is taken up with nothing restarted or changed, and what it put aside comes back', async () => {
      const { home, planeyard } = await releasedHome();
      const idOf = async (name: string) => JSON.parse(await planeyard(`describe ${name} -o json`)).id;
      const retained = { backend: 'shared', dataRetention: 'Retain' };
      await home.must(['apply', '-f', join(ROOT, 'examples/hooks/inside.yaml')]);
      const [retainedId] = await Promise.all([
        (async () => {
          await applyPlane(home, 'retained', retained);
          await fill(home, 'retained');
          const id = await idOf('retained');
          await planeyard('delete retained');

          await planeyard('create restored --backend shared');
          await fill(home, 'restored');
          await planeyard('backup restored --to restored.backup');
          await putNote(await home.clientOf('restored'), 'note', 'after the backup');
          await planeyard('restore restored --from restored.backup --yes');
          return id;
        })(),
        (async () => {
          await planeyard('create asleep');
          await fill(home, 'asleep');
          await planeyard('sleep asleep');

          await applyPlane(home, 'tuned', {
            postCreateHooks: [{ hookName: 'greetings' }],
            components: {
              etcd: { extraArgs: { 'snapshot-count': '5000' } },
              apiServer: { extraArgs: { profiling: 'true', v: '1' }, featureGates: { WatchList: true } },
            },
          });
          await fill(home, 'tuned');
          await planeyard('adopt adopted -c tuned');

          await planeyard('pool create warm --size 1 --backend shared');
          await planeyard('create claimed --from-pool warm');
          await fill(home, 'claimed');
        })(),
      ]);
      await expect
        .poll(async () => JSON.parse(await planeyard('pool list -o json')), { timeout: 100_000 })
        .toMatchObject([{ available: 1 }]);
      const keys = async () =>
        (
          await Promise.all(
            LISTINGS.map(async (line) => keysOf(JSON.parse(await planeyard(`${line} -o json`)), line)),
          )
        ).flat();
      const keysBefore = await keys();

      await checkUpgrade(onLocalHost(home, ['tuned', 'restored', 'claimed']));

      const keysAfter = await keys();
      expect(keysBefore.filter((key) => !keysAfter.includes(key))).toEqual([]);
      await planeyard('ctx adopted');
      expect(
        await (await home.clientOf('adopted')).request({ path: '/api/v1/namespaces/greetings' }),
      ).toBeTruthy();
      await Promise.all([
        planeyard('wake asleep'),
        applyPlane(home, 'retained', retained),
        planeyard('restore restored --from restored.backup --yes'),
      ]);
      for (const name of ['asleep', 'retained', 'restored']) await expectFilled(home, name);
      expect(await idOf('retained')).toBe(retainedId);
    });

    test.skipIf(!haveKarmada)('with a plane of type karmada and a Karmada is taken up too', async () => {
      const { home, planeyard } = await releasedHome();
      await applyPlane(home, 'hub', { type: 'karmada', backend: 'shared' });
      await home.must(['apply', '-f', join(ROOT, 'examples/karmada.yaml')]);
      await planeyard('ctx karmada/karmada-example');
      const planes = ['hub', 'default.karmada-example'];
      for (const context of planes) await fill(home, context);
      await checkUpgrade(onLocalHost(home, planes));
    });

    test.skipIf(!haveKarmada)(
      'has a member that join gives a Membership, with nothing withdrawn',
      async () => {
        const { home, planeyard } = await releasedHome();
        for (const line of ['create hub --type karmada', 'create edge', 'join edge --to hub'])
          await planeyard(line);
        const [hub, edge] = await Promise.all(['hub', 'edge'].map((name) => home.clientOf(name)));
        for (const object of [policy('web', {}), deployment('web', 1)]) await hub.apply(object);
        const delivered = async () => (await edge.get(deploymentRef('web')))?.metadata.uid;
        await eventually(delivered).toBeDefined();
        const uid = await delivered();

        home.build = await bundlePath();
        await planeyard('up');
        await planeyard('join edge --to hub');
        expect(JSON.parse(await planeyard('describe edge -o json')).hubs).toMatchObject([
          { name: 'hub', ready: true },
        ]);
        expect(await delivered()).toBe(uid);
        await planeyard('unjoin edge --from hub');
        expect(await delivered()).toBeUndefined();
      },
    );
  },
);
