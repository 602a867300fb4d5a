import { describe, expect, test } from 'vitest';
import { planeSpecOf } from '../../../src/apis/control-plane/control-plane.ts';
import { kubeflex } from '../../../src/apis/control-plane/group.ts';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { Waiting } from '../../../src/engine/errors.ts';
import { Ledger } from '../../../src/engine/ledger.ts';
import { decide } from '../../../src/plane/operations/move/decisions.ts';
import { changesOf } from '../../../src/use-cases/changes.ts';

const OWN = { 'etcd.members': '3', 'etcd.hasData': 'true', 'kubernetes.version': '1.34.3' };
const TENANT = { 'store.name': 'a', 'store.hasData': 'true', 'kubernetes.version': '1.34.3' };
const SHARED = { backend: 'shared', dataStore: 'a' };
const stores: any = {};

const plane = (spec: object, facts: object): any => ({
  ...CONTROL_PLANE,
  metadata: { name: 'demo' },
  spec: { type: 'k8s', ...spec },
  status: { record: { facts } },
});

describe('a spec that names another store', () => {
  test('leaves the etcd that has the data as it was, though its settings are gone from the spec', () => {
    const settings = JSON.stringify({ replicas: 3, extraArgs: { 'quota-backend-bytes': '8000000000' } });
    const { store, move } = planeSpecOf(plane(SHARED, { ...OWN, 'etcd.spec': settings }), { stores });
    expect(store).toMatchObject({ kind: 'own', spec: JSON.parse(settings) });
    expect(move).toMatchObject({ present: 'dedicated', wanted: 'datastore/a' });
    expect(planeSpecOf(plane(SHARED, OWN), { stores }).store).toMatchObject({ spec: { replicas: 3 } });
  });

  test.each(['AsItIs', 'Preparing', 'Copying', 'Starting', 'GoingBack'])(
    'moves no plane of KubeFlex in phase %s',
    (phase) => {
      const facts = { ...TENANT, 'kubeflex.record': JSON.stringify({ phase }) };
      const { store, move } = planeSpecOf(plane({ backend: 'dedicated' }, facts), { stores });
      expect(store).toMatchObject({ kind: 'shared', store: 'a' });
      expect(move).toBeUndefined();
    },
  );

  test('is no way round the rules of a shared store, in either direction', async () => {
    const components = { apiServer: { image: 'example.test/own:1' } };
    const problemsOf = (object) => kubeflex.validate!(object, { policy: {} } as any);
    expect(await problemsOf(plane({ components }, TENANT))).toEqual([
      expect.stringMatching(/apiServer.image: .*once the plane has moved to its own etcd/),
    ]);
    expect(await problemsOf(plane({ ...SHARED, components }, OWN))).toHaveLength(1);
    expect(await problemsOf(plane({ components: { etcd: { image: 'etcd:v3.6.1' } } }, TENANT))).toEqual([]);
  });

  test('is explained by a dry run', async () => {
    const lines = async (before: object, after: object, facts: object) =>
      (await changesOf(kubeflex, plane(before, facts), plane(after, facts), true)).map((row) =>
        row.join(' '),
      );
    expect(await lines(SHARED, { ...SHARED, dataStore: 'b' }, TENANT)).toEqual([
      'sets spec.dataStore: "a" -> "b"',
      expect.stringMatching(/^moves its objects from DataStore a to DataStore b\. Writes pause/),
      'removes all that it has in DataStore a, once it has served from DataStore b',
      'creates Secret etcd-certs-1',
      'removes Secret etcd-certs',
      expect.stringMatching(/^restarts kube-apiserver/),
    ]);
    expect(await lines(SHARED, {}, TENANT)).toContain('starts etcd');
    expect(await lines({}, SHARED, TENANT)).toEqual([
      'sets spec.backend: unset -> "shared"',
      'sets spec.dataStore: unset -> "a"',
      'cancels the move to its own etcd',
      'restarts nothing',
    ]);
  });
});

describe('a move whose source is fenced', () => {
  const record = { phase: 'Fenced', other: 'datastore/a', otherGeneration: 1 };
  const sealed = { mirror: { definition: {} }, sealedAt: 7, stop: async () => {} };

  async function decided({
    attempt = undefined as unknown,
    present = 'dedicated',
    wanted = 'datastore/a',
    facts = {},
  }) {
    const writes: Record<string, string>[] = [];
    const before = { ...OWN, operation: 'move', 'move.record': JSON.stringify(record), ...facts };
    const ledger = new Ledger({ facts: before }, async (content) => void writes.push(content.facts));
    const context: any = {
      env: { jobs: new Map(attempt ? [['move', attempt]] : []) },
      facts: () => ledger.content.facts,
      recall: ledger.recall,
      remember: (name, value) => ledger.remember(name, value),
      forget: (name) => ledger.forget(name),
    };
    await decide(context, { present: present as any, wanted: wanted as any, etcd: 'etcd' }).catch((error) => {
      if (!(error instanceof Waiting)) throw error;
    });
    expect(writes).toHaveLength(1);
    return { ...writes[0], phase: JSON.parse(writes[0]['move.record']).phase };
  }

  test('switches in one write, to the first prefix of the new store', async () => {
    const after = await decided({ attempt: sealed, facts: { 'store.restoredPrefix': '/registry-1/' } });
    expect(after).toMatchObject({ phase: 'Switched', 'store.name': 'a', 'store.hasData': 'true' });
    expect(after).not.toHaveProperty(['store.restoredPrefix']);
  });

  test('takes that switch back in one write if the new store is lost, with the fence still to lift', async () => {
    const facts = { 'store.restoredPrefix': '/registry-1/', 'etcd.fenced': 'true' };
    const { phase: _, ...switched } = await decided({ attempt: sealed, facts });
    expect(switched).not.toHaveProperty(['etcd.fenced']);
    const lost = {
      ...JSON.parse(switched['move.record']),
      phase: 'Preparing',
      turnedBack: true,
      isLost: true,
    };
    const after = await decided({
      present: 'datastore/a',
      wanted: 'dedicated',
      facts: { ...switched, 'move.record': JSON.stringify(lost) },
    });
    expect(after).toEqual({
      ...OWN,
      ...facts,
      operation: 'move',
      phase: 'Resuming',
      'move.record': expect.any(String),
    });
  });

  const restore = JSON.stringify({ generation: 1, phase: 'Filling', since: new Date().toISOString() });
  test.each([
    ['the operator was killed', {}],
    ['the last changes failed', { attempt: { problem: 'no answer', stop: async () => {} } }],
    ['the spec was edited back', { attempt: sealed, wanted: 'dedicated' }],
    ['a restore has begun', { attempt: sealed, facts: { 'restore.record': restore } }],
    ['it has lost the lock', { attempt: sealed, facts: { operation: 'restore' } }],
  ])('lets writes resume where they were if %s', async (_, situation) => {
    const after = await decided(situation);
    expect(after.phase).toBe('Resuming');
    expect(after).not.toHaveProperty(['store.name']);
  });
});
