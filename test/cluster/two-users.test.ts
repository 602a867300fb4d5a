import { randomInt } from 'node:crypto';
import { chmod, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Ports } from '../../src/runtime/processes/ports.ts';
import { scratchFolder } from '../support/scratch.ts';

// It needs no pods, but root, which only these tests have.

vi.mock(import('node:crypto'), async (original) => {
  const crypto = await original();
  return { ...crypto, randomInt: vi.fn(crypto.randomInt) as never };
});

const NOBODY = 65_534;

test("a port that another user's deleted home still claims is passed over", async () => {
  const folder = await scratchFolder();
  await chmod(folder, 0o777);
  const { api: claimed } = await new Ports(join(folder, 'theirs/ports.json')).reserve(['api']);
  await rm(join(folder, 'theirs'), { recursive: true });
  vi.mocked(randomInt).mockReturnValueOnce(claimed as never);

  const ours = new Ports(join(folder, 'ours/ports.json'));
  process.seteuid(NOBODY);
  onTestFinished(() => process.seteuid(0));
  expect((await ours.reserve(['api'])).api).not.toBe(claimed);
  await ours.release();
});
