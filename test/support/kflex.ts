import { execFile } from 'node:child_process';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { bundlePath, type Home, type Outcome, type RunOptions, succeeded } from './cli.ts';

export interface Kflex {
  run(args: string[], options?: RunOptions): Promise<Outcome>;
  must(args: string[], options?: RunOptions): Promise<string>;
}

export function runnerOf(home: Home, program: string, leading: string[] = [], env = {}): Kflex {
  const run: Kflex['run'] = (args, options = {}) =>
    new Promise((resolve) => {
      const settings = { env: { ...home.env, ...env, ...options.env }, cwd: home.folder };
      const child = execFile(program, [...leading, ...args], settings, (_, stdout, stderr) =>
        resolve({ code: child.exitCode, stdout, stderr }),
      );
      child.stdin?.on('error', () => {}).end(options.input);
    });
  return { run, must: async (args, options) => succeeded(await run(args, options)) };
}

/** Our CLI, through the link that a user makes. */
export async function linkAsKflex(home: Home): Promise<Kflex> {
  const link = join(home.folder, 'kflex');
  await symlink(await bundlePath(), link);
  return runnerOf(home, link);
}
