import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CLUSTER } from '../../src/plane/features/karmada/kinds.ts';
import { KARMADA } from '../../src/apis/karmada/names.ts';
import { localPlace } from '../local/day-two/fixture.ts';
import { makeHome } from '../support/cli.ts';
import { Hosted } from '../support/cluster.ts';
import { LONG, type Place, Plane, statusFor } from '../support/day-two/place.ts';
import { podPlace } from '../support/day-two/pods.ts';
import { restoresThroughKills } from '../support/day-two/restores.ts';
import { eventually } from '../support/eventually.ts';
import { checkPropagation, haveKarmada } from '../support/karmada.ts';
import { checkRefusal, sendWork } from '../support/ocm-checks.ts';
import { haveOcm } from '../support/ocm-programs.ts';
import { notesIn, passwordIn, putNote, putPassword } from '../support/plane-content.ts';
import { haveVcluster } from '../support/vcluster.ts';

describe.each(['processes', 'pods'])('restores on %s', { timeout: 1_200_000 }, (runtime) => {
  const onPods = runtime === 'pods';
  let hosted: Hosted | undefined;
  let place: Place;

  const planeyard = (line: string) => place.home.must([...line.split(' '), '--timeout', '500s']);
  const clientOf = (context: string) => place.home.clientOf(context);

  beforeAll(async () => {
    hosted = onPods ? await Hosted.start() : undefined;
    place = hosted ? podPlace(hosted) : await localPlace();
  });
  afterEach(async () => {
    for (const { kind, name } of JSON.parse(await place.home.must(['list', '-o', 'json'])))
      await planeyard(`delete ${kind}/${name}`);
  }, 600_000);
  afterAll(() => (hosted ? hosted.stop() : place?.home.dispose()));

  test('a kill at any stage leaves the old or the new state, whole', async () => {
    await restoresThroughKills(await Plane.create(place, 'killed'));
  });

  test('a plane from a pool is restored and cloned', async () => {
    await planeyard('pool create warm --size 1');
    await planeyard('create claimed --from-pool warm');
    await planeyard('pool delete warm');
    await putPassword(await clientOf('claimed'), 'before');
    await planeyard('backup claimed --to claimed.backup');
    await putPassword(await clientOf('claimed'), 'after');
    await planeyard('restore claimed --from claimed.backup --yes');
    await planeyard('clone claimed twin');
    for (const name of ['claimed', 'twin']) expect(await passwordIn(await clientOf(name))).toBe('before');
  });

  test.runIf(onPods)("a laptop's plane moves into the cluster, onto a shared store", async () => {
    const laptop = await makeHome();
    onTestFinished(() => laptop.dispose());
    const file = join(laptop.folder, 'moved.backup');
    await laptop.must(['create', 'moved']);
    const before = await laptop.clientOf('moved');
    await Promise.all([putNote(before, 'note', 'from the laptop'), putPassword(before, 'same')]);
    await laptop.must(['backup', 'moved', '--to', file]);
    await laptop.must(['down']);

    await planeyard(`restore moved --from ${file} --backend shared`);
    const after = await clientOf('moved');
    expect([await notesIn(after), await passwordIn(after)]).toEqual([{ note: 'from the laptop' }, 'same']);
    expect(await statusFor({ ...before.connection, server: after.connection.server })).toBe(200);
    expect(await place.running('moved')).toHaveLength(2);
  });

  test.skipIf(!haveKarmada)('a restored Karmada propagates, and its clone has no members', async () => {
    // As karmada-operator's instances have by default.
    const spec = { components: { etcd: { local: { volumeData: { emptyDir: {} } } } } };
    const input = JSON.stringify({ ...KARMADA, metadata: { name: 'hub' }, spec });
    await place.home.must(['apply', '-f', '-', '--timeout', '500s'], { input });
    await planeyard('create member');
    await planeyard('join member --to karmada/hub');
    await place.home.must(['ctx', 'karmada/hub']);
    const member = await clientOf('member');
    const web = await checkPropagation(await clientOf('default.hub'), member, 'member');
    const { uid } = (await member.get(web)).metadata;
    const propagates = async (value: string) => {
      await (await clientOf('default.hub')).patch(web, { metadata: { labels: { value } } });
      await eventually(() => member.get(web), LONG).toMatchObject({ metadata: { uid, labels: { value } } });
    };
    const { location } = JSON.parse(await planeyard('backup karmada/hub -o json'));

    await planeyard(`restore karmada/hub --from ${location} --yes`);
    await propagates('in-place');
    await planeyard('delete karmada/hub');
    await planeyard(`restore karmada/hub --from ${location}`);
    await propagates('anew');

    await planeyard('clone karmada/hub twin');
    const twin = await clientOf('default.twin');
    expect(await twin.list(CLUSTER)).toEqual([]);
    const secrets = await twin.list({ apiVersion: 'v1', kind: 'Secret' }, { namespace: 'karmada-cluster' });
    expect(secrets).toEqual([]);
    await twin.delete(web);
    await eventually(() => twin.get(web)).toBeUndefined();
    await propagates('beside-a-clone');
  });

  test.skipIf(!haveOcm)(
    'a restored OCM hub sends work, and its clone admits by its own webhooks',
    async () => {
      await planeyard('create centre --type ocm');
      await planeyard('create edge');
      await planeyard('join edge --to centre');
      await planeyard('backup centre --to centre.backup');
      await planeyard('restore centre --from centre.backup --yes');
      await sendWork(await clientOf('centre'), await clientOf('edge'), 'edge');

      await planeyard('clone centre twin');
      await planeyard('unjoin edge --from centre');
      await planeyard('delete centre');
      await checkRefusal(await clientOf('twin'));
    },
  );

  test.runIf(onPods && haveVcluster)(
    'a restored vcluster keeps its pods, and a clone runs its own',
    async () => {
      await planeyard('create virtual --type vcluster');
      const command = ['sh', '-c', 'trap exit TERM; sleep 3600 & wait'];
      const labels = { app: 'work' };
      const containers = [{ name: 'work', image: 'busybox', imagePullPolicy: 'Never', command }];
      const spec = {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers } },
      };
      const metadata = { namespace: 'default', name: 'work' };
      await (await clientOf('virtual')).create({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec });
      const runs = (context: string) =>
        eventually(
          () => hosted!.kubectl(`--context=${context}`, 'exec', 'deployment/work', '--', 'echo', 'here'),
          { ...LONG, interval: 2000 },
        ).toBe('here');
      const workers = async () =>
        (await place.running('virtual')).filter(({ program }) => program === 'work');
      await runs('virtual');
      const before = await workers();
      expect(before).toHaveLength(1);
      await planeyard('backup virtual --to virtual.backup');
      await planeyard('restore virtual --from virtual.backup --yes');
      await runs('virtual');

      await planeyard('clone virtual twin');
      await runs('twin');
      expect(await workers()).toEqual(before);
    },
  );
});
