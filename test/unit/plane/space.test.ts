import { expect, test } from 'vitest';
import { Stalled, Waiting } from '../../../src/engine/errors.ts';
import { commandNameOf } from '../../../src/parts/command-name.ts';
import { askedQuota, DAMAGED_DATA_ERROR } from '../../../src/plane/stores/etcd-component.ts';
import { fullProblem, spaceWarning } from '../../../src/plane/stores/space.ts';

const GIB = 2 ** 30;
const health = (quota: number, fullness = 1) => ({
  quota: quota * GIB,
  fullness,
  full: fullness >= 1,
  corrupt: false,
  versions: [],
  failures: [],
});
const store = (quota: number, more = {}) => ({ label: 'demo', quota: quota * GIB, onPods: true, ...more });

test.for([
  [health(2), store(2), 'with: planeyard resize demo --quota 4Gi'],
  [health(4), store(4), 'with: planeyard resize demo --quota 8Gi --storage 17Gi'],
  [health(4), store(4, { onPods: false }), 'with: planeyard resize demo --quota 8Gi'],
  [health(1, 3.2), store(1, { onPods: false }), 'with: planeyard resize demo --quota 6Gi'],
  [health(2), store(4, { volume: { emptyDir: {} } }), 'a larger quota, so delete data.'],
  [health(2), undefined, '--quota-backend-bytes and spec.quota.'],
] as const)('a full store ends its message with what makes room: %$', ([state, resizable, end]) => {
  const problem = fullProblem(state, resizable);
  expect([problem instanceof Stalled, problem.message.slice(-end.length)]).toEqual([true, end]);
});

test('a full store needs nobody once a larger quota is on its way', () => {
  expect(fullProblem(health(2), store(4))).toBeInstanceOf(Waiting);
});

test('the warning comes at 80%', () => {
  const reasons = [0.79, 0.8, 1].map((fullness) => spaceWarning('It', health(2, fullness), store(2))?.reason);
  expect(reasons).toEqual([undefined, 'NearlyFull', 'Full']);
});

test.for([
  [{}, 2 * GIB],
  [{ quota: GIB }, GIB],
  [{ extraArgs: { 'quota-backend-bytes': 5 } }, 5],
  [{ extraArgs: { 'quota-backend-bytes': '0' } }, 2 * GIB],
  [{ extraArgs: { 'quota-backend-bytes': '-1' } }, Infinity],
  [{ env: [{ name: 'ETCD_QUOTA_BACKEND_BYTES', value: '7' }] }, 7],
] as const)('the quota of %j is %d', ([spec, bytes]) => {
  expect(askedQuota(spec as never)).toBe(bytes);
});

test('a command finds a namespaced resource', () => {
  const nameIn = (namespace: string) =>
    commandNameOf({ apiVersion: '', kind: 'Karmada', metadata: { name: 'hub', namespace } });
  expect(['default', 'team'].map(nameIn)).toEqual(['karmada/hub', 'karmada/hub -n team']);
});

// A member whose data counts as damaged is discarded.
test.for([
  'failed to open database: open /data/member/snap/db: permission denied',
  'failed to create WAL: no space left on device',
  'fatal error: fault (SIGBUS in go.etcd.io/bbolt) (the disk of /data is short of space: 0 MiB free)',
  'listen tcp 127.0.0.1:2379: bind: address already in use',
  'it ran out of memory',
])('"%s" is no sign of damaged data', (cause) => {
  expect(cause).not.toMatch(DAMAGED_DATA_ERROR);
});
