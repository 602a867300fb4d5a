import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import {
  isStatusMisplaced,
  SPEC_STASH,
  STATUS_STASH,
  statusWrites,
  wholePlane,
} from '../../../src/apis/control-plane/kubeflex-form.ts';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { isReady } from '../../../src/engine/managed.ts';

const labels = { 'kflex.kubestellar.io/cptype': 'its' };
const NEW = {
  ...CONTROL_PLANE,
  metadata: { name: 'a', uid: 'one', generation: 1, labels },
  spec: { type: 'k8s' },
};

const statusOf = (observedGeneration: number, status: string, more = {}) => ({
  id: 'id',
  observedGeneration,
  conditions: [
    { type: 'Ready', status, reason: '', message: '', lastTransitionTime: '', observedGeneration },
  ],
  ...more,
});

const withMetadata = (plane: any, more: object) => ({ ...plane, metadata: { ...plane.metadata, ...more } });
const annotated = (plane: any, key: string, text: string | null) =>
  withMetadata(plane, { annotations: { ...plane.metadata.annotations, [key]: text ?? undefined } });

/** The stored object after each of the writes. */
function stagesOf(stored: any, status: any): any[] {
  return statusWrites({ ...wholePlane(stored), status }).map(
    (write) =>
      (stored = 'status' in write ? { ...stored, ...write } : annotated(stored, STATUS_STASH, write.stash)),
  );
}
const written = (stored: any, status: any) => stagesOf(stored, status).at(-1);

test('a status comes back whole, changes no annotation that wakes a reconcile, and is not written twice', () => {
  const status = statusOf(1, 'True', { aFieldOfTomorrow: 1 });
  const stored = written(NEW, status);
  expect(Object.keys(stored.status).sort()).toEqual(['conditions', 'observedGeneration']);
  expect(wholePlane(stored).status).toEqual(status);
  expect(wholePlane(stored).metadata).toEqual(NEW.metadata);
  expect(stagesOf(stored, status)).toEqual([]);
});

test('a change of form loses nothing, wherever it is cut short', () => {
  const status = statusOf(1, 'True');
  const unlabelled = withMetadata(written(NEW, status), { labels: {} });
  for (const stored of [{ ...NEW, status }, unlabelled]) {
    const stages = [stored, ...stagesOf(stored, status)].map(wholePlane);
    expect(stages.map((stage) => stage.status)).toEqual([status, status, status]);
    expect(stages.map(isStatusMisplaced)).toEqual([true, true, false]);
  }
});

test("an earlier Ready never counts for a command's change of the stashed spec", () => {
  const stash = JSON.stringify({ formatVersion: 1, revision: 1, fields: { sleep: true } });
  const asked = annotated(written(NEW, statusOf(1, 'True')), SPEC_STASH, stash);
  expect(wholePlane(asked)).toMatchObject({ metadata: { generation: 2 }, spec: { sleep: true } });
  expect(isStatusMisplaced(wholePlane(asked))).toBe(false);
  const stages = [asked, ...stagesOf(asked, statusOf(2, 'False', { url: 'new' }))];
  expect(stages.map(wholePlane).map(isReady)).toEqual([false, false, false, false]);
  expect(stages.at(-1).status.observedGeneration).toBe(1);
  expect(wholePlane(stages.at(-1)).status.observedGeneration).toBe(2);
});

test('a status that is larger than annotations may be is packed', () => {
  const object = () => ({
    kind: 'ConfigMap',
    part: 'hook-big/settings',
    name: randomBytes(4).toString('hex'),
  });
  const status = statusOf(1, 'True', { record: { inventory: Array.from({ length: 8000 }, object) } });
  const stored = written(NEW, status);
  expect(JSON.stringify(status).length).toBeGreaterThan(256 * 1024);
  expect(stored.metadata.annotations[STATUS_STASH].length).toBeLessThan(128 * 1024);
  expect(wholePlane(stored).status).toEqual(status);
});

test.for<[string, (stored: any, text: string) => object]>([
  ["another object's", (stored) => withMetadata(stored, { uid: 'two' })],
  ['damaged', (stored, text) => annotated(stored, STATUS_STASH, text.slice(1))],
  ['of a later format', (stored, text) => annotated(stored, STATUS_STASH, text.replace(':1,', ':2,'))],
  ['beside a status that was wiped', (stored) => ({ ...stored, status: {} })],
])('a stash that is %s is passed over', ([, change]) => {
  const stored = written(NEW, statusOf(1, 'True'));
  expect(
    wholePlane(change(stored, stored.metadata.annotations[STATUS_STASH]) as any).status.id,
  ).toBeUndefined();
});

test('any other plane, and any other kind, is left as it is', () => {
  for (const object of [withMetadata(NEW, { labels: {} }), { ...NEW, kind: 'PostCreateHook' }])
    expect(wholePlane(object)).toBe(object);
});
