import { describe, expect, it } from 'vitest';
import { groupOf } from '../../../src/apis/catalog.ts';
import { POD_LABELS } from '../../../src/operator/install/objects.ts';
import type { Component } from '../../../src/runtime/component.ts';
import { networkPolicyOf } from '../../../src/runtime/pods/network-policies.ts';
import { podTemplateOf } from '../../../src/runtime/pods/pod-template.ts';
import { admits, type Peer } from '../../support/network-policies.ts';
import { record, SITE } from '../plane/recorder.ts';

const OPERATOR = { namespace: 'ours', labels: POD_LABELS };
const ISOLATED = { ...SITE, networkPolicies: { operator: OPERATOR } };
const SYNCED = { 'vcluster.loft.sh/managed-by': 'vcluster' };

const inPlane = (labels: Peer['labels']): Peer => ({ namespace: SITE.namespace, labels });
const podOf = (component: Component) => inPlane(podTemplateOf(component, ISOLATED, false).metadata.labels);
const plane = (type: string) => ({
  apiVersion: 'tenancy.kflex.kubestellar.org/v1alpha1',
  kind: 'ControlPlane',
  metadata: { name: 'demo' },
  spec: { type, backend: 'dedicated' },
});
const KARMADA = {
  apiVersion: 'operator.karmada.io/v1alpha1',
  kind: 'Karmada',
  metadata: { name: 'demo', namespace: SITE.namespace },
  spec: { components: { etcd: { local: {} }, karmadaSearch: {} } },
};

// Loading them takes long, and is no part of a test's time.
await Promise.all([plane('k8s'), KARMADA].map((resource) => groupOf(resource)!.load()));

async function isolated(resource: object) {
  const recorded = await record(resource, true);
  const components = Object.values(recorded.components);
  const policies = components.map((component) => networkPolicyOf(component, ISOLATED));
  const services = Object.values(recorded.objects.host!).filter(({ kind }) => kind === 'Service');
  return { components, policies, services, store: components.find(({ storage }) => storage)! };
}

describe.each([
  ['k8s', plane('k8s')],
  ['ocm', plane('ocm')],
  ['vcluster', plane('vcluster')],
  ['Karmada', KARMADA],
])('the NetworkPolicies of a %s plane', (_, resource) => {
  it('open its Services to all, and etcd only to the plane and the operator', async () => {
    const { components, policies, services, store } = await isolated(resource);
    const others = components.filter((component) => component !== store);
    const served = services.flatMap(({ spec }) =>
      others
        .map(podOf)
        .filter(({ labels }) =>
          Object.entries(spec.selector ?? { none: '' }).every(([key, it]) => labels[key] === it),
        )
        .flatMap((pod) => spec.ports.map(({ targetPort }) => admits(policies, undefined, pod, targetPort))),
    );
    expect(new Set(served)).toEqual(new Set([true]));
    for (const component of others) expect(admits(policies, undefined, podOf(component), 6060)).toBe(false);

    const portsFor = (peer: Peer | undefined) =>
      [2379, 2380, 2381].filter((port) => admits(policies, peer, podOf(store), port));
    for (const peer of [...others.map(podOf), OPERATOR]) expect(portsFor(peer)).toEqual([2379]);
    expect(portsFor(podOf(store))).toContain(2380);
    const lookalike = inPlane({ ...podOf(store).labels, ...SYNCED });
    const strangers = [
      undefined,
      inPlane({ 'job-name': 'hook' }),
      lookalike,
      { ...podOf(store), namespace: 'other' },
      { ...OPERATOR, namespace: 'other' },
      { ...OPERATOR, labels: {} },
    ];
    expect(strangers.flatMap(portsFor)).toEqual([]);
    // Users' own pods are left alone.
    for (const pod of [lookalike, inPlane({ 'job-name': 'hook' })])
      expect(admits(policies, undefined, pod, 80)).toBe(true);
  });
});

it("keep etcd open to karmada-operator's pods during a takeover", async () => {
  const { components, policies, store } = await isolated(KARMADA);
  const server = components.find(({ program }) => program.name === 'kube-apiserver')!;
  expect(admits(policies, inPlane(server.selector), podOf(store), 2379)).toBe(true);
  expect(admits(policies, inPlane(store.selector), podOf(store), 2380)).toBe(true);
  const neighbour = inPlane({ ...server.selector, 'app.kubernetes.io/instance': 'other' });
  expect(admits(policies, neighbour, podOf(store), 2379)).toBe(false);
});

it("open a shared store to its tenants' components only, and a sidecar's ports to all", async () => {
  const { store: own } = await isolated(plane('k8s'));
  const sidecars = [{ name: 'exporter', ports: [{ containerPort: 9100 }] }];
  const store = { ...own, storage: { ...own.storage!, tenants: ['a'] }, pod: { sidecars } };
  const reaches = (namespaceId: string, labels: Peer['labels'], port = 2379) => {
    const peer = { namespace: 'tenant', namespaceLabels: { 'planeyard.dev/id': namespaceId }, labels };
    return admits([networkPolicyOf(store, ISOLATED)], peer, podOf(store), port);
  };
  const tenant = { 'planeyard.dev/id': 'a' };
  expect([reaches('a', tenant), reaches('b', {}, 9100)]).toEqual([true, true]);
  const refused = [
    reaches('b', tenant),
    reaches('a', {}),
    reaches('a', { ...tenant, ...SYNCED }),
    reaches('a', tenant, 2380),
  ];
  expect(refused).not.toContain(true);
});
