import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import { KARMADA } from '../../../src/apis/karmada/names.ts';
import * as cases from '../../support/day-two/cases.ts';
import { connectionIn, type Place, Plane, statusFor } from '../../support/day-two/place.ts';
import { eventually } from '../../support/eventually.ts';
import { checkPropagation, haveKarmada } from '../../support/karmada.ts';
import { haveOcm } from '../../support/ocm-programs.ts';
import { havePrograms } from '../../support/programs.ts';
import { localPlace } from './fixture.ts';

describe.skipIf(!havePrograms)('other kinds of plane', { timeout: 1_200_000 }, () => {
  let place: Place;
  beforeAll(async () => void (place = await localPlace()), 400_000);
  afterAll(() => place?.home.dispose());

  test('a tenant rotates, upgrades and sleeps, and its store grows, while its neighbour runs on', async () => {
    const neighbour = await Plane.create(place, 'neighbour', { backend: 'shared' });
    const tenant = await Plane.create(place, 'tenant', { backend: 'shared', version: '1.32' });
    const before = await neighbour.running();
    await cases.refusesVersion(tenant, '1.34', /cannot skip a minor from 1.32.3 to 1.34.3/);
    await cases.rotatesAuthoritiesThroughKills(tenant);
    await cases.reissuesLeaves(tenant);
    await tenant.must('upgrade', '--version', '1.33');
    await cases.sleepsAndWakes(tenant, () => neighbour.expectIntact());
    expect(await neighbour.running()).toEqual(before);

    for (const replicas of [3, 1]) {
      const store = {
        apiVersion: 'planeyard.dev/v1alpha1',
        kind: 'DataStore',
        metadata: { name: 'default' },
      };
      const input = JSON.stringify({ ...store, spec: { etcd: { replicas } } });
      await place.home.must(['apply', '-f', '-'], { input });
      const { id } = (await place.host.get<any>({ ...store, name: 'default' })).status;
      const members = async () =>
        (await place.home.processes()).filter(({ command }) => command.includes(id));
      await eventually(members).toHaveLength(replicas);
      await neighbour.expectIntact();
    }
    await place.home.must(['delete', 'tenant', 'neighbour']);
  });

  test.skipIf(!haveOcm)('an OCM hub admits clusters after a rotation, an upgrade and a sleep', async () => {
    const hub = await Plane.create(place, 'ocm', { type: 'ocm', version: '1.33' });
    await cases.rotatesAuthoritiesThroughKills(hub);
    await cases.upgrades(hub);
    await cases.sleepsAndWakes(hub);
    // The mutating webhook adds this label.
    const cluster = await (
      await hub.client()
    ).create({
      apiVersion: 'cluster.open-cluster-management.io/v1',
      kind: 'ManagedCluster',
      metadata: { name: 'a' },
      spec: { hubAcceptsClient: false },
    });
    expect(cluster.metadata.labels).toMatchObject({
      'cluster.open-cluster-management.io/clusterset': 'default',
    });
    await hub.must('delete');
  });

  test.skipIf(!haveKarmada)('a Karmada propagates after an upgrade, a rotation and a sleep', async () => {
    const { home } = place;
    const hub = (command: string, ...flags: string[]) => home.must([command, 'karmada/hub', ...flags]);
    const earlier = { imageTag: 'v1.33.4' };
    const spec = { components: { karmadaAPIServer: earlier, kubeControllerManager: earlier } };
    await home.must(['apply', '-f', '-'], {
      input: JSON.stringify({ ...KARMADA, metadata: { name: 'hub' }, spec }),
    });
    const member = await Plane.create(place, 'member');
    await home.must(['join', 'member', '--to', 'karmada/hub']);
    const before = connectionIn(await hub('kubeconfig'));

    expect(await hub('upgrade', '--version', '1.34')).toContain('runs Kubernetes 1.34.3');
    await hub('rotate', '--ca', '--timeout', '600s');
    await hub('sleep');
    await hub('wake');

    const after = connectionIn(await hub('kubeconfig'));
    expect(await statusFor({ ...before, ca: after.ca })).toBe(401);
    const client = new KubeClient(after, { fieldManager: 'test' });
    await checkPropagation(client, await member.client(), 'member').finally(() => client.close());
  });
});
