import { execFile } from 'node:child_process';
import { NotOnOfferError } from './errors.ts';
import { versionIn } from './versions.ts';

const MAX_OUTPUT_BYTES = 64 * 2 ** 20;
const PROBE_TIMEOUT_MS = 60_000;

interface RunOptions {
  env: NodeJS.ProcessEnv;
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
export function run(path: string, args: string[], { env, timeoutMs, signal }: RunOptions): Promise<Outcome> {
  const options = { env, signal, timeout: timeoutMs, maxBuffer: MAX_OUTPUT_BYTES };
  return new Promise((resolve, reject) => {
    const child = execFile(path, args, { ...options, killSignal: 'SIGKILL' }, (error, stdout, stderr) => {
      if (!error) resolve({ stdout, stderr });
      else if (signal?.aborted) reject(signal.reason);
      else if (error.killed) reject(new Error(`${path} did not finish within ${timeoutMs / 1000} s`));
      else if (error.signal === 'SIGKILL') reject(new Error(`${path} was killed`));
      else resolve({ stdout, stderr, failure: `failed with ${error.signal ?? error.code}` });
    });
    child.stdin?.end();
  });
}

export function lastLine(text: string): string {
  return (text.trim().split('\n').at(-1) ?? '').trim().slice(0, 300);
}

/** Starts a program to ask for its version, which also shows that it runs on this machine. */
export async function askVersion(
  path: string,
  versionArgs: string[],
  options: Omit<RunOptions, 'timeoutMs'>,
): Promise<string> {
  // etcd reads ETCD_VERSION and the like as flags, and refuses to start on a value that is not one.
  const env = { PATH: options.env.PATH, LD_LIBRARY_PATH: options.env.LD_LIBRARY_PATH };
  const { stdout, stderr, failure } = await run(path, versionArgs, {
    ...options,
    env,
    timeoutMs: PROBE_TIMEOUT_MS,
  });
  const version = failure ? undefined : (versionIn(stdout) ?? versionIn(stderr));
  if (version) return version;
  const command = [path.split('/').at(-1), ...versionArgs].join(' ');
  const said = lastLine(stderr || stdout);
  throw new NotOnOfferError(`\`${command}\` ${failure ?? 'printed no version'}${said && `: ${said}`}`);
}
