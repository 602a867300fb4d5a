import { randomBytes } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, vi } from 'vitest';
import { encodeBackup } from '../../../src/backup/format.ts';
import { clientTlsOf, connectStore } from '../../../src/backup/store-access.ts';
import { factsOf } from '../../../src/engine/facts.ts';
import { currentCondition } from '../../../src/engine/managed.ts';
import { secretRef } from '../../../src/kube/secrets.ts';
import { Roots } from '../../../src/parts/roots.ts';
import { ETCD_FENCED, PREFIXES } from '../../../src/plane/facts.ts';
import type { Keyspace } from '../../../src/plane/operations/backups/keyspace.ts';
import { ownEtcdControl } from '../../../src/plane/operations/move/control.ts';
import { contentOfBackup } from '../backups.ts';
import { succeeded } from '../cli.ts';
import { eventually } from '../eventually.ts';
import { CONFIG_MAP, notesIn, passwordIn, putNote, putPassword, SECRET } from '../plane-content.ts';
import { LONG, Plane } from './place.ts';

// Restores over a plane that is broken, asleep or busy, and their undoing. Each case leaves a plane that works.

export const PATIENT = ['--timeout', '280s'];

/** With a Secret, which can be read only with the key that goes with the data. */
export async function become(plane: Plane, state: string) {
  const client = await plane.client();
  await Promise.all([putNote(client, 'state', state), putPassword(client, state)]);
}

export async function expectState(plane: Plane, state: string) {
  const client = await plane.client();
  await eventually(async () => [(await notesIn(client)).state, await passwordIn(client)], LONG).toEqual([
    state,
    state,
  ]);
}

/** Leaves the plane `live`, with a backup of it as `saved`. Returns the backup's location. */
export async function backedUp(plane: Plane): Promise<string> {
  await become(plane, 'saved');
  const { location } = JSON.parse(await plane.must('backup', '-o', 'json', ...PATIENT));
  await become(plane, 'live');
  return location;
}

async function restore(plane: Plane, ...flags: string[]) {
  const outcome = await plane.run('restore', ...flags, '--yes', ...PATIENT);
  succeeded(outcome);
  return outcome;
}

/** Runs the command that ends the message of a condition, once that is as expected. */
async function followAdvice(plane: Plane, type: string, expected: object) {
  // In one read, since the next reconcile may say something else.
  const { message } = await vi.waitFor(async () => {
    const condition = currentCondition(await plane.place.host.get<any>(plane.ref), type);
    expect(condition).toMatchObject({ ...expected, message: expect.stringContaining('with: planeyard ') });
    return condition;
  }, LONG);
  const words = message.split('with: planeyard ').at(-1).split(' ');
  const outcome = await plane.place.home.run([...words, '--yes', ...PATIENT]);
  succeeded(outcome);
  return outcome;
}

const replacedOf = async (plane: Plane) => (await plane.status()).restore.replaced;

async function databaseOf(plane: Plane) {
  const folder = (await plane.status()).record.facts['etcd.dataFolder'] ?? '';
  return join(await plane.place.volumeOf(plane.name), folder, 'member/snap/db');
}

async function prefixesOf(plane: Plane) {
  const etcd = await connectStore(plane.place.host, (await plane.status()).store, false);
  const span = { key: Buffer.from('/'), end: Buffer.from('0') };
  const { entries } = await etcd.call('KV/Range', span).finally(() => etcd.close());
  return [...new Set(entries.map(({ key }) => String(key).split('/')[1]))];
}

/** For a plane that has never been restored. */
export async function undoesLaterOn(plane: Plane) {
  const refusal = { code: 1, stderr: expect.stringMatching(/nothing to undo/) };
  expect(await plane.run('restore', '--undo', '--yes')).toMatchObject(refusal);
  const { stderr } = await restore(plane, '--from', await backedUp(plane));
  expect(stderr).toMatch(/replaced is in the backup .* Bring it back with: planeyard restore \S+ --undo\n/);
  await expectState(plane, 'saved');
  await eventually(() => prefixesOf(plane)).toHaveLength(1);

  await become(plane, 'since');
  await throughKills(plane, { undo: true });
  await expectState(plane, 'live');
  const { keys } = await contentOfBackup((await replacedOf(plane)).location);
  expect(String(keys.get('configmaps/default/state').value)).toContain('since');
}

