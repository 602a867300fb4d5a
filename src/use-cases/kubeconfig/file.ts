import type { Stats } from 'node:fs';
import { access, constants, readFile, readlink, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { hasCode, messageOf } from '../../base/errors.ts';
import { replaceFile, unlessMissing } from '../../base/files.ts';
import { type Kubeconfig, parseKubeconfig } from '../../kube/kubeconfig-format.ts';
import { rewrite } from './rewrite.ts';

/** Where a path leads, even through a link to a file that is not there yet. */
export async function targetOf(path: string): Promise<string> {
  const real = await unlessMissing(realpath(path));
  if (real !== undefined) return real;
  const folder = await targetOf(dirname(path));
  const link = await readlink(path).catch((error: unknown) => {
    // EINVAL: someone has just made the file.
    if (hasCode(error, 'ENOENT', 'EINVAL')) return undefined;
    throw error;
  });
  return link === undefined ? join(folder, basename(path)) : targetOf(resolve(folder, link));
}

export function cannot(action: string, path: string): (cause: unknown) => never {
  return (cause) => {
    throw new Error(
      `Cannot ${action} the kubeconfig ${path}: ${messageOf(cause)}. Fix that, or set KUBECONFIG to another file.`,
      { cause },
    );
  };
}

/** One kubeconfig file. Change `config`, then `save()`. */
export class KubeconfigFile {
  readonly config: Kubeconfig;
  private readonly original: Kubeconfig;

  private constructor(
    readonly path: string,
    private readonly text: string,
    private readonly stats: Stats | undefined,
  ) {
    this.original = parseKubeconfig(text, path);
    this.config = structuredClone(this.original);
  }

  static async load(path: string): Promise<KubeconfigFile> {
    const reading = unlessMissing(Promise.all([readFile(path), stat(path)]));
    const [bytes, stats] = (await reading.catch(cannot('read', path))) ?? [];
    return new KubeconfigFile(path, bytes ? legacyHookDecode(bytes, 'utf-8') : '', stats);
  }

  get exists(): boolean {
    return this.stats !== undefined;
  }

  get changed(): boolean {
    return !isDeepStrictEqual(this.original, this.config);
  }

  /** Replacing a file needs no permission on it, so a read-only one or a device has to be spared here. */
  async assertWritable(): Promise<void> {
    if (!this.stats) return;
    if (!this.stats.isFile()) cannot('write', this.path)('it is not a regular file');
    await access(this.path, constants.W_OK).catch(cannot('write', this.path));
  }

  async save(): Promise<void> {
    const text = rewrite(this.text, this.original, { apiVersion: 'v1', kind: 'Config', ...this.config });
    const gainsKey = this.config.users.some(
      (user) => !this.original.users.some((old) => isDeepStrictEqual(old, user)),
    );
    const mode = (this.stats?.mode ?? 0o600) & (gainsKey ? 0o700 : 0o777);
    await replaceFile(await targetOf(this.path), text, mode).catch(cannot('write', this.path));
  }
}
