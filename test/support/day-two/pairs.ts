import { expect } from 'vitest';
import { messageOf } from '../../../src/base/errors.ts';
import { secretRef } from '../../../src/kube/secrets.ts';
import { contentOfBackup } from '../backups.ts';
import type { Outcome } from '../cli.ts';
import { eventually } from '../eventually.ts';
import { backedUp, become, expectState, PATIENT } from './last-resort.ts';
import { LONG, type Place, Plane } from './place.ts';

// Two operations at once. Whatever their order comes to, each command must say what happened, and the plane must work.

interface Operation {
  /** `saved` is a backup of the plane. */
  run(plane: Plane, saved: string): Promise<Outcome>;
  /** It takes the plane's lock under its own name. */
  locks?: boolean;
  /** What holds in the end, if it has said that it worked. */
  check(status: any, outcome: Outcome, other: string): unknown;
}

async function changeMembers(plane: Plane): Promise<Outcome> {
  const spec = { components: { etcd: { replicas: 3 } } };
  return plane.place.host.patch(plane.ref, { spec }).then(
    () => ({ code: 0, stdout: '', stderr: '' }),
    (error) => ({ code: 1, stdout: '', stderr: messageOf(error) }),
  );
}

export const OPERATIONS = {
  backup: {
    run: (plane) => plane.run('backup', '-o', 'json', ...PATIENT),
    locks: true,
    async check(_, { stdout }, other) {
      const { keys } = await contentOfBackup(JSON.parse(stdout).location);
      expect(String(keys.get('configmaps/default/state').value)).toMatch(
        other === 'restore' ? /live|saved/ : /live/,
      );
      expect([...keys.keys()]).toContain('secrets/default/keepsake');
    },
  },
  restore: {
    run: (plane, saved) => plane.run('restore', '--from', saved, '--yes', ...PATIENT),
    locks: true,
    check: ({ restore }) =>
      expect(restore).toMatchObject({ phase: 'Done', replaced: { time: expect.any(String) } }),
  },
  upgrade: {
    run: (plane) => plane.run('upgrade', '--version', '1.34', ...PATIENT),
    locks: true,
    check: ({ versions }, _, other) =>
      expect(versions.kubernetes).toMatch(other === 'restore' ? /^1\.3[34]\./ : /^1\.34\./),
  },
  'CA rotation': {
    run: (plane) => plane.run('rotate', '--ca', ...PATIENT),
    locks: true,
    check: ({ rotation }) => expect([rotation.caGeneration > 0, rotation.stage]).toEqual([true, undefined]),
  },
  'certificate renewal': {
    run: (plane) => plane.run('rotate', ...PATIENT),
    check: ({ rotation }) => expect(rotation.generation).toBeGreaterThan(0),
  },
  'member change': {
    run: changeMembers,
    locks: true,
    check: ({ record }, _, other) => other === 'move' || expect(record.facts['etcd.members']).toBe('3'),
  },
  sleep: {
    run: (plane) => plane.run('sleep', ...PATIENT),
    locks: true,
    check: (_, { stdout }) => expect(stdout).toContain('is asleep'),
  },
  restart: {
    run: (plane) => plane.run('restart', ...PATIENT),
    check: ({ record }) => expect(record.facts['kube-apiserver.restartedAt']).toBeDefined(),
  },
  move: {
    run: (plane) => plane.run('move', '--to', 'datastore/default', ...PATIENT),
    locks: true,
    check: ({ record }) => expect(record.facts['store.name']).toBe('default'),
  },
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;

/** The only ways in which one may fail because of the other. */
function excuse(name: OperationName, other: OperationName): RegExp {
  if (other === 'sleep' && !['backup', 'restore'].includes(name))
    return /(is asleep|was put to sleep before).*: planeyard wake \S+\n$/;
  if (name === 'upgrade' && other === 'restore') return /since a restore has set the version back/;
  if (name === 'member change' && other === 'move') return /components\.etcd/;
  return /^it must work$/;
}

/** The second begins once the first is under way. */
export async function runPair(place: Place, first: OperationName, second: OperationName) {
  const names = [first, second];
  const name = names.join('--').toLowerCase().replaceAll(' ', '-');
  const plane = await Plane.create(place, name, { version: names.includes('upgrade') ? '1.33' : undefined });
  const saved = await backedUp(plane);
  const read = () => place.host.get<any>(plane.ref);
  const { generation } = (await read()).metadata;

  const [one, two]: Operation[] = names.map((it) => OPERATIONS[it]);
  let hasEnded = false;
  const running = one.run(plane, saved).finally(() => (hasEnded = true));
  const isUnderWay = async () => {
    const { metadata, status } = await read();
    if (metadata.generation === generation) return hasEnded;
    const hasSettled =
      status.observedGeneration === metadata.generation && status.conditions[0].status === 'True';
    return !one.locks || status.record.facts.operation === first || (hasEnded && hasSettled);
  };
  await eventually(isUnderWay, { ...LONG, interval: 10 }).toBe(true);
  const outcomes = await Promise.all([running, two.run(plane, saved)]);
  for (const [index, { code, stderr }] of outcomes.entries())
    if (code !== 0) expect(stderr, names[index]).toMatch(excuse(names[index], names[1 - index]));

  if (names.includes('sleep')) {
    await plane.until('Ready', { reason: 'Asleep' });
    await eventually(() => plane.running(), LONG).toEqual([]);
    await plane.must('wake', ...PATIENT);
  }
  const isAtRest = async () => {
    await plane.until('Ready', { status: 'True' });
    return (await plane.status()).record.facts.operation ?? 'at rest';
  };
  await eventually(isAtRest, LONG).toBe('at rest');
  await plane.must('ctx');
  const status = await plane.status();
  for (const [index, outcome] of outcomes.entries())
    if (outcome.code === 0) await [one, two][index].check(status, outcome, names[1 - index]);
  await expectState(plane, names.includes('restore') ? 'saved' : 'live');
  expect(await (await plane.client()).get(secretRef('default', 'keepsake'))).toMatchObject({
    data: { a: 'Yg==' },
  });
  await become(plane, 'writable');
  await plane.must('delete', ...PATIENT);
}
