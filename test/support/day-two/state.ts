import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, type TestAPI } from 'vitest';
import { refOf } from '../../../src/kube/objects.ts';
import { secretRef } from '../../../src/kube/secrets.ts';
import { succeeded } from '../cli.ts';
import { eventually } from '../eventually.ts';
import { configMap, hookOf } from '../hooks.ts';
import { notesIn, putNote } from '../plane-content.ts';
import { LONG, type Place, Plane } from './place.ts';

// A plane that loses its status, as when a tool restores the host's objects.

const PATIENT = ['--timeout', '280s'];

function wipeStatus({ place, ref }: Pick<Plane, 'place' | 'ref'>) {
  return place.host.patch(ref, [{ op: 'remove', path: '/status' }], { subresource: 'status', type: 'json' });
}

const stateRef = ({ name }: Plane) => secretRef(`${name}-system`, 'planeyard-state');

/** The same status but for its times and its listing of backups, and the same processes or pods. */
async function expectComesBack(plane: Plane) {
  const look = async () => {
    await plane.until('Ready', { status: 'True' });
    const { conditions, backupList: _, ...status } = await plane.status();
    const running = (await plane.running()).map(({ id }) => id).toSorted();
    return { status, conditions: conditions.map(({ type, status }) => [type, status]), running };
  };
  await eventually(async () => (await plane.status()).record.facts.operation, LONG).toBeUndefined();
  await eventually(async () => (await plane.running()).length, LONG).toBe(3);
  // Ready does not wait for the round that measures it.
  await eventually(async () => (await plane.status()).usage, LONG).toBeDefined();
  const before = await look();
  await plane.place.withoutOperator(() => wipeStatus(plane));
  await eventually(look).toEqual(before);
}

async function comesBackWithoutStatus(place: Place) {
  const { host, home } = place;
  const made = configMap('by-hook', { a: 'b' }, 'default');
  await host.apply(hookOf('remembered', [made], { target: 'Plane' }));
  const spec = { version: '1.33', dataRetention: 'Retain', postCreateHook: 'remembered', backup: {} };
  const plane = await Plane.create(place, 'forgetful', spec);
  const { id } = await plane.status();
  await putNote(await plane.client(), 'note', 'saved');

  await plane.must('delete', ...PATIENT);
  succeeded(await plane.apply(spec));
  await plane.must('ctx');
  expect((await plane.status()).id).toBe(id);
  await expectComesBack(plane);

  await plane.must('upgrade', '--version', '1.34', ...PATIENT);
  // Nothing but the state now says which version wrote the data.
  await host.patch(plane.ref, { spec: { version: null } });
  await expectComesBack(plane);

  await plane.must('rotate', '--ca', ...PATIENT);
  await expectComesBack(plane);

  await plane.must('backup', ...PATIENT);
  const from = (await plane.status()).backup.lastSuccess.location;
  await host.patch(plane.ref, { spec: { restore: { from } } });
  await eventually(async () => (await plane.status()).restore?.phase, LONG).toBe('Done');
  await plane.until('Ready', { status: 'True' });
  await eventually(async () => {
    const { restore, record } = await plane.status();
    const isSwept = !record.facts['store.prefixes'].includes(' ');
    return isSwept || restore.replaced.message.includes('until the next restore');
  }, LONG).toBe(true);
  const client = await plane.client();
  // A node port may lead nowhere for a moment after the API server was replaced.
  await eventually(() => notesIn(client)).toMatchObject({ note: 'saved' });
  await putNote(client, 'note', 'written since');
  // The spec still asks for that restore and that backup, and neither may be done again.
  await expectComesBack(plane);

  expect(await notesIn(client)).toMatchObject({ note: 'written since' });
  expect(await client.get(refOf(made))).toMatchObject({ data: made.data });
  expect(await client.get(secretRef('default', 'keepsake'))).toMatchObject({ data: { a: 'Yg==' } });
  await host.patch(plane.ref, { spec: { dataRetention: 'Delete' } });
  await home.must(['delete', plane.name, ...PATIENT]);
  await host.delete(refOf(hookOf('remembered', [])));
}

/** How much of what the operator knew is lost, besides the status. */
const LOSSES = {
  'its state is whole': async () => {},
  'its state is a copy': async (plane: Plane) => {
    const { metadata, ...secret } = await plane.place.host.get<any>(stateRef(plane));
    await plane.place.host.delete(stateRef(plane));
    const { namespace, name, labels } = metadata;
    await plane.place.host.create({ ...secret, metadata: { namespace, name, labels } });
  },
  'release 0.1.0 left no state': (plane: Plane) => plane.place.host.delete(stateRef(plane)),
};

const STATE_LOSSES = Object.keys(LOSSES) as (keyof typeof LOSSES)[];