export async function restoresOverLostVolume(plane: Plane) {
  await backedUp(plane);
  await plane.place.loseVolume(plane.name, 0, { wait: true });
  const { stderr } = await followAdvice(plane, 'Stalled', { reason: 'DataMissing' });
  expect(stderr).toContain('Nothing is left of the data that was replaced');
  await expectState(plane, 'saved');
  const refusal = { code: 1, stderr: expect.stringMatching(/nothing to go back to/) };
  expect(await plane.run('restore', '--undo', '--yes')).toMatchObject(refusal);
}

export async function restoresOverLostMajority(plane: Plane) {
  await backedUp(plane);
  await plane.place.withoutOperator(() =>
    Promise.all([0, 1].map((member) => plane.place.loseVolume(plane.name, member, { wait: true }))),
  );
  await followAdvice(plane, 'Stalled', { reason: 'DataMissing' });
  await expectState(plane, 'saved');
  expect((await plane.running()).filter(({ program }) => program === 'etcd')).toHaveLength(3);
}

async function corrupt(plane: Plane) {
  const [file, noise] = [await databaseOf(plane), randomBytes(100_000)];
  // Another file of that name, so that the etcd that still runs writes nothing to it.
  await rm(file);
  await writeFile(file, noise, { mode: 0o666 });
  await plane.place.crashEtcd(plane.name);
  return { file, noise };
}

export async function restoresOverCorruptStore(plane: Plane) {
  await backedUp(plane);
  const { file, noise } = await corrupt(plane);
  const { stderr } = await followAdvice(plane, 'Stalled', { reason: 'CrashLoop' });
  expect(stderr).toMatch(/The earlier store was set aside, since etcd .* Its files stay in /);
  await expectState(plane, 'saved');
  expect((await readFile(file)).equals(noise)).toBe(true);
}

export const SMALL_QUOTA = {
  components: { etcd: { extraArgs: { 'quota-backend-bytes': String(12 << 20) } } },
};

/** For a plane with `SMALL_QUOTA`. Objects of this size take nearly twice as much room in etcd. */
export async function restoresWithNoRoomForBoth(plane: Plane) {
  const client = await plane.client();
  const ballast = (count: number) =>
    client.create({
      ...CONFIG_MAP,
      metadata: { namespace: 'kube-public', name: `b${count}` },
      data: { b: 'x'.repeat(1900) },
    });
  for (let count = 0; count < 1600; count += 50)
    await Promise.all(Array.from({ length: 50 }, (_, more) => ballast(count + more)));
  const from = await backedUp(plane);
  expect((await restore(plane, '--from', from)).stderr).toMatch(/set aside, since the data needs up to/);
  await expectState(plane, 'saved');
  await restore(plane, '--undo');
  await expectState(plane, 'live');
  return from;
}

/** `from` has the state `saved`. */
export async function restoresOverFullStore(plane: Plane, from: string) {
  const client = await plane.client();
  const fill = async () => {
    for (let count = 0; ; count++) {
      const data = { noise: randomBytes(500_000).toString('base64') };
      await client.create({ ...SECRET, metadata: { namespace: 'kube-public', name: `f${count}` }, data });
    }
  };
  await expect(fill()).rejects.toThrow('database space exceeded');
  await restore(plane, '--from', from);
  await expectState(plane, 'saved');
  expect(await replacedOf(plane)).toMatchObject({ kept: 'SetAside' });
  await become(plane, 'writable');
}

/** A backup that is whole, and on which no API server gets ready, since it cannot read a role. */
async function unservableCopyOf(location: string) {
  const { header, keys } = await contentOfBackup(location);
  keys.set('clusterroles/admin', { value: Buffer.from('no role'), ttl: 0 });
  const stored = [...keys].map(([key, rest]) => ({ key: Buffer.from(key), ...rest }));
  const copy = join(dirname(location), 'unservable');
  await writeFile(copy, encodeBackup(header, Readable.from(stored)));
  return copy;
}

async function ask(plane: Plane, request: object) {
  const generation = ((await plane.status()).restore?.generation ?? 0) + 1;
  await plane.place.host.patch(plane.ref, {
    spec: { restore: { generation, from: null, undo: null, ...request } },
  });
  return generation;
}

/** Leaves the plane down, with `live` as what an undo brings back. */
async function restoresUnservableTwice(plane: Plane) {
  const from = await unservableCopyOf(await backedUp(plane));
  for (let times = 0; times < 2; times++) {
    const generation = await ask(plane, { from });
    await eventually(async () => (await plane.status()).restore, LONG).toMatchObject({
      generation,
      phase: 'Done',
      replaced: { kept: 'InStore' },
    });
  }
}

