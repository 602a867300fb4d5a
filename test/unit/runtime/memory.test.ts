import { expect, test } from 'vitest';
import { MemoryGate } from '../../../src/runtime/processes/memory.ts';

const GIB = 2 ** 30;
const fresh = () => ({ digest: undefined, health: { phase: 'starting', failures: 0 } });

test('a process waits while those that are starting will take what is free', () => {
  const gate = new MemoryGate(() => ({ total: 64 * GIB, available: 2 * GIB }));
  const [first, second] = [fresh(), fresh()];
  gate.admit(first, GIB);
  expect(() => gate.admit(second, GIB)).toThrow('it needs 1024 MiB, and this machine has 768 MiB to spare');
  first.health.phase = 'ready';
  expect(() => gate.admit(second, GIB)).not.toThrow();
});

test("a container's limit counts all that run, until one is removed", () => {
  const gate = new MemoryGate(() => ({ total: 2 * GIB, available: 64 * GIB }));
  const adopted = { digest: 'running', health: { phase: 'ready', failures: 0 } };
  gate.admit(adopted, 3 * GIB);
  expect(() => gate.admit(fresh(), GIB)).toThrow('has 0 MiB to spare');
  gate.release(adopted);
  expect(() => gate.admit(fresh(), GIB)).not.toThrow();
});
