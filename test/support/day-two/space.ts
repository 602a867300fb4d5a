import { randomBytes } from 'node:crypto';
import { expect, type TestAPI, vi } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { conditionOf } from '../../../src/kube/conditions.ts';
import { eventually } from '../eventually.ts';
import { LONG, type Place, Plane } from './place.ts';

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const FILLER = { namespace: 'default', labelSelector: 'filler' };
/** Small beside the quota, so that a store which refuses one is over 95% full. */
const FILLER_BYTES = 256 * 1024;

function putFiller(client: KubeClient, name: string) {
  const metadata = { namespace: 'default', name, labels: { filler: 'true' } };
  const data = { text: randomBytes(FILLER_BYTES / 2).toString('hex') };
  return client.apply({ ...CONFIG_MAP, metadata, data });
}

const randomName = () => `filler-${randomBytes(6).toString('hex')}`;

/** Writes until etcd refuses. With one name, only its history grows. */
export async function fill(client: KubeClient, nextName = randomName) {
  for (;;) {
    const refusal = await putFiller(client, nextName()).then(() => undefined, String);
    if (refusal) return expect(refusal).toContain('database space exceeded');
  }
}

/** A rescue may win enough room to lift the alarm, and then it is filled again. */
export function fillUntil<Stall>(client: KubeClient, findStall: () => Promise<Stall>) {
  return vi.waitFor(async () => {
    await fill(client);
    const stall = await findStall();
    expect(stall).toBeTruthy();
    return stall;
  }, LONG);
}

async function deleteFillers(client: KubeClient) {
  for (const { metadata } of await client.list(CONFIG_MAP, FILLER))
    await vi.waitFor(() => client.delete({ ...CONFIG_MAP, ...metadata }), LONG);
}

export function expectWritable(client: KubeClient) {
  return vi.waitFor(() => putFiller(client, 'filler-last'), LONG);
}

/** The arguments of the command that ends a message. */
export function commandIn(message: string) {
  expect(message).toMatch(/ with: planeyard [^:]+$/);
  return message.split(' with: planeyard ').at(-1)!.trim().split(' ');
}

async function fillPlane(plane: Plane) {
  const message = await fillUntil(await plane.client(), async () => {
    const stall = conditionOf({ status: await plane.status() } as never, 'Stalled');
    return stall?.reason === 'Full' ? stall.message : undefined;
  });
  return message!;
}

export function testFullStore(test: TestAPI, place: () => Place, name: string) {
  let plane: Plane;

  test('recovers from a store that its history has filled', async () => {
    // etcd learns its size at a commit. A batch could take the data past the quota, where 3.4 refuses deletions too.
    const etcd = { extraArgs: { 'quota-backend-bytes': String(12 * 2 ** 20), 'backend-batch-limit': '1' } };
    plane = await Plane.create(place(), name, { components: { etcd } });
    // Ready does not wait for the round that measures it.
    await eventually(async () => (await plane.status()).usage).toMatchObject({ quota: '12Mi' });
    const client = await plane.client();
    await fill(client, () => 'filler-rewritten');
    await expectWritable(client);
    await plane.until('Ready', { status: 'True' });
  });

  test('says that its store is full, serves reads, and recovers when data is deleted', async () => {
    expect(await fillPlane(plane)).toMatch(/used up its quota of 12Mi .* --quota \d+Mi$/);
    await plane.until('StorageLow', { reason: 'Full' });
    // Its API server can be replaced meanwhile, and every part but the alarm's comes to be ready.
    await plane.must('restart', 'apiserver', '--no-wait');
    await plane.until('Stalled', { reason: 'Full' });
    const unready = async () => (await plane.status()).parts.filter(({ state }) => state !== 'Ready');
    await eventually(unready, LONG).toMatchObject([{ name: 'etcd-alarms' }]);
    expect(await plane.must('describe')).toMatch(/^Storage: +about \d+% of its quota of 12Mi$/m);
    await deleteFillers(await plane.client());
    await plane.until('Ready', { status: 'True' });
    await expectWritable(await plane.client());
  });

  test('recovers by the command that its status names, and keeps its data', async () => {
    const command = commandIn(await fillPlane(plane));
    const fillers = await (await plane.client()).list(CONFIG_MAP, FILLER);
    expect(await place().home.must(command)).toBe(`${name} has a quota of ${command.at(-1)}.\n`);
    const client = await plane.client();
    expect(await client.list(CONFIG_MAP, FILLER)).toEqual(fillers);
    await expectWritable(client);
    await plane.expectIntact();
    const { usage, conditions } = await plane.status();
    expect(usage.quota).toBe(command.at(-1));
    expect(conditions.map(({ type }) => type)).not.toContain('StorageLow');
  });

  return () => plane;
}

export function testFullMembers(test: TestAPI, place: () => Place, name: string) {
  let plane: Plane;

  test('restarts three full members with a larger quota, and serves reads meanwhile', async () => {
    plane = await Plane.create(place(), name, { components: { etcd: { replicas: 3, quota: '12Mi' } } });
    const command = commandIn(await fillPlane(plane));
    // It must find its store anew, though no member is ready.
    const before = await plane.running();
    await plane.must('restart', 'apiserver', '--no-wait');
    const isOld = ({ program, id }) => program === 'kube-apiserver' && before.some((it) => it.id === id);
    await eventually(async () => (await plane.running()).filter(isOld), LONG).toEqual([]);
    await plane.expectIntact();

    await place().home.must(command);
    const members = (await plane.running()).filter(({ program }) => program === 'etcd');
    expect(members.filter(({ id }) => !before.some((it) => it.id === id))).toHaveLength(3);
    await expectWritable(await plane.client());
    await plane.expectIntact();
  });

  return () => plane;
}