export async function keepsWhatLastServed(plane: Plane) {
  await restoresUnservableTwice(plane);
  await restore(plane, '--undo');
  await expectState(plane, 'live');
}

export async function namesTheUndo(plane: Plane) {
  await restoresUnservableTwice(plane);
  await followAdvice(plane, 'Ready', { status: 'False' });
  await expectState(plane, 'live');
}

export async function callsOffFailedRestore(plane: Plane) {
  await become(plane, 'live');
  await ask(plane, { from: 'absent.backup' });
  await followAdvice(plane, 'Stalled', { reason: 'RestoreFailed' });
  await expectState(plane, 'live');
}

export async function servesBackupsAsleep(plane: Plane) {
  const { home } = plane.place;
  const file = join(home.folder, `${plane.name}-asleep.backup`);
  const earlier = await backedUp(plane);
  await plane.must('sleep', ...PATIENT);
  const programs = new Set<string>();
  const expectAsleep = async () => {
    await eventually(
      async () => (await plane.running()).filter(({ program }) => programs.add(program)),
      LONG,
    ).toEqual([]);
    await plane.until('Ready', { status: 'False', reason: 'Asleep' });
  };
  const watching = setInterval(
    () => void plane.running().then((all) => all.forEach(({ program }) => programs.add(program))),
    300,
  );
  try {
    await plane.must('backup', '--to', file, ...PATIENT);
    await expectAsleep();
    const { location } = JSON.parse(await plane.must('backup', '-o', 'json', ...PATIENT));
    for (const path of [file, location])
      expect(String((await contentOfBackup(path)).keys.get('configmaps/default/state').value)).toContain(
        'live',
      );
    await expectAsleep();

    const clone = new Plane(plane.place, `${plane.name}-clone`);
    await plane.must('clone', clone.name, ...PATIENT);
    await expectState(clone, 'live');
    await Promise.all([clone.must('delete', ...PATIENT), expectAsleep()]);

    expect((await restore(plane, '--from', earlier)).stdout).toContain('stays asleep');
    await expectAsleep();
  } finally {
    clearInterval(watching);
  }
  expect([...programs].filter((program) => program !== 'etcd')).toEqual([]);
  expect((await plane.place.host.get(plane.ref)).metadata.annotations ?? {}).toEqual({});
  await plane.must('wake', ...PATIENT);
  await expectState(plane, 'saved');
}

/** A policy of the plane's own keeps the new CAs from being published. */
export async function overtakesBlockedRotation(plane: Plane) {
  const from = await backedUp(plane);
  const client = await plane.client();
  const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'frozen' } };
  const resourceRules = [
    { apiGroups: [''], apiVersions: ['*'], operations: ['*'], resources: ['configmaps'] },
  ];
  const validations = [{ expression: 'false' }];
  await client.create({
    ...common,
    kind: 'ValidatingAdmissionPolicy',
    spec: { matchConstraints: { resourceRules }, validations },
  });
  await client.create({
    ...common,
    kind: 'ValidatingAdmissionPolicyBinding',
    spec: { policyName: 'frozen', validationActions: ['Deny'] },
  });
  await eventually(() => putNote(client, 'state', 'live').then(() => '', String)).toContain('frozen');
  await plane.must('rotate', '--ca', '--no-wait');
  await plane.until('Ready', { message: expect.stringContaining('frozen') });
  expect((await plane.status()).record.facts.operation).toBe('CA rotation');

  await restore(plane, '--from', from);
  await expectState(plane, 'saved');
  expect((await plane.status()).rotation).toMatchObject({ caGeneration: 1 });
  expect((await plane.status()).rotation.stage).toBeUndefined();
}

/** For a plane of Kubernetes 1.33, whose upgrade waits for a backup that cannot be written. */
export async function overtakesStuckUpgrade(plane: Plane) {
  const from = await backedUp(plane);
  const { host } = plane.place;
  await host.patch(plane.ref, { spec: { version: '1.34', backup: { to: join(from, 'no-folder') } } });
  await plane.until('Stalled', { reason: 'BackupFailed' });
  const { stderr } = await restore(plane, '--from', from);
  expect(stderr).toMatch(/stays in etcd until the next restore, since its backup failed/);
  await expectState(plane, 'saved');
  expect((await plane.status()).versions.kubernetes).toMatch(/^1\.33\./);

  await restore(plane, '--undo');
  await expectState(plane, 'live');
  await host.patch(plane.ref, { spec: { backup: { to: null } } });
}

