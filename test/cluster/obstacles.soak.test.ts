import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { etcdProgram, kubernetesProgram } from '../../src/plane/kubernetes/programs.ts';
import { bundlePath } from '../support/bundle.ts';
import { succeeded } from '../support/cli.ts';
import { controlPlane, Hosted, PATIENCE, planeRef } from '../support/cluster.ts';
import { DOMAIN, isPlain } from '../support/conditions.ts';
import { tagImage } from '../support/containerd.ts';
import { idleDeployment } from '../support/hooks.ts';
import { lacksRelease, release } from '../support/release.ts';

let hosted: Hosted;

const because = (text: string) => ({ status: 'False', message: expect.stringContaining(text) });

describe('what keeps a plane from being ready', () => {
  beforeAll(async () => void (hosted = await Hosted.start()));
  afterAll(() => hosted?.stop());

  it('names an unbound claim, a quota and a missing image in turn, and goes on as each is fixed', async () => {
    const image = `localhost/late-${Date.now()}:v1.34.3`;
    const components = { etcd: { storage: { storageClassName: 'late' } }, apiServer: { image } };
    succeeded(await hosted.apply(controlPlane('slow', { components }), '--no-wait'));
    await hosted.untilReady(
      planeRef('slow'),
      because('etcd-data-etcd-0 is not bound: storageclass.storage.k8s.io "late" not found'),
    );

    await hosted.kubectl('-n', 'slow-system', 'create', 'quota', 'none', '--hard=pods=0');
    await hosted.kubectl('-n', 'slow-system', 'wait', 'quota/none', '--for=jsonpath={.status.hard.pods}=0');
    const volume = await hosted.kubectl(
      'get',
      'pv',
      '-o',
      'jsonpath={.items[?(@.status.phase=="Available")].metadata.name}',
    );
    await hosted.kubectl('patch', 'pv', volume.split(' ')[0]!, '-p', '{"spec":{"storageClassName":"late"}}');
    await hosted.untilReady(planeRef('slow'), because('exceeded quota: none'));

    await hosted.kubectl('-n', 'slow-system', 'delete', 'quota/none');
    await hosted.untilReady(planeRef('slow'), because(`image ${image} cannot be pulled`));

    await tagImage(kubernetesProgram('kube-apiserver', '1.34.3').image, image);
    await hosted.untilReady(planeRef('slow'), { status: 'True', reason: 'Available' });
  });

  it('keeps data on request, and does not start empty when the claim is lost', async () => {
    const manifest = controlPlane('kept', { dataRetention: 'Retain' });
    succeeded(await hosted.apply(manifest));
    await hosted.home.must(['ctx', 'kept']);
    await hosted.kubectl('--context', 'kept', 'create', 'secret', 'generic', 'marker', '--from-literal=a=b');
    await hosted.home.must(['delete', 'kept']);
    expect(await hosted.kubectl('-n', 'kept-system', 'get', 'all,secrets,pvc', '-o', 'name')).toBe(
      'secret/planeyard-roots\npersistentvolumeclaim/etcd-data-etcd-0',
    );

    succeeded(await hosted.apply(manifest));
    await hosted.home.must(['ctx', 'kept']);
    expect(
      await hosted.kubectl('--context', 'kept', 'get', 'secret/marker', '-o', 'jsonpath={.data.a}'),
    ).toBe(btoa('b'));

    await hosted.kubectl('-n', 'kept-system', 'delete', 'pvc/etcd-data-etcd-0', '--wait=false');
    await hosted.untilReady(planeRef('kept'), because('its data goes when its pod next stops'));
    await hosted.kubectl('-n', 'kept-system', 'delete', 'pod/etcd-0');
    await hosted.untilReady(planeRef('kept'), because('is not started empty'));
    await expect.poll(() => hosted.pods('kept-system', 'app=etcd'), PATIENCE).toEqual([]);
    succeeded(await hosted.apply(controlPlane('kept'), '--no-wait'));
  });

  it('neither takes over nor deletes a namespace that runs something else', async () => {
    await hosted.kubectl('create', 'namespace', 'theirs-system');
    await hosted.client.create(idleDeployment('theirs-system'));
    const { code, stderr } = await hosted.home.run(['create', 'theirs']);
    expect({ code, stderr }).toEqual({
      code: 1,
      stderr: expect.stringContaining('Namespace theirs-system runs something else (Deployment theirs)'),
    });
    await hosted.home.must(['delete', 'theirs']);
    const namespace = await hosted.get({ apiVersion: 'v1', kind: 'Namespace', name: 'theirs-system' });
    expect(namespace.status.phase).toBe('Active');
    expect(Object.keys(namespace.metadata.labels)).toEqual(['kubernetes.io/metadata.name']);
    expect(await hosted.kubectl('-n', 'theirs-system', 'get', 'all,secrets', '-o', 'name')).toBe('');
    await hosted.kubectl('delete', 'namespace/theirs-system', '--wait=false');
  });

  it('takes every image from the registry that the operator is given', async () => {
    await hosted.stopOperator();
    await hosted.startOperator('--registry', 'localhost:1/mirror');
    await hosted.untilReady(
      planeRef('slow'),
      because('image localhost:1/mirror/etcd-development/etcd:v3.6.14 cannot be pulled'),
    );
  });
});

it.skipIf(isPlain || lacksRelease())(
  "repairs a store to which the last release gave an injected container's version",
  async () => {
    const old = await Hosted.startBuild((await release()).build, '--cluster-domain', DOMAIN);
    onTestFinished(() => old.stop());
    const ref = planeRef('meshed');
    succeeded(await old.apply(controlPlane('meshed'), '--no-wait'));
    await old.untilReady(ref, because('etcd:v2.14.10 cannot be pulled'));
    // The image has conda-forge's etcd, whatever its tag says.
    await tagImage(etcdProgram().image, etcdProgram('3.4.16').image);

    old.home.build = await bundlePath();
    await old.stopOperator();
    await old.startOperator('--cluster-domain', DOMAIN);
    const { status } = await old.untilReady(ref, { status: 'True' });
    expect(status.record.facts['etcd.dataVersion']).toMatch(/^3\./);
  },
);
