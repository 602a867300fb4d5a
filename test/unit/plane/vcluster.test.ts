import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { imagesOfControlPlane } from '../../../src/apis/control-plane/control-plane.ts';
import { definitionOf } from '../../../src/apis/control-plane/definition.ts';
import { withRegistry } from '../../../src/artifacts/image-reference.ts';
import { textOfSecret } from '../../../src/kube/secrets.ts';
import { HOSTS_IMAGE } from '../../../src/plane/features/vcluster/spec.ts';
import { record } from './recorder.ts';

// pinned.test.ts holds what a plane of an earlier release keeps.

const earlier = (vcluster?: object): any => ({
  apiVersion: 'tenancy.kflex.kubestellar.org/v1alpha1',
  kind: 'ControlPlane',
  metadata: { name: 'demo' },
  spec: { type: 'vcluster', vcluster },
});
const fresh = (vcluster?: object) => ({
  ...earlier(vcluster),
  status: { record: { facts: definitionOf(earlier())!.facts } },
});

async function configOf(plane: object, cluster?: object) {
  const { host } = (await record(plane, true, cluster)).objects;
  return parse(textOfSecret(host['Secret vc-config-vcluster'])['config.yaml']);
}

test.for([
  ['a new plane', fresh(), HOSTS_IMAGE],
  ['a new one that declines', fresh({ rewriteHosts: false }), undefined],
  ['an earlier one', earlier(), undefined],
  ['an earlier one that asks', earlier({ rewriteHosts: true }), HOSTS_IMAGE],
  ['an earlier one that names an image', earlier({ hostsImage: 'a.test/b/c:1' }), 'a.test/b/c:1'],
])('the hosts file of %s', async ([, plane, image]) => {
  const { rewriteHosts } = (await configOf(plane)).sync.toHost.pods;
  expect([rewriteHosts?.enabled, rewriteHosts?.initContainer.image]).toEqual([image && true, image]);
});

test('the init image is listed, and follows the registry', async () => {
  expect(imagesOfControlPlane()).toContain(HOSTS_IMAGE);
  expect(imagesOfControlPlane(earlier({ rewriteHosts: false }))).not.toContain(HOSTS_IMAGE);
  const { sync } = await configOf(fresh(), { image: (image) => withRegistry(image, 'mirror.test') });
  expect(sync.toHost.pods.rewriteHosts.initContainer.image).toBe('mirror.test/library/alpine:3.20');
});

test('on OpenShift, the syncer may write endpoints that name pods', async () => {
  const { host } = (await record(earlier(), true, { isOpenShift: async () => true })).objects;
  expect(host['Role vc-vcluster-restricted-endpoints'].rules).toEqual([
    { apiGroups: [''], resources: ['endpoints/restricted'], verbs: ['create'] },
    { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices/restricted'], verbs: ['create'] },
  ]);
  expect(host['RoleBinding vc-vcluster-restricted-endpoints'].subjects).toMatchObject([
    { name: 'vc-vcluster' },
  ]);
});
