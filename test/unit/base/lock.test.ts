import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { lockHolder, tryLock, withLock } from '../../../src/base/lock.ts';
import { scratchFolder } from '../../support/scratch.ts';

const LOCK = new URL('../../../src/base/lock.ts', import.meta.url).href;
const argumentsFor = (code: string, ...rest: string[]) => [
  '--import=tsx',
  '--input-type=module',
  '--eval',
  `import { withLock } from '${LOCK}'; import { readFile, writeFile } from 'node:fs/promises';
   const [lock, file] = process.argv.slice(1); ${code}`,
  ...rest,
];

test(
  'lets one of many processes in at a time, though each dies holding it',
  { timeout: 100_000 },
  async () => {
    const folder = await scratchFolder();
    const [lock, counter] = [join(folder, 'lock'), join(folder, 'counter')];
    await writeFile(counter, '0');
    const code = `const count = async () => writeFile(file, String(Number(await readFile(file, 'utf8')) + 1));
    await Promise.all(Array.from({ length: 10 }, () => withLock(lock, count)));
    await withLock(lock, () => process.exit());`;
    await Promise.all(
      Array.from({ length: 5 }, () =>
        promisify(execFile)(process.execPath, argumentsFor(code, lock, counter)),
      ),
    );
    expect(await readFile(counter, 'utf8')).toBe('50');
    expect((await readdir(lock)).length).toBeLessThanOrEqual(2);
  },
);

test(
  'names its holder, and is free once that is killed',
  { timeout: 100_000 },
  async ({ onTestFinished }) => {
    const lock = await scratchFolder();
    const code = `await withLock(lock, () => new Promise(() => setInterval(console.log, 10)))`;
    const child = spawn(process.execPath, argumentsFor(code, lock));
    onTestFinished(() => void child.kill('SIGKILL'));
    await once(child.stdout, 'data');
    expect(await lockHolder(lock)).toMatchObject({ pid: child.pid });
    await expect(withLock(lock, async () => {}, AbortSignal.abort())).rejects.toThrow('aborted');
    child.kill('SIGKILL');
    await once(child, 'exit');
    expect(await tryLock(lock)).toBeDefined();
  },
);

test('is released when the work throws', async () => {
  const lock = await scratchFolder();
  await expect(withLock(lock, () => Promise.reject(new Error('boom')))).rejects.toThrow('boom');
  expect(await lockHolder(lock)).toBeUndefined();
});
