import { closeSync, fsyncSync, ftruncateSync, openSync, readFileSync, type Stats, writeSync } from 'node:fs';
import { devNull } from 'node:os';
import { access, chmod, constants, readlink, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { hasCode, messageOf } from '../../base/errors.ts';
import { replaceFile, unlessMissing } from '../../base/files.ts';
import { type Kubeconfig, parseKubeconfig } from '../../kube/kubeconfig-format.ts';
import { type KubeconfigSource, readKubeconfigSource } from '../../kube/kubeconfig-source.ts';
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

export function cannot(
  action: string,
  path: string,
  fix = 'Fix that, or set KUBECONFIG to another file',
): (cause: unknown) => never {
  return (cause) => {
    throw new Error(`Cannot ${action} the kubeconfig ${path}: ${messageOf(cause)}. ${fix}.`, { cause });
  };
}

const READ_ONLY_FIX = 'To keep it as it is, put a file that you can write before it in the list KUBECONFIG';

/** A new file in its place would part from its other names, or have another owner or group. */
function isReplaceable({ nlink, uid, gid }: Stats): boolean {
  return nlink === 1 && uid === process.geteuid?.() && (process.getgroups?.().includes(gid) ?? false);
}

/** From a file that is a mount of its own, a folder that is not ours to write, or a file system with no owners. */
const NOT_REPLACED = ['EBUSY', 'EXDEV', 'EROFS', 'EACCES', 'EPERM', 'ENOTSUP', 'EINVAL'];

/**
 * Writes into the file itself, as kubectl does, but never empties it. It first grows by blank lines, so a full disk
 * shows while the old text is whole, and then one write covers all of that. It does not yield, so no handler can exit between.
 */
function overwrite(path: string, text: string): void {
  const [file, content] = [openSync(path, 'r+'), Buffer.from(text)];
  const put = (bytes: Buffer, at: number): void => {
    for (let done = 0; done < bytes.length;) done += writeSync(file, bytes, done, undefined, at + done);
  };
  try {
    const old = readFileSync(file);
    const padded = Buffer.alloc(Math.max(old.length, content.length), '\n');
    try {
      put(padded.subarray(old.length), old.length);
      fsyncSync(file);
      content.copy(padded);
      put(padded, 0);
      fsyncSync(file);
    } catch (error) {
      ftruncateSync(file, old.length);
      put(old, 0);
      throw error;
    }
    ftruncateSync(file, content.length);
  } finally {
    closeSync(file);
  }
}

/** One kubeconfig file. Change `config`, then `save()`. */
export class KubeconfigFile {
  readonly config: Kubeconfig;
  private readonly original: Kubeconfig;

  private constructor(
    readonly path: string,
    private readonly source: KubeconfigSource,
  ) {
    this.original = parseKubeconfig(source.text, path);
    this.config = structuredClone(this.original);
  }

  static async load(path: string): Promise<KubeconfigFile> {
    return new KubeconfigFile(path, await readKubeconfigSource(path).catch(cannot('read', path)));
  }

  get exists(): boolean {
    return this.source.stats !== undefined;
  }

  get changed(): boolean {
    return !isDeepStrictEqual(this.original, this.config);
  }

  /** Replacing a file needs no permission on it, so a read-only one or a pipe has to be spared here. */
  async assertWritable(): Promise<void> {
    const { path, source } = this;
    if (path === devNull) return;
    const refuse = cannot('write', path, this.exists ? READ_ONLY_FIX : undefined);
    if (source.isStream) refuse('it is not a regular file');
    await access(this.exists ? path : dirname(await targetOf(path)), constants.W_OK).catch(refuse);
  }

  async save(warn: (text: string) => void): Promise<void> {
    const {
      path,
      source: { stats, text: before },
    } = this;
    if (path === devNull) return warn(`the kubeconfig is ${devNull}, so no context was saved.`);
    const text = rewrite(before, this.original, { apiVersion: 'v1', kind: 'Config', ...this.config });
    const gainsKey = this.config.users.some(
      (user) => !this.original.users.some((old) => isDeepStrictEqual(old, user)),
    );
    const mode = (stats?.mode ?? 0o600) & (gainsKey ? 0o700 : 0o777);
    const write = async (): Promise<void> => {
      try {
        if (!stats || isReplaceable(stats)) return await replaceFile(await targetOf(path), text, mode);
      } catch (error) {
        if (!stats || !hasCode(error, ...NOT_REPLACED)) throw error;
      }
      if (mode !== (stats.mode & 0o777)) {
        // Only its owner may. A group that shares another's file is meant to read it.
        await chmod(path, mode).catch(() => {
          if (stats.mode & constants.S_IROTH)
            warn(`${path} gets a key, and every user can read it. Have its owner run: chmod o-r ${path}`);
        });
      }
      overwrite(path, text);
    };
    await write().catch(cannot('write', path));
  }
}
