import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { refOf } from '../../src/kube/objects.ts';
import { DEPLOYMENT } from '../../src/runtime/pods/kinds.ts';
import { bundlePath } from '../support/bundle.ts';
import { makeHome, succeeded } from '../support/cli.ts';
import { controlPlane, Hosted } from '../support/cluster.ts';
import { admitCriticalPods, lift } from '../support/conditions.ts';
import { eventually } from '../support/eventually.ts';
import { expectLivenessPasses } from '../support/day-two/place.ts';
import { podPlace } from '../support/day-two/pods.ts';
import { haveKarmada } from '../support/karmada.ts';
import { checkWork } from '../support/ocm-checks.ts';
import { lacksOcm } from '../support/ocm-programs.ts';
import { clusterManager, klusterlet } from '../support/ocm.ts';
import { lacksRelease, release } from '../support/release.ts';
import { checkUpgrade, fill, onLocalHost } from '../support/upgrade.ts';
import { haveVcluster } from '../support/vcluster.ts';

const noOcm = lacksOcm();

/** The release makes these, and this build takes them up and deletes them. */
async function checkOnPods(...manifests: { kind: string; metadata: { name: string; namespace?: string } }[]) {
  const hosted = await Hosted.startBuild((await release()).build);
  onTestFinished(() => hosted.stop());
  const { home } = hosted;
  // The release insists on a Karmada's priority class.
  onTestFinished(await admitCriticalPods(hosted.client, 'default'));
  const planes = await Promise.all(
    manifests.map(async (manifest) => {
      const { name, namespace } = manifest.metadata;
      const context = namespace ? `${namespace}.${name}` : name;
      succeeded(await hosted.apply(manifest, '--timeout', '500s'));
      await home.must(['ctx', `${manifest.kind}/${name}`]);
      await fill(home, context);
      return context;
    }),
  );
  await checkUpgrade({
    home,
    host: hosted.context,
    planes,
    async running() {
      const pods: any[] = await hosted.client.list(
        { apiVersion: 'v1', kind: 'Pod' },
        { labelSelector: 'planeyard.dev/id' },
      );
      return pods.flatMap(({ metadata, status }) =>
        (status.containerStatuses ?? [{}]).map(
          ({ name, restartCount }) =>
            `${metadata.namespace}/${metadata.name} ${metadata.uid} ${name} ${restartCount}`,
        ),
      );
    },
    async replaceOperator() {
      await hosted.stopOperator();
      await hosted.startOperator();
      await expectLivenessPasses(podPlace(hosted));
    },
  });
}

describe.skipIf(lacksRelease())(
  'what the last release made is taken up as it is',
  { timeout: 900_000 },
  () => {
    // The release assumes cluster.local, takes a pod's first container for etcd, and has OCM's webhooks on 9443.
    beforeAll(() => lift('domain', 'injection', 'firewall'));

    test('a dedicated and a shared plane, on pods', () => {
      const apiServer = { extraArgs: { profiling: 'true', v: '1' }, featureGates: { WatchList: true } };
      return checkOnPods(
        controlPlane('dedicated', { components: { apiServer } }),
        controlPlane('shared', { backend: 'shared' }),
      );
    });

    test.skipIf(!haveKarmada)('a plane of type karmada, on pods', () =>
      checkOnPods(controlPlane('hub', { type: 'karmada', karmada: { search: true, descheduler: true } })),
    );

    test.skipIf(!haveKarmada)('a Karmada, on pods', () => {
      const kind = { apiVersion: 'operator.karmada.io/v1alpha1', kind: 'Karmada' };
      return checkOnPods({ ...kind, metadata: { namespace: 'default', name: 'released' } });
    });

    test.skipIf(noOcm)('a plane of type ocm, on pods', () =>
      checkOnPods(controlPlane('hub', { type: 'ocm' })),
    );

    test.skipIf(noOcm)('a ClusterManager and a Klusterlet, until their spec changes', async () => {
      const hosted = await Hosted.startBuild((await release()).build);
      onTestFinished(() => hosted.stop());
      const { home, client, context } = hosted;
      const resources = [clusterManager('cluster-manager'), klusterlet('klusterlet')].map(refOf);
      const member = ['own', '--context', context, '--timeout', '500s'];
      const pods = async () => {
        const deployments: any[] = await client.list(DEPLOYMENT, { labelSelector: 'planeyard.dev/id' });
        return deployments.map(({ spec }) => spec.template);
      };
      succeeded(await hosted.apply(clusterManager('cluster-manager')));
      await home.must(['join', ...member, '--to', 'clustermanager/cluster-manager']);
      const before = await pods();

      home.build = await bundlePath();
      await hosted.stopOperator();
      await hosted.startOperator();
      for (const ref of resources) {
        await eventually(async () => (await hosted.get(ref)).status.record.facts).toHaveProperty([
          'ocm.releasedGeneration',
        ]);
        await hosted.untilReady(ref, { status: 'True' });
      }
      expect(await pods()).toEqual(before);

      for (const ref of resources) await client.patch(ref, { spec: { deployOption: { replicas: 1 } } });
      for (const ref of resources) await hosted.untilReady(ref, { status: 'True' });
      expect((await pods()).map(({ spec }) => spec.containers[0].name)).toContain(
        'hub-registration-controller',
      );
      await checkWork(client, client, 'own');
      await home.must(['unjoin', ...member, '--from', 'clustermanager/cluster-manager']);
      await home.must(['delete', 'clustermanager/cluster-manager']);
    });

    test.skipIf(!haveVcluster)('a vcluster', () => checkOnPods(controlPlane('vc', { type: 'vcluster' })));

    // Here, since OCM's webhook servers bind every interface, and the cluster has a network of its own.
    test.skipIf(noOcm)('a plane of type ocm, as processes', async () => {
      const home = await makeHome({}, (await release()).build);
      onTestFinished(() => home.dispose());
      await home.must(['create', 'hub', '--type', 'ocm']);
      await fill(home, 'hub');
      await checkUpgrade(onLocalHost(home, ['hub']));
    });
  },
);
