import { describe, expect, test } from 'vitest';
import { conditionOf } from '../../src/kube/conditions.ts';
import { localPlace } from '../local/day-two/fixture.ts';
import { Hosted } from '../support/cluster.ts';
import { expectLivenessPasses, LONG } from '../support/day-two/place.ts';
import { podPlace } from '../support/day-two/pods.ts';
import { eventually } from '../support/eventually.ts';
import { deployment, deploymentRef, Fleet, fleetCases, policy } from '../support/fleet.ts';
import { haveKarmada } from '../support/karmada.ts';
import { haveOcm } from '../support/ocm-programs.ts';

// The processes run inside the cluster's network too, since OCM's webhooks and Karmada's estimator bind every interface.

const PLACES = {
  async processes() {
    const place = await localPlace({ PLANEYARD_HOST: undefined });
    return { place, close: () => place.home.dispose() };
  },
  async pods() {
    const hosted = await Hosted.start();
    return { place: podPlace(hosted), close: () => hosted.stop() };
  },
};

function karmadaCases(fleet: Fleet) {
  const { planeyard } = fleet;
  const divided = (weightPreference: object) => ({
    replicaScheduling: {
      replicaSchedulingType: 'Divided',
      replicaDivisionPreference: 'Weighted',
      weightPreference,
    },
  });

  test('when a member stops, its replicas move to the other and become Ready there', async () => {
    const hub = await fleet.clientOf('hub');
    const staticWeightList = [{ targetCluster: { clusterNames: ['member1', 'member2'] }, weight: 1 }];
    for (const object of [policy('moved', divided({ staticWeightList })), deployment('moved', 4)])
      await hub.apply(object);
    await fleet.untilRunning('member1', 'moved', 2);
    await fleet.untilRunning('member2', 'moved', 2);
    await fleet.expectEditsArrive('member2');
    await planeyard('sleep member2');
    await fleet.untilRunning('member1', 'moved', 4);
    await planeyard('wake member2');
    // That one tolerates the outage.
    await fleet.expectEditsArrive('member2');
    await fleet.untilRunning('member2', 'moved', undefined);
    await hub.delete(deploymentRef('moved'));
  });

  test('a member in pull mode gets its workload, also after its CA is rotated, and loses it when it leaves', async () => {
    await planeyard('create puller --nodes 1');
    await planeyard('join puller --to hub --mode Pull');
    expect((await fleet.record('puller')).spec.syncMode).toBe('Pull');
    await fleet.expectEditsArrive('puller', 'puller-in-hub');
    await expectLivenessPasses(fleet.place);
    await planeyard('rotate puller --ca');
    await fleet.expectEditsArrive('puller', 'puller-in-hub');
    // Its account in the hub has few rights. The member refuses everyone for a moment whenever it starts.
    expect(await planeyard('logs membership/puller-in-hub')).not.toMatch(/forbidden: User \S+:agent-puller/);
    await planeyard('unjoin puller --from hub');
    const puller = await fleet.clientOf('puller');
    expect(await puller.get(deploymentRef('edited-puller'))).toBeUndefined();
    expect(await fleet.tracesIn(puller)).toEqual([]);
    expect(
      (await fleet.tracesIn(await fleet.clientOf('hub'))).filter((line) => line.includes('puller')),
    ).toEqual([]);
    expect(
      (await fleet.tracesIn(fleet.place.host)).filter((line) => line.includes('planeyard-member')),
    ).toEqual([]);

    await planeyard('join puller --to hub --mode Pull');
    await fleet.expectEditsArrive('puller', 'puller-in-hub');
    await planeyard('unjoin puller --from hub --keep-workloads');
    expect(await puller.get(deploymentRef('edited-puller'))).toBeDefined();
    await planeyard('delete puller');
  });

  test("estimators know that a pod fits on no node, though it fits a member's sum", async () => {
    const { host } = fleet.place;
    await host.patch(fleet.plane('hub').ref, { spec: { karmada: { estimators: true, search: true } } });
    await fleet.plane('hub').until('EstimatorsReady', { status: 'True' });
    await fleet.plane('hub').until('Ready', { status: 'True' });
    await expectLivenessPasses(fleet.place);
    const hub = await fleet.clientOf('hub');
    // Each member has two nodes of 8 CPUs. The scheduler finds an estimator a moment after it is there.
    let tries = 0;
    const scheduled = async () => {
      const name = `wide-${tries++}`;
      for (const object of [
        policy(name, divided({ dynamicWeight: 'AvailableReplicas' })),
        deployment(name, 1, { cpu: '10' }),
      ])
        await hub.apply(object);
      const binding = {
        apiVersion: 'work.karmada.io/v1alpha2',
        kind: 'ResourceBinding',
        namespace: 'default',
        name: `${name}-deployment`,
      };
      await eventually(async () => conditionOf(await hub.get(binding), 'Scheduled')).toBeDefined();
      const { status } = conditionOf(await hub.get(binding), 'Scheduled')!;
      await hub.delete(deploymentRef(name));
      return status;
    };
    await eventually(scheduled, { ...LONG, interval: 2000 }).toBe('False');
    await host.patch(fleet.plane('hub').ref, { spec: { karmada: { estimators: null, search: null } } });
    await eventually(async () =>
      (await fleet.place.running('hub')).filter(({ program }) => program.includes('estimator')),
    ).toEqual([]);
    await fleet.plane('hub').until('Ready', { status: 'True' });
  });
}

for (const [runtime, open] of Object.entries(PLACES)) {
  describe.skipIf(!haveKarmada)(`a Karmada fleet on ${runtime}`, { timeout: 600_000 }, () => {
    const fleet = new Fleet('karmada');
    fleetCases(fleet, open, () => karmadaCases(fleet));
  });
  describe.skipIf(!haveOcm)(`an OCM fleet on ${runtime}`, { timeout: 600_000 }, () =>
    fleetCases(new Fleet('ocm'), open),
  );
}
