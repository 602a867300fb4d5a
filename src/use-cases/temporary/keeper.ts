import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';

// Its input closes when we close it, and also when we are killed. The deletion goes on though nobody reads its output.
const SCRIPT = `folder=$1; shift; armed= child=
while read -r name value; do case $name in armed) armed=$value ;; child) child=$value ;; esac; done
[ -z "$child" ] || kill -s TERM -- "$child" 2>/dev/null
[ -z "$armed" ] || "$@" >/dev/null; code=$?; rm -rf "$folder"; exit $code`;

/** A shell in a session of its own, which removes a folder once it is released or we have died. */
export class Keeper {
  private released?: Promise<void>;

  private constructor(
    private readonly tell: (line: string) => void,
    private readonly finish: () => Promise<void>,
  ) {}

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
    // One that was killed is told of by its exit.
    child.stdin.on('error', () => {});
    return new Keeper(
      (line) => child.stdin.write(`${line}\n`),
      async () => {
        for (const handle of handles) handle.ref();
        child.stdin.end();
        const [errors, [code]] = await ending;
        if (code !== 0) throw new Error(`The plane was not deleted: ${errors.trim()}`);
      },
    );
  }

  /** From now on it runs its command too. */
  arm(): void {
    this.tell('armed yes');
  }

  /** A process to end first, or with a negative id a process group. Call it again with none once that has ended. */
  watchOver(pid?: number): void {
    this.tell(`child ${pid ?? ''}`);
  }

  /** `inPlace` does the command's work without a process to start. If that fails, the command runs. */
  release(inPlace?: () => Promise<void>): Promise<void> {
    const disarm = (): void => this.tell('armed');
    return (this.released ??= Promise.resolve(inPlace?.().then(disarm, () => {})).then(this.finish));
  }
}