/** Asks by the field, and kills the operator at each step that its state shows. */
async function throughKills(plane: Plane, request: object) {
  const generation = await ask(plane, request);
  const steps = new Set<string>();
  const restarts: Promise<unknown>[] = [];
  const isNewStep = async () => {
    const { facts } = JSON.parse((await plane.secret('planeyard-state'))['state.json']);
    const record = facts['restore.record'] ?? '{}';
    const step = [
      record,
      facts['operation.stopped'],
      facts['restore.replaced'],
      facts['roots.digest'],
    ].join();
    return JSON.parse(record).generation === generation && steps.size < steps.add(step).size;
  };
  // It returns before the next operator is up, which may go through several steps as it starts.
  const kill = () =>
    new Promise((resolve) => {
      const whileDead = () => isNewStep().then(resolve);
      restarts.push(plane.place.withoutOperator(whileDead).catch(resolve));
    });
  const look = async () => {
    if (await isNewStep()) await kill();
    const { restore: status, conditions } = await plane.status();
    const isOver = status?.generation === generation && status.replaced?.kept !== 'MovingToBackup';
    return isOver && conditions[0].status === 'True' && status.phase;
  };
  await eventually(look, { ...LONG, interval: 2 }).toBe('Done');
  await Promise.all(restarts);
  expect(restarts.length).toBeGreaterThan(1);
}

export async function undoesThroughKills(plane: Plane) {
  await throughKills(plane, { from: await backedUp(plane) });
  await expectState(plane, 'saved');
  await throughKills(plane, { undo: true });
  await expectState(plane, 'live');
  // A tenant may not list the store, so its record says what it has there.
  const recorded = async () => PREFIXES.get(factsOf(await plane.place.host.get<any>(plane.ref)));
  await eventually(recorded, LONG).toHaveLength(1);
}

/** Puts the plane to sleep with its etcd as a move leaves it in the pause of writes, which is too short to strike. */
async function sleepFenced(plane: Plane) {
  const { host } = plane.place;
  const { store } = await plane.status();
  const [etcd, files] = [await connectStore(host, store, false), await plane.secret('etcd-certs')];
  const connect = () => etcd.as(clientTlsOf((key) => files[key]));
  const roots = new Roots(store.rootsSecret, await plane.secret(store.rootsSecret));
  await ownEtcdControl({ connect } as Keyspace, roots, ['kube-apiserver'])
    .fence(store.prefix)
    .finally(() => etcd.close());
  await expect(become(plane, 'fenced')).rejects.toThrow('permission denied');
  await plane.must('sleep', ...PATIENT);
  await plane.place.withoutOperator(async () => {
    const state = JSON.parse((await plane.secret('planeyard-state'))['state.json']);
    const text = JSON.stringify({ ...state, facts: { ...state.facts, ...ETCD_FENCED.entry(true) } });
    await host.patch(secretRef(store.namespace, 'planeyard-state'), { data: { 'state.json': btoa(text) } });
  });
}

/** The store is mended by hand after it was set aside, and the undo goes back to it and lifts its fence. */
export async function setsAsideThroughKills(plane: Plane) {
  const from = await backedUp(plane);
  await sleepFenced(plane);
  const file = await databaseOf(plane);
  const sound = await readFile(file);
  await writeFile(file, randomBytes(100_000));
  await plane.must('wake', '--no-wait');
  await throughKills(plane, { from });
  await expectState(plane, 'saved');
  await writeFile(file, sound);
  await throughKills(plane, { undo: true });
  await expectState(plane, 'live');
  await become(plane, 'writable');
}

/** For a plane with `SMALL_QUOTA`. The backup is as large as the quota lets it seem to fit, and does not. */
export async function goesBackAfterFailedFill(plane: Plane) {
  const { header, keys } = await contentOfBackup(await backedUp(plane));
  for (let count = 0; count < 4500; count++)
    keys.set(`ballast/${count}`, { value: randomBytes(2100), ttl: 0 });
  const stored = [...keys].map(([key, rest]) => ({ key: Buffer.from(key), ...rest }));
  const from = join(plane.place.home.folder, `${plane.name}-large.backup`);
  await writeFile(from, encodeBackup(header, Readable.from(stored)));
  expect(await plane.run('restore', '--from', from, '--yes', ...PATIENT)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/was not restored: etcd is full. Raise the quota. Its data is as it was/),
  });
  await plane.until('Ready', { status: 'True' });
  await expectState(plane, 'live');
}
