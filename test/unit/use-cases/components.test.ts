import { expect, test } from 'vitest';
import { resolveComponent, workloadsOf } from '../../../src/use-cases/components.ts';
import { compareWithSpec } from '../../../src/use-cases/flags.ts';

const HUB = [
  'etcd',
  'karmada-aggregated-apiserver',
  'karmada-controller-manager',
  'karmada-descheduler',
  'karmada-scheduler',
  'kube-apiserver',
  'kube-controller-manager',
];

function planeOf(spec: object, inventory: object[]) {
  return {
    metadata: { name: 'hub' },
    spec,
    status: { record: { inventory } },
  } as never;
}

const processes = (names: string[]) => names.map((name) => ({ kind: 'Process', name, part: name }));
const running = (component: string, flags: string[], replica = component) => ({
  component,
  replica,
  command: ['/bin/program', ...flags],
  filesFolder: '/files',
});

test.each([
  ['kube-controller-manager', 'kube-controller-manager'],
  ['scheduler', 'karmada-scheduler'],
  ['apiserver', 'kube-apiserver'],
  ['aggregated-apiserver', 'karmada-aggregated-apiserver'],
])('%s means %s', (typed, component) => {
  expect(resolveComponent('hub', HUB, typed)).toBe(component);
});

test('a name that fits two components is refused with both', () => {
  expect(() => resolveComponent('hub', HUB, 'controller-manager')).toThrow(
    'could mean kube-controller-manager or karmada-controller-manager',
  );
});

test("members, sidecars and hooks' workloads are no components of their own", () => {
  const inventory = [
    ...['etcd-1', 'etcd-0-proxy', 'etcd-0'].map((name) => ({ kind: 'Process', name, part: 'etcd' })),
    { kind: 'Deployment', name: 'mine', part: 'hook-hello/mine' },
  ];
  expect(workloadsOf(planeOf({}, inventory))).toEqual([{ name: 'etcd', part: 'etcd' }]);
});

test.each([
  ['components.controllerManager', 'kube-controller-manager'],
  ['karmada.components.controllerManager', 'karmada-controller-manager'],
  ['karmada.components.aggregatedApiServer', 'karmada-aggregated-apiserver'],
  ['ocm.components.registrationWebhook', 'registration-webhook'],
  ['components.syncer', 'syncer'],
  ['components.karmadaAPIServer', 'kube-apiserver'],
  ['components.karmadaScheduler', 'karmada-scheduler'],
  ['components.etcd.local', 'etcd'],
])('a flag under %s is marked only in %s', (path, marked) => {
  const spec = path
    .split('.')
    .reduceRight<object>((inner, key) => ({ [key]: inner }), { extraArgs: { v: 4 } });
  const names = [...HUB, 'registration-webhook', 'syncer'];
  const all = compareWithSpec(
    planeOf(spec, processes(names)),
    names.map((name) => running(name, ['--v=4'])),
  );
  expect(all.filter(({ fromSpec }) => fromSpec.length > 0).map(({ component }) => component)).toEqual([
    marked,
  ]);
});

test('files and lists count as in force, and the value of a variable is not shown', () => {
  const extraArgs = {
    'audit-policy-file': 'file:audit.yaml',
    issuer: ['a', 'b', 'c'],
    url: 'https://$(HOST)',
  };
  const plane = planeOf({ components: { apiServer: { extraArgs } } }, processes(HUB));
  const flags = [
    '--audit-policy-file=/etc/files/audit.yaml',
    '--issuer=a',
    '--issuer=b',
    '--url=https://private',
  ];
  const shown = flags.with(3, '--url=https://$(HOST)');
  const replicas = ['one', 'two'];
  expect(
    compareWithSpec(
      plane,
      replicas.map((replica) => running('kube-apiserver', flags, replica)),
    ),
  ).toMatchObject([{ replicas, flags: shown, fromSpec: shown, notInForce: ['--issuer=c'] }]);
});
