import { randomBytes } from 'node:crypto';
import { rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DATA_STORE } from '../../../src/apis/data-store/names.ts';
import { messageOf } from '../../../src/base/errors.ts';
import { isRunning } from '../../../src/base/process-identity.ts';
import { currentCondition } from '../../../src/engine/managed.ts';
import { secretRef } from '../../../src/kube/secrets.ts';
import { filesUnder } from '../../support/files.ts';
import { CONFIG_MAP } from '../../support/plane-content.ts';
import { procFile, type Running } from '../site.ts';
import { ensure, persist, Violation } from '../waiting.ts';
import { notesAfterBoth } from './model.ts';
import { type Player, QUOTA } from './player.ts';
import type { Step } from './steps.ts';

type Harm<Kind> = (player: Player, step: Extract<Step, { kind: Kind }>) => Promise<void>;

const FILLER = { namespace: 'kube-public', labelSelector: 'filler' };
const FILLER_BYTES = 256 * 1024;

function fill(player: Player, nextName: () => string): Promise<void> {
  return player.inside(async (client) => {
    for (;;) {
      const metadata = { namespace: FILLER.namespace, name: nextName(), labels: { filler: '' } };
      const data = { text: randomBytes(FILLER_BYTES / 2).toString('hex') };
      const refusal = await client.apply({ ...CONFIG_MAP, metadata, data }).then(() => '', messageOf);
      if (refusal) return ensure(refusal.includes('database space exceeded'), refusal);
    }
  });
}

const fullStore: Harm<'full-store'> = async (player, { target }) => {
  const { site, subject } = player;
  await player.wake();
  const isShared = await player.isShared();
  const owner = isShared ? { ...DATA_STORE, name: subject.name } : subject.ref;
  // An etcd that a move has made has the default quota.
  if ((await player.plane()).status.usage?.quota === '2Gi')
    await player.must(['resize', subject.name, '--quota', QUOTA]);
  player.wasFull = true;
  await persist('way-back', async () => {
    await fill(player, () => (target === 'history' ? 'rewritten' : `f${randomBytes(6).toString('hex')}`));
    if (target === 'history') return;
    // From etcd 3.5 a full DataStore passes its probe, and would be found only by the next resync.
    const stored = await site.host.patch(owner, { metadata: { annotations: { poked: String(Date.now()) } } });
    // Or a rescue has won room, and it is filled again.
    ensure(currentCondition(stored, 'Stalled')?.reason === 'Full', 'it does not say that it is full');
  });
  // The manual has a shared store's quota raised first.
  if (target === 'data, restored' && !isShared) {
    await player.operate('restore');
    player.model.replaced = undefined;
    return;
  }
  await player.findWayBack();
  await persist('recovery', () =>
    player.inside(async (client) => {
      for (const { metadata } of await client.list(CONFIG_MAP, FILLER))
        await client.delete({ ...CONFIG_MAP, ...metadata });
    }),
  );
  await player.check();
};

const lostStatus: Harm<'lost-status'> = async (player, { target, operation, afterMs }) => {
  const { site, subject } = player;
  const lose = (): Promise<unknown> =>
    persist('recovery', () =>
      target === 'status'
        ? site.host.patch(subject.ref, { status: null }, { subresource: 'status' })
        : site.host.delete(secretRef(subject.namespace, 'planeyard-state')),
    );
  await player.operate(operation, async (command) => {
    if (afterMs === undefined) return lose().then(command);
    const { generation } = (await player.plane()).metadata;
    let hasEnded = false;
    const strike = async (): Promise<void> => {
      while (!hasEnded && (await player.plane()).metadata.generation === generation) await delay(20);
      await delay(afterMs);
      await lose();
    };
    await Promise.all([command().finally(() => (hasEnded = true)), strike()]);
  });
};

async function kill(victims: Running[]): Promise<void> {
  for (const victim of victims) if (isRunning(victim)) process.kill(victim.pid, 'SIGKILL');
  await persist('recovery', async () => ensure(!victims.some(isRunning), 'a process outlives SIGKILL'));
}

/** The volume, or the database in it, of the etcd that has the plane's data. */
async function harmStore(player: Player, target: 'volume' | 'database'): Promise<void> {
  const { site, subject } = player;
  const etcd = await persist('leak', async () => {
    const [only, ...others] = (await site.running()).filter(({ name }) => name === 'etcd');
    ensure(only && others.length === 0, 'not exactly one etcd runs');
    return only;
  });
  const folder = /--data-dir=([^\0]+)/.exec(procFile(etcd.pid, 'cmdline'))?.[1];
  ensure(folder, 'etcd names no data folder');
  // Stopped, it cannot write the pages again.
  process.kill(etcd.pid, 'SIGSTOP');
  if (target === 'database') await truncate(`/proc/${etcd.pid}/root${folder}/member/snap/db`, 100_000);
  else await site.loseVolume((await player.isShared()) ? subject.storeNamespace : subject.namespace, folder);
  await kill([etcd]);
}

/** What the process runtime keeps beside the data. The daemon dies too, or it would know all that from memory. */
async function harmRunFiles(player: Player, target: 'records' | 'key copies' | 'ports'): Promise<void> {
  const { site } = player;
  const files = await filesUnder(join(site.home.path, 'planes', (await player.plane()).status.id));
  const running = await site.running();
  const isPowerCut = target === 'key copies';
  await kill(running.filter(({ name }) => name === 'operator' || (isPowerCut && !name.startsWith('host-'))));
  const pattern = {
    records: /\/process\.json$/,
    'key copies': /\/run\/.+\/files\//,
    ports: /\/ports\.json$/,
  }[target];
  const victims = files.filter((file) => pattern.test(file));
  ensure(victims.length > 0, `the plane has no ${target}`);
  for (const file of victims) await (target === 'ports' ? rm(file) : truncate(file));
  await player.must(['up']);
}

const lostFiles: Harm<'lost-files'> = async (player, { target }) => {
  await player.wake();
  const isLost = target === 'volume' || target === 'database';
  await (isLost ? harmStore(player, target) : harmRunFiles(player, target));
  await player.findWayBack(isLost);
  await player.check();
};

const twoAtOnce: Harm<'two-at-once'> = async (player, { operation, other, afterMs }) => {
  await player.wake();
  const both = [operation, other];
  const commands = [await player.prepare(operation), await player.prepare(other)];
  const outcomes = await Promise.all(
    commands.map((words, place) => delay(place * afterMs).then(() => player.run(words))),
  );
  const sleeps = both.includes('sleep');
  for (const [place, { code, stderr }] of outcomes.entries()) {
    const isExcused =
      sleeps &&
      !['backup', 'restore', 'sleep'].includes(both[place] ?? '') &&
      /: planeyard wake \S+\n$/.test(stderr);
    if (code !== 0 && !isExcused)
      throw new Violation('command', `${both[place]} failed: ${stderr.trim().split('\n').at(-1)}`);
  }
  const allowed = notesAfterBoth(player.model, operation, other);
  if (sleeps) await player.findWayBack();
  await player.check(allowed);
  // Which data these now stand for depends on the order.
  if (both.includes('restore')) player.model.replaced = undefined;
  if (both.includes('backup')) await player.operate('backup');
};

export function takeStep(player: Player, step: Step): Promise<void> {
  switch (step.kind) {
    case 'operation':
      return player.operate(step.operation);
    case 'full-store':
      return fullStore(player, step);
    case 'lost-status':
      return lostStatus(player, step);
    case 'lost-files':
      return lostFiles(player, step);
    case 'two-at-once':
      return twoAtOnce(player, step);
  }
}
