import { setTimeout as delay } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Supervised } from '../../../src/runtime/processes/supervised.ts';
import { scratchFolder } from '../../support/scratch.ts';

vi.mock('node:timers/promises', () => ({ setTimeout: vi.fn() }));

test('the pause before a restart doubles, up to a limit', async () => {
  const supervised = new Supervised(await scratchFolder(), {});
  const pauses: number[] = [];
  vi.mocked(delay).mockImplementation(async (milliseconds) => {
    if (supervised.health.phase === 'down') pauses.push(milliseconds);
    await new Promise(setImmediate);
  });
  supervised.keepRunning({
    command: ['/bin/sh', '-c', 'exit 1'],
    probeUrl: 'http://127.0.0.1:1/',
    digest: '',
  });
  await expect.poll(() => pauses.length, { timeout: 15_000 }).toBeGreaterThan(7);
  await supervised.stop();
  expect(pauses.slice(0, 7)).toEqual([200, 400, 800, 1600, 3200, 5000, 5000]);
});
