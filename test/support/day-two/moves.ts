import { randomBytes } from 'node:crypto';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, onTestFinished, type TestAPI } from 'vitest';
import { connectStore } from '../../../src/backup/store-access.ts';
import { raiseRevision } from '../../../src/etcd/fill.ts';
import { keysAt } from '../../../src/etcd/snapshot.ts';
import { watch } from '../../../src/kube/watch.ts';
import { succeeded } from '../cli.ts';
import { eventually } from '../eventually.ts';
import { CONFIG_MAP, notesIn, passwordIn, putNote, putPassword } from '../plane-content.ts';
import { storeClient } from '../shared-store.ts';
import { startTraffic } from '../traffic.ts';
import { LONG, type Place, Plane } from './place.ts';

const DATA_STORE = { apiVersion: 'planeyard.dev/v1alpha1', kind: 'DataStore' };
const EVENT = { apiVersion: 'v1', kind: 'Event' };
const PATIENT = ['--timeout', '280s'];

const OWN = { components: { etcd: { extraArgs: { 'snapshot-count': '9999' }, storage: { size: '1Gi' } } } };
const on = (dataStore: string) => ({ backend: 'shared', dataStore });
/** An API server that cannot start holds a move just after its switch. */
const BROKEN = { components: { apiServer: { extraArgs: { 'no-such-flag': 'x' } } } };

function applyStore({ home }: Place, name: string, spec: object) {
  const input = JSON.stringify({ ...DATA_STORE, metadata: { name }, spec });
  return home.must(['apply', '-f', '-', ...PATIENT], { input });
}

async function rootOf({ home, host }: Place, store: string) {
  const root = await storeClient({ home, client: host }, store);
  onTestFinished(() => root.close());
  return root;
}

const factsOf = async (plane: Plane): Promise<Record<string, string>> => (await plane.status()).record.facts;
const moveOf = async (plane: Plane) => JSON.parse((await factsOf(plane))['move.record'] ?? '{}');
const etcdsOf = async (plane: Plane) => (await plane.running()).filter(({ program }) => program === 'etcd');

function untilPhase(plane: Plane, phases: RegExp) {
  return eventually(async () => (await moveOf(plane)).phase ?? 'none', { ...LONG, interval: 5 }).toMatch(
    phases,
  );
}

async function runCommandOf(plane: Plane, type: string) {
  const { message } = (await plane.status()).conditions.find((condition) => condition.type === type);
  await plane.place.home.must([...message.split('with: planeyard ').at(-1).split(' '), ...PATIENT]);
}

async function expectNothingIn(plane: Plane, store: string) {
  const { id, record } = await plane.status();
  const root = await rootOf(plane.place, store);
  const span = { key: Buffer.from(`/${id}`), end: Buffer.from(`/${id}~`), limit: 1 };
  expect((await root.call('KV/Range', span)).entries).toEqual([]);
  expect((await root.call('Auth/UserList')).names).not.toContain(`planeyard-${id}`);
  const tenancy = { ...CONFIG_MAP, namespace: `planeyard-store-${store}`, name: `planeyard-${id}` };
  expect(await plane.place.host.get(tenancy)).toBeUndefined();
  expect(record.inventory).not.toContainEqual(expect.objectContaining({ kind: 'Tenant', namespace: store }));
}

async function expectNoOwnEtcd(plane: Plane) {
  const { record } = await plane.status();
  expect(await etcdsOf(plane)).toEqual([]);
  expect(await plane.place.etcdVolumes(plane.name)).toEqual([]);
  const names = [...record.inventory.map(({ name }) => name), ...Object.keys(record.facts)];
  expect(names.filter((name) => /etcd(?!-certs-\d)/.test(name))).toEqual([]);
}

