import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hasBegunToDepart, heirsOf, holderOf, mayTakeOver } from '../../../src/apis/membership/claims.ts';
import { JOINED } from '../../../src/apis/membership/link.ts';
import { marksPatch } from '../../../src/apis/membership/marks.ts';
import { holdOnRotation, isRestarting } from '../../../src/apis/membership/rotation.ts';
import { selectorText } from '../../../src/kube/labels.ts';

/** RFC 7386. */
function merged(target, patch) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result;
}

test("a member's marks are those of the last spec, and others' stay", () => {
  const word = fc.constantFrom('a', 'b', 'c');
  const taint = fc.record({ key: word, value: word, effect: fc.constantFrom('NoSchedule', 'NoExecute') });
  const marks = fc.record(
    {
      labels: fc.dictionary(word, word),
      taints: fc.uniqueArray(taint, { selector: (it) => it.key + it.effect }),
      region: word,
      zones: fc.array(word, { minLength: 1 }),
    },
    { requiredKeys: [] },
  );
  const theirs = { key: 'cluster.karmada.io/not-ready', effect: 'NoSchedule' };
  const follows = (history) => {
    let record: any = { metadata: { name: 'm', labels: { theirs: 'yes' } }, spec: { taints: [theirs] } };
    for (const wanted of history) {
      record = merged(record, marksPatch(record, wanted) ?? {});
      expect(record.metadata.labels).toEqual({ theirs: 'yes', ...wanted.labels });
      expect(new Set(record.spec.taints)).toEqual(new Set([theirs, ...(wanted.taints ?? [])]));
      expect([record.spec.region, record.spec.zones]).toEqual([wanted.region, wanted.zones]);
      expect(marksPatch(record, wanted)).toBeUndefined();
    }
  };
  fc.assert(fc.property(fc.array(marks, { minLength: 1 }), follows), { seed: 1 });
});

test('a selector is written as kubectl takes it', () => {
  const matchExpressions: any = [
    { key: 'zone', operator: 'In', values: ['a', 'b'] },
    { key: 'tier', operator: 'NotIn', values: ['gold'] },
    { key: 'gpu', operator: 'Exists' },
    { key: 'spot', operator: 'DoesNotExist' },
  ];
  expect(selectorText({ matchLabels: { env: 'demo' }, matchExpressions })).toBe(
    'env=demo,zone in (a,b),tier notin (gold),gpu,!spot',
  );
});

describe('two Memberships of one name in one hub', () => {
  const ADDRESS = 'https://hub';
  const joined = { project: 'ocm', hubId: '1', hubAddress: ADDRESS, uid: 'u' };
  const claim = (
    name: string,
    { hub = {}, member = { name: 'edge' }, hasJoined, leaving, stall }: any = {},
  ): any => ({
    metadata: {
      name,
      uid: name,
      generation: 1,
      creationTimestamp: '2026-01-01',
      deletionTimestamp: leaving && '2026-01-02',
    },
    spec: { hub: { name: 'hub', ...hub }, member, clusterName: 'edge' },
    status: {
      record: { facts: hasJoined ? { [JOINED.name]: JSON.stringify(joined) } : {} },
      parts: leaving ? [{ name: 'deletion', state: 'Waiting', reason: leaving }] : [],
      conditions: stall ? [{ type: 'Stalled', status: 'True', reason: stall, observedGeneration: 1 }] : [],
    },
  });

  test('agree on which acts: the one that has joined', () => {
    const all = [claim('a'), claim('b', { hasJoined: true })];
    expect(all.map((it) => holderOf(it, all, ADDRESS)?.metadata.name)).toEqual(['b', undefined]);
  });

  test('also when one names the ClusterManager of the hub', () => {
    const all = [claim('a', { hub: { kind: 'ClusterManager' } }), claim('b', { hasJoined: true })];
    expect(holderOf(all[0], all, ADDRESS)).toBe(all[1]);
    expect(holderOf(all[0], all, 'https://another')).toBeUndefined();
  });

  test.for([
    ['HandingOver', false],
    ['Withdrawing', true],
  ] as const)('with one that is deleted and says %s, the other waits: %s', ([leaving, waits]) => {
    const all = [claim('a', { hasJoined: true, leaving }), claim('b')];
    expect([holderOf(all[1], all, ADDRESS) !== undefined, hasBegunToDepart(all[0])]).toEqual([waits, waits]);
  });

  test('only one that may be for the same cluster, and is not refused, takes over', () => {
    const others = [
      claim('same', { stall: 'Claimed' }),
      claim('secret', { member: { kubeconfigSecretRef: {} }, stall: 'NameTaken' }),
      claim('other', { member: { name: 'elsewhere' } }),
      claim('deleted', { leaving: 'Leaving' }),
    ];
    expect(heirsOf(claim('a'), others).map((it) => [it.metadata.name, mayTakeOver(it)])).toEqual([
      ['same', true],
      ['secret', false],
    ]);
  });
});

describe('a CA rotation', () => {
  const membership = (joined: object, { mode = 'Push', trusted = 'old', reason = 'Joined' } = {}): any => ({
    metadata: { name: 'link', generation: 1 },
    spec: { mode },
    status: {
      conditions: [{ type: 'Ready', reason, observedGeneration: 1 }],
      record: {
        facts: {
          ...JOINED.entry({ project: 'karmada', hubId: 'hub', planeId: 'member', uid: 'u', ...joined }),
          trusted,
        },
      },
    },
  });
  const holdOn = (id: string, ...all: any[]) => holdOnRotation({ id, fingerprint: 'new' }, all);

  test("waits for Karmada's Memberships that dial the plane, until they work with the new CA", () => {
    expect(holdOn('member', membership({}))).toBe('waits for Membership link to work with the new CA');
    expect(holdOn('hub', membership({}, { mode: 'Pull' }), membership({}, { mode: 'Pull' }))).toMatch(
      /and 1 more/,
    );
    expect(holdOn('member', membership({}, { trusted: 'old new' }))).toBeUndefined();
  });

  test('waits for no other', () => {
    expect(holdOn('hub', membership({}))).toBeUndefined();
    expect(
      holdOn('member', membership({ project: 'ocm' }), membership({ planeId: 'other' })),
    ).toBeUndefined();
    expect(holdOn('member', membership({}, { reason: 'Asleep' }))).toBeUndefined();
  });

  test('hands nothing over from its first write until it stands still', () => {
    const plane = (reason: string, stage?: string): any => ({
      metadata: {},
      status: { rotation: { stage }, parts: [{ reason }] },
    });
    expect(isRestarting(plane('Rotating'))).toBe(true);
    expect(isRestarting(plane('Starting', 'Reissuing'))).toBe(true);
    expect(isRestarting(plane('WaitingForTrust', 'TrustingBoth'))).toBe(false);
    expect(isRestarting(plane('Starting'))).toBe(false);
  });
});
