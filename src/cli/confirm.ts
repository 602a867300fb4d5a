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

/** For a command with `--yes`. Throws `refusal` unless the user agrees. */
export async function requireConsent(session: Session, question: string, refusal: string): Promise<void> {
  if (!process.stdin.isTTY) throw new Error(`${question} There is no terminal to ask on, so add --yes.`);
  if (!(await confirms(session, question))) throw new Error(refusal);
}
