import { execFile } from 'node:child_process';
import { hasCode, messageOf } from '../base/errors.ts';

const MAX_OUTPUT_BYTES = 64 * 2 ** 20;

interface RunOptions {
  env: NodeJS.ProcessEnv;
  cwd?: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface Outcome {
  stdout: string;
  stderr: string;
  /** How it failed, if it did. */
  failure?: string;
}

/** Runs a program to its end. Rejects only when it was cut short, which says nothing of the program. */
export function run(path: string, args: string[], { timeoutMs, ...given }: RunOptions): Promise<Outcome> {
  const options = { ...given, timeout: timeoutMs, maxBuffer: MAX_OUTPUT_BYTES };
  return new Promise((resolve, reject) => {
    try {
      const child = execFile(path, args, { ...options, killSignal: 'SIGKILL' }, (error, stdout, stderr) => {
        if (!error) resolve({ stdout, stderr });
        else if (given.signal?.aborted) reject(given.signal.reason);
        else if (error.killed) reject(new Error(`${path} did not finish within ${timeoutMs / 1000} s`));
        else if (error.signal === 'SIGKILL') reject(new Error(`${path} was killed`));
        else if (hasCode(error, 'EAGAIN', 'EMFILE', 'ENFILE')) reject(error);
        else resolve({ stdout, stderr, failure: `failed with ${error.signal ?? error.code}` });
      });
      child.stdin?.end();
    } catch (error) {
      if (hasCode(error, 'ENOMEM')) return reject(error);
      // Node throws for the rarer refusals, such as that of another processor's program on macOS.
      resolve({ stdout: '', stderr: '', failure: `failed with ${messageOf(error)}` });
    }
  });
}

export function lastLine(text: string): string {
  return (text.trim().split('\n').at(-1) ?? '').trim().slice(0, 300);
}