/** Runs `move` under writes, and expects all that a move promises to the plane's clients. */
async function expectFaithful(plane: Plane, move: () => Promise<unknown>) {
  const client = await plane.client();
  const name = `move-${randomBytes(4).toString('hex')}`;
  const [{ url }, kubeconfig] = await Promise.all([plane.status(), plane.secret('admin-kubeconfig')]);
  const involvedObject = { ...CONFIG_MAP, namespace: 'default', name };
  await client.create({ ...EVENT, metadata: { namespace: 'default', name }, involvedObject });
  await putPassword(client, name);
  const before = await putNote(client, 'note', name);
  const stop = await startTraffic(client, name);
  await move();
  expect(await stop()).toMatchObject({ lost: [], outOfOrder: [] });

  const status = await plane.status();
  expect(status.url).toBe(url);
  expect(await plane.secret('admin-kubeconfig')).toEqual(kubeconfig);
  expect(await passwordIn(client)).toBe(name);
  const after: any = await client.get({ ...CONFIG_MAP, namespace: 'default', name: 'note' });
  expect(after).toMatchObject({ data: before.data, metadata: { uid: before.metadata.uid } });
  expect(Number(after.metadata.resourceVersion)).toBeGreaterThan(Number(before.metadata.resourceVersion));
  // Events have no watch cache, so their watch goes to etcd itself.
  for (const kind of [CONFIG_MAP, EVENT]) {
    const { resourceVersion } = before.metadata;
    const options = { resourceVersion, idleTimeoutMs: 60_000, signal: AbortSignal.timeout(60_000) };
    await expect(watch(client, kind, options).next()).rejects.toThrow(/too old/);
  }
  const etcd = await connectStore(plane.place.host, status.store, false);
  onTestFinished(() => etcd.close());
  const ttls = new Map<string, number>();
  for await (const { key, ttl } of keysAt(etcd, status.store.prefix, 0)) ttls.set(String(key), ttl);
  expect(ttls.get(`events/default/${name}`)).toBeGreaterThan(3000);
  expect(ttls.get('configmaps/default/note')).toBe(0);
  expect(Object.keys(status.record.facts).filter((fact) => /^(move\.|operation)/.test(fact))).toEqual([]);
}

async function staysWhileTheTargetIsMissing(plane: Plane) {
  const running = await plane.running();
  const preview = succeeded(await plane.apply(on('small'), '--dry-run'));
  expect(preview).toMatch(/moves +its objects from its own etcd to DataStore small/);
  expect(preview).toMatch(/stops +etcd/);
  await plane.apply(on('small'), '--no-wait');
  await plane.until('Ready', { message: expect.stringContaining('there is no DataStore small') });
  await putNote(await plane.client(), 'note', 'still taken');
  await runCommandOf(plane, 'Ready');
  expect((await plane.place.host.get<any>(plane.ref)).spec).toMatchObject({ backend: 'dedicated', ...OWN });
  expect(await plane.running()).toEqual(running);
}

async function movesToASharedStoreOnceItFits(plane: Plane) {
  const client = await plane.client();
  for (let count = 0; count < 14; count++) await putNote(client, `big-${count}`, 'x'.repeat(900_000));
  await applyStore(plane.place, 'small', { quota: '16Mi' });
  await expectFaithful(plane, async () => {
    await plane.must('move', '--to', 'datastore/small', '--no-wait');
    await plane.until('Stalled', { reason: 'StoreTooSmall' });
    const root = await rootOf(plane.place, 'small');
    expect((await root.entries(`/${(await plane.status()).id}/`).next()).done).toBe(true);
    await eventually(async () => (await factsOf(plane)).operation).toBeUndefined();
    await applyStore(plane.place, 'small', { quota: '1Gi' });
    await plane.until('Ready', { status: 'True' });
  });
  await expectNoOwnEtcd(plane);
  for (let count = 0; count < 14; count++)
    await client.delete({ ...CONFIG_MAP, namespace: 'default', name: `big-${count}` });
}

async function movesBetweenSharedStoresThroughKills(plane: Plane) {
  await expectFaithful(plane, async () => {
    await plane.apply(on('default'), '--no-wait');
    // A slow machine may miss a phase, and the kill then strikes a later one.
    for (const phases of [/Preparing|Fenced|Switched/, /Fenced|Switched|none/, /Switched|none/]) {
      await untilPhase(plane, phases);
      await plane.place.killOperator();
    }
    await plane.until('Ready', { status: 'True' });
  });
  await expectNothingIn(plane, 'small');
}

async function holdAfterSwitch(plane: Plane, store: string) {
  await plane.apply({ ...on(store), ...BROKEN }, '--no-wait');
  await plane.until('MoveReady', { reason: 'Switching' });
}

