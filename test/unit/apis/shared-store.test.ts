import { describe, expect, it } from 'vitest';
import { Graph } from '../../../src/engine/graph.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import type { PlaneEnvironment } from '../../../src/parts/environment.ts';
import type { ApiGroup, Hosting } from '../../../src/apis/api-group.ts';
import { selectGroups } from '../../../src/apis/catalog.ts';
import { kubeflex } from '../../../src/apis/control-plane/group.ts';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { planeyard } from '../../../src/apis/data-store/group.ts';
import { DATA_STORE } from '../../../src/apis/data-store/names.ts';
import { OPEN_POLICY } from '../../../src/apis/policy.ts';

const plane = (spec: object) => ({
  ...CONTROL_PLANE,
  metadata: { name: 'a' },
  spec: { type: 'k8s', backend: 'shared', ...spec },
});
const store = (spec?: object) => ({ ...DATA_STORE, metadata: { name: 's' }, spec });
const secret = { namespace: 'default', name: 'x' };
const external = store({
  external: { endpoints: ['https://etcd:2379'], clientSecretRef: secret, signerSecretRef: secret },
});

function partsOf(group: ApiGroup, object: Manifest) {
  const graph = new Graph<PlaneEnvironment>();
  group.plan(graph, object);
  return [...graph.parts.keys()];
}

describe('overrides on a shared store', () => {
  const components = {
    apiServer: { image: 'mine', extraArgs: { 'etcd-cafile': 'x', etcd_keyfile: '/', v: '2' } },
    controllerManager: { image: 'mine' },
  };
  const pathsIn = async (object: Manifest, sharedStoreOverrides = false) => {
    const problems = await kubeflex.validate!(object, {
      policy: { ...OPEN_POLICY, sharedStoreOverrides },
    } as Hosting);
    return problems.map((problem) => problem.split(':')[0]);
  };

  it('are refused by their paths', async () => {
    expect(await pathsIn(plane({ components }))).toEqual([
      'spec.components.apiServer.image',
      'spec.components.apiServer.extraArgs.etcd-cafile',
      'spec.components.apiServer.extraArgs.etcd_keyfile',
      'spec.components.controllerManager.image',
    ]);
  });

  it('pass where the operator allows them, and on a dedicated store', async () => {
    expect(await pathsIn(plane({ components }), true)).toEqual([]);
    expect(await pathsIn(plane({ components, backend: 'dedicated' }))).toEqual([]);
  });
});

it('lists an etcd image only where one may be run', () => {
  const needsEtcd = (images: string[]) => images.some((image) => image.includes('/etcd:'));
  expect(needsEtcd(kubeflex.images(plane({})))).toBe(true);
  expect(needsEtcd(kubeflex.images(plane({ dataStore: 'other' })))).toBe(false);
  expect(needsEtcd(planeyard.images(store()))).toBe(true);
  expect(planeyard.images(store({ etcd: { image: 'mine' } }))).toEqual(['mine']);
  expect(planeyard.images(external)).toEqual([]);
});

it('plans with no host', () => {
  expect(partsOf(kubeflex, plane({}))).toContain('tenancy');
  expect(partsOf(kubeflex, plane({}))).not.toContain('etcd');
  expect(partsOf(planeyard, store())).toContain('etcd');
  expect(partsOf(planeyard, external)).not.toContain('etcd');
});

it('serves DataStores and Memberships whenever it serves ControlPlanes', () => {
  expect(selectGroups('kubeflex').map(({ alias }) => alias)).toEqual(['kubeflex', 'planeyard', 'fleet']);
  expect(selectGroups('planeyard').map(({ alias }) => alias)).toEqual(['planeyard']);
});
