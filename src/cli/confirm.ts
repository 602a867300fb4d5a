import { createInterface } from 'node:readline';
import type { Session } from './session.ts';

/** Undefined if the input ends with no answer. */
export async function confirms({ signal }: Session, question: string): Promise<boolean | undefined> {
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin, signal });
  try {
    for await (const line of lines) return /^y(es)?$/i.test(line.trim());
  } finally {
    lines.close();
    if (!process.stdin.isTTY) process.stderr.write('\n');
  }
  return undefined;
}