async function goesBackFromAfterItsSwitch(plane: Plane) {
  await expectFaithful(plane, async () => {
    await holdAfterSwitch(plane, 'small');
    await plane.apply({ ...on('default'), ...BROKEN }, '--no-wait');
    await plane.until('MoveReady', { message: expect.stringMatching(/--to datastore\/small$/) });
    // As the old store's other tenants would, during a switch that takes this long.
    const { sealedAt } = await moveOf(plane);
    const quietly = { onProgress() {}, async compact() {} };
    await raiseRevision(await rootOf(plane.place, 'small'), '/neighbour/', sealedAt + 2000, quietly);
    succeeded(await plane.apply(on('default')));
    const { metadata } = await putNote(await plane.client(), 'later', 'than all of the old store');
    expect(Number(metadata.resourceVersion)).toBeGreaterThan(sealedAt + 2000);
  });
  await expectNothingIn(plane, 'small');
}

async function resumesOnTheOldStoreIfTheNewIsLost(plane: Plane) {
  const client = await plane.client();
  await putNote(client, 'note', 'in no backup');
  await holdAfterSwitch(plane, 'small');
  await (await rootOf(plane.place, 'small')).deletePrefix(`/${(await plane.status()).id}/`);
  await plane.apply(on('small'), '--no-wait');
  await plane.until('Stalled', {
    reason: 'DataMissing',
    message: expect.stringMatching(/--to datastore\/default$/),
  });
  await runCommandOf(plane, 'Stalled');
  await eventually(() => notesIn(client)).toMatchObject({ note: 'in no backup' });
  await putNote(client, 'note', 'taken again');
  await eventually(async () => (await factsOf(plane))['move.leftovers']).toBeUndefined();
  await expectNothingIn(plane, 'small');
}

async function givesWayToARestore(plane: Plane) {
  const client = await plane.client();
  const from = `${plane.place.home.folder}/${plane.name}.backup`;
  await putNote(client, 'restored', 'saved');
  await plane.must('backup', '--to', from);
  await putNote(client, 'restored', 'live');
  await holdAfterSwitch(plane, 'small');
  expect(await factsOf(plane)).toMatchObject({ operation: 'move' });
  // With these, what the restore replaces stays in the store.
  const backup = { recipients: [await identityToRecipient(await generateIdentity())] };
  await plane.apply({ ...on('small'), ...BROKEN, backup, restore: { from } }, '--no-wait');
  await eventually(async () => (await plane.status()).restore?.phase, LONG).toBe('Done');
  expect(await moveOf(plane)).toMatchObject({ phase: 'Switched' });
  succeeded(await plane.apply({ ...on('small'), backup }));
  expect(await notesIn(client)).toMatchObject({ restored: 'saved' });
  await expectNothingIn(plane, 'default');
}

async function movesToItsOwnEtcd(plane: Plane) {
  await expectFaithful(plane, () => plane.must('move', '--to', 'dedicated', ...PATIENT));
  expect(await etcdsOf(plane)).toHaveLength(1);
  await expectNothingIn(plane, 'small');
  await plane.must('restore', '--undo', '--yes', ...PATIENT);
  expect(await notesIn(await plane.client())).toMatchObject({ restored: 'live' });
}

async function takesAnotherStoreBeforeItHasData(place: Place) {
  const plane = new Plane(place, 'mistyped');
  await plane.apply(on('defualt'), '--no-wait');
  await plane.until('Ready', { message: expect.stringContaining('there is no DataStore defualt') });
  succeeded(await plane.apply(on('default')));
  await plane.must('delete', ...PATIENT);
}

/** One plane, and each case starts where the one before has left it. */
export function testMoves(test: TestAPI, placeOf: () => Place) {
  let plane: Plane;
  test('stays where it is while the store that it is to move to is missing', async () => {
    plane = await Plane.create(placeOf(), 'mover', OWN);
    await staysWhileTheTargetIsMissing(plane);
  });
  test('moves from its own etcd to a shared one, once that has room', () =>
    movesToASharedStoreOnceItFits(plane));
  test('moves between shared stores, through kills of the operator', () =>
    movesBetweenSharedStoresThroughKills(plane));
  test('goes back from after its switch, and is not overtaken by the store that it left', () =>
    goesBackFromAfterItsSwitch(plane));
  test('resumes on its old store if the new one is lost before it has served', () =>
    resumesOnTheOldStoreIfTheNewIsLost(plane));
  test('is restored in the middle of a move', () => givesWayToARestore(plane));
  test('moves to an etcd of its own, with what that restore replaced', () => movesToItsOwnEtcd(plane));
  test('takes another store at once if it has never had data', () =>
    takesAnotherStoreBeforeItHasData(placeOf()));
}
