import { expect, test } from 'vitest';
import { readerOf } from '../../../src/engine/facts.ts';
import { dataVersionOf } from '../../../src/plane/stores/etcd-version.ts';
import { domainSearchedIn } from '../../../src/runtime/pods/cluster-domain.ts';
import { whyNotRolledOut, worthAnotherTry } from '../../../src/runtime/pods/rollout.ts';

test.for([
  ['search a.svc.corp.test svc.corp.test corp.test\nnameserver 10.96.0.10\n', 'corp.test'],
  [
    'nameserver ::1\nsearch svc.svc.cluster.local svc.cluster.local cluster.local svc.node.test\n',
    'cluster.local',
  ],
  ['search a.svc.corp.test. svc.corp.test. corp.test.\n', 'corp.test'],
  ['search svc.example.test example.test\n', undefined],
  ['# search a.svc.b svc.b\n', undefined],
])("a pod's search list gives its cluster's domain: %j", ([text, domain]) => {
  expect(domainSearchedIn(text!)).toBe(domain);
});

test.for([
  ['3.5.21', 'rev 3.4.16', '3.5.21'],
  ['2.14.10', 'rev 3.5.21', '3.5.21'],
  ['24.5.5', undefined, undefined],
  [undefined, 'rev 3.5.21', undefined],
])("a recorded version %s counts only if it is etcd's", ([recorded, reported, version]) => {
  const facts = { 'etcd.dataVersion': recorded, 'etcd.reportedVersion': reported };
  expect(dataVersionOf(readerOf(facts as any), 'etcd')).toBe(version);
});

const component: any = { program: { name: 'own' } };
const rolloutOf = (status: object, annotations = {}): any => ({
  component,
  workload: { kind: 'Deployment', metadata: {}, spec: {} },
  pods: [{ metadata: { namespace: 'ns', name: 'pod', annotations }, spec: {}, status }],
  claims: [],
});
// What a pod's status says needs no request.
const why = (rollout: any) => whyNotRolledOut(undefined as never, rollout);

test('a memory limit that a LimitRange gave is named when it is reached', async () => {
  const state = { terminated: { reason: 'OOMKilled', exitCode: 137 } };
  const messageWith = async (set: string) => {
    const annotations = { 'kubernetes.io/limit-ranger': `LimitRanger plugin set: ${set}` };
    return (await why(rolloutOf({ containerStatuses: [{ name: 'own', state }] }, annotations))).message;
  };
  expect(await messageWith('cpu request for container own; cpu, memory limit for container own')).toMatch(
    /out of memory, at the default limit of a LimitRange in namespace ns/,
  );
  expect(await messageWith('cpu limit for container own; memory limit for container proxy')).toMatch(
    /out of memory$/,
  );
});

test('an injected init container that holds a pod up is named', async () => {
  const rollout = rolloutOf({
    initContainerStatuses: [
      { name: 'init', image: 'mesh/init', state: { waiting: { reason: 'ErrImagePull' } } },
    ],
    containerStatuses: [{ name: 'own', state: { waiting: { reason: 'PodInitializing' } } }],
  });
  expect(await why(rollout)).toMatchObject({
    reason: 'ImagePull',
    message: 'image mesh/init cannot be pulled',
  });
});

test('a pod whose last try began before another got ready gets one more, back-off or not', () => {
  const ready = { type: 'Ready', status: 'True', lastTransitionTime: '2030-01-01T00:01:00Z' };
  const others: any = [{ metadata: {}, status: { conditions: [ready] } }];
  const isRetried = (startedAt: string, state?: object) => {
    const exit = { terminated: { startedAt } };
    const own = { name: 'own', restartCount: 2, state: state ?? exit, lastState: state && exit };
    return worthAnotherTry(rolloutOf({ containerStatuses: [{ name: 'a-proxy' }, own] }), others).length > 0;
  };
  const [before, after] = ['2030-01-01T00:00:55Z', '2030-01-01T00:01:05Z'];
  expect(isRetried(before)).toBe(true);
  expect(isRetried(before, { waiting: { reason: 'CrashLoopBackOff' } })).toBe(true);
  expect(isRetried(before, { running: {} })).toBe(false);
  expect(isRetried(after)).toBe(false);
});

test('a crashing pod whose data is in an emptyDir is never deleted for another try', () => {
  const ready = { type: 'Ready', status: 'True', lastTransitionTime: '2030-01-01T00:01:00Z' };
  const others: any = [{ metadata: {}, status: { conditions: [ready] } }];
  const own = { name: 'own', restartCount: 2, state: { terminated: { startedAt: '2030-01-01T00:00:55Z' } } };
  const retriedWith = (volume: object) =>
    worthAnotherTry(
      { ...rolloutOf({ containerStatuses: [own] }), component: { ...component, storage: { volume } } },
      others,
    );
  expect(retriedWith({ claim: {} })).toHaveLength(1);
  expect(retriedWith({ emptyDir: {} })).toEqual([]);
});