async function stallsWithoutData(place: Place, loss: keyof typeof LOSSES) {
  const name = `emptied-${STATE_LOSSES.indexOf(loss)}`;
  const to = join(place.home.folder, name);
  const plane = await Plane.create(place, name, { backup: { to, keep: 1 } });
  await plane.must('backup', ...PATIENT);
  const backups = await readdir(to);

  await place.withoutOperator(async () => {
    await place.loseVolume(name, 0, { wait: true });
    await LOSSES[loss](plane);
    await wipeStatus(plane);
  });
  await place.host.patch(plane.ref, { spec: { backup: { generation: 5 } } });
  await plane.until('Stalled', { reason: 'DataMissing' });
  await place.killOperator();
  await plane.until('Stalled', { reason: 'DataMissing' });
  expect(await readdir(to)).toEqual(backups);
  await plane.must('delete', ...PATIENT);
}

async function isDeletedWithoutStatus(place: Place) {
  const plane = await Plane.create(place, 'unmourned', { backend: 'shared' });
  const store = { apiVersion: 'planeyard.dev/v1alpha1', kind: 'DataStore', name: 'default' };
  const [{ id }, { status }] = await Promise.all([plane.status(), place.host.get<any>(store)]);
  const tenancy = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    namespace: 'planeyard-store-default',
    name: `planeyard-${id}`,
  };
  expect(await place.host.get(tenancy)).toBeDefined();
  await place.withoutOperator(async () => {
    await Promise.all([wipeStatus(plane), wipeStatus({ place, ref: store })]);
    await place.host.delete(plane.ref);
  });
  await eventually(() => place.host.get(plane.ref), LONG).toBeUndefined();
  expect(await place.host.get(tenancy)).toBeUndefined();
  expect((await place.host.get<any>(store)).status.id).toBe(status.id);
}

/** As one from release 0.1.0 that is deleted while the operator is upgraded. */
async function isRetainedBeforeItHasState(place: Place) {
  const spec = { backend: 'shared', dataRetention: 'Retain' };
  const plane = await Plane.create(place, 'hasty', spec);
  const remove = () => plane.must('delete', ...PATIENT);
  await putNote(await plane.client(), 'note', 'saved');
  await place.withoutOperator(async () => {
    await place.host.delete(stateRef(plane));
    await place.host.delete(plane.ref);
  });
  await eventually(() => place.host.get(plane.ref), LONG).toBeUndefined();

  await plane.apply({ backend: 'dedicated' }, '--no-wait');
  await plane.until('Stalled', { reason: 'RetainedElsewhere' });
  await remove();
  succeeded(await plane.apply({ backend: 'shared' }));
  await plane.must('ctx');
  expect(await notesIn(await plane.client())).toMatchObject({ note: 'saved' });
  await remove();
}

/** A restore of the host leaves the labels of a namespace that exists alone. */
async function findsItsDataInAPreparedNamespace(place: Place) {
  const { host } = place;
  const namespace = { apiVersion: 'v1', kind: 'Namespace', name: 'gitops-system' };
  await host.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace.name } });
  const plane = await Plane.create(place, 'gitops', { backend: 'shared' });
  const { id } = await plane.status();
  await putNote(await plane.client(), 'note', 'saved');
  await place.withoutOperator(async () => {
    await host.patch(namespace, { metadata: { labels: null, annotations: null } });
    await wipeStatus(plane);
  });
  const labels = { 'planeyard.dev/id': id, 'planeyard.dev/control-plane': plane.name };
  const prepared = Object.keys(labels).join(',');
  const advice = `labels planeyard.dev/id=${id} and planeyard.dev/control-plane=gitops and the annotation planeyard.dev/prepared=${prepared},`;
  await plane.until('Stalled', { reason: 'NotOurs', message: expect.stringContaining(advice) });

  await plane.must('delete', ...PATIENT);
  await host.patch(namespace, { metadata: { labels, annotations: { 'planeyard.dev/prepared': prepared } } });
  succeeded(await plane.apply({ backend: 'shared' }));
  await plane.must('ctx');
  expect(await notesIn(await plane.client())).toMatchObject({ note: 'saved' });
  await plane.must('delete', ...PATIENT);
  expect((await host.get<any>(namespace)).status.phase).toBe('Active');
  await host.delete(namespace);
}

export function testState(test: TestAPI, place: () => Place) {
  test('comes back without its status, after a Retain, an upgrade, a rotation and a restore', () =>
    comesBackWithoutStatus(place()));
  test.each(STATE_LOSSES)('stalls without its status and its data, and prunes no backup, when %s', (loss) =>
    stallsWithoutData(place(), loss),
  );
  test('retains its state when it is deleted before it has stored any', () =>
    isRetainedBeforeItHasState(place()));
  test('says how to take up its data in a prepared namespace that lost its labels', () =>
    findsItsDataInAPreparedNamespace(place()));
  test('gives up its tenancy when it is deleted without its status', () => isDeletedWithoutStatus(place()));
}
