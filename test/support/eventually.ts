import { type Assertion, expect, vi } from 'vitest';

/** Like `expect.poll`, which loses track of its test when several run at once. */
export function eventually(look: () => unknown, patience = { timeout: 100_000, interval: 100 }) {
  const matcher =
    (name: string | symbol) =>
    (...expected: unknown[]) =>
      vi.waitFor(async () => expect(await look())[name](...expected), patience);
  return new Proxy({}, { get: (_, name) => matcher(name) }) as Record<
    keyof Assertion,
    (...expected: unknown[]) => Promise<void>
  >;
}
