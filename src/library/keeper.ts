import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

// Its input closes when we close it, and also when we are killed. The deletion goes on though nobody reads its output.
const SCRIPT =
  'folder=$1; shift; [ "$(cat)" != armed ] || "$@" >/dev/null; code=$?; rm -rf "$folder"; exit $code';

/** A shell in a session of its own, which removes a folder once it is released or we have died. */
export class Keeper {
  private released?: Promise<void>;

  private constructor(
    /** From now on it runs its command too. */
    readonly arm: () => void,
    private readonly finish: (isDone: boolean) => Promise<void>,
  ) {}

  static makeFolder(): Promise<string> {
    return mkdtemp(join(tmpdir(), 'planeyard-plane-'));
  }

  static async start(folder: string, command: string[], env: NodeJS.ProcessEnv): Promise<Keeper> {
    const child = spawn('/bin/sh', ['-c', SCRIPT, 'planeyard-keeper', folder, ...command], {
      env,
      detached: true,
      stdio: ['pipe', 'ignore', 'pipe'],
    });
    await once(child, 'spawn');
    const ending = Promise.all([text(child.stderr), once(child, 'exit')]);
    const handles = [child, child.stdin as Socket, child.stderr as Socket];
    // A suite that forgets its plane still ends.
    for (const handle of handles) handle.unref();
    const arm = (): void => void child.stdin.write('armed');
    return new Keeper(arm, async (isDone) => {
      for (const handle of handles) handle.ref();
      child.stdin.end(isDone ? ', and done' : '');
      const [errors, [code]] = await ending;
      if (code !== 0) throw new Error(`The plane was not deleted: ${errors.trim()}`);
    });
  }

  /** `inPlace` does the command's work without a process to start. If that fails, the command runs. */
  release(inPlace?: () => Promise<void>): Promise<void> {
    const trying = async (): Promise<boolean> =>
      inPlace?.().then(
        () => true,
        () => false,
      ) ?? false;
    return (this.released ??= trying().then(this.finish));
  }
}
