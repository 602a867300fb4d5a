import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { BackupDecoder } from '../../src/backup/format.ts';
import { watch } from '../../src/kube/watch.ts';
import type { Home } from './cli.ts';
import { CONFIG_MAP, notesIn, passwordIn, putNote, putPassword } from './plane-content.ts';

export async function contentOfBackup(path: string) {
  const decoder = new BackupDecoder(createReadStream(path));
  const header = await decoder.header();
  const keys = new Map<string, { value: Buffer; ttl: number }>();
  for await (const { key, value, ttl } of decoder.keys()) keys.set(String(key), { value, ttl });
  return { header, keys };
}

/** Rewrites keys at both ends of the store's order while a backup is taken, restores it, and expects one revision. */
export async function checkRestoreUnderWrites(home: Home, name: string) {
  const plane = await home.clientOf(name);
  const file = join(home.folder, `${name}.backup`);
  await putPassword(plane, 'before');
  const earlier = await notesIn(plane);
  const writes: { name: string; text: string; revision: number }[] = [];
  let writing = true;
  const writer = async (note: string) => {
    for (let count = 1; writing; count++) {
      const { metadata } = await putNote(plane, note, String(count));
      writes.push({ name: note, text: String(count), revision: Number(metadata.resourceVersion) });
    }
  };
  const writers = Promise.all(['a-first', 'z-last'].map(writer));
  const taken = await home
    .must(['backup', name, '--to', file, '-o', 'json'])
    .finally(() => (writing = false));
  await writers;
  const { revision } = JSON.parse(taken);
  const included = writes.filter((write) => write.revision <= revision);
  expect(included.length).toBeGreaterThan(0);
  expect(included.length).toBeLessThan(writes.length);

  await putPassword(plane, 'after');
  const { metadata } = await putNote(plane, 'later', 'gone again');
  await home.must(['restore', name, '--from', file, '--yes']);
  const restored = await home.clientOf(name);
  const expected = Object.fromEntries(included.map((write) => [write.name, write.text]));
  expect(await notesIn(restored)).toEqual({ ...earlier, ...expected });
  expect(await passwordIn(restored)).toBe('before');

  // Events have no watch cache, so their watch goes to etcd itself.
  for (const kind of [CONFIG_MAP, { apiVersion: 'v1', kind: 'Event' }]) {
    const options = {
      resourceVersion: metadata.resourceVersion,
      idleTimeoutMs: 60_000,
      signal: AbortSignal.timeout(60_000),
    };
    await expect(watch(restored, kind, options).next()).rejects.toThrow(/too old/);
  }
  return file;
}
