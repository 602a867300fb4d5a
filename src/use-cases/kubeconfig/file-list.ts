import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { digestOf } from '../../base/digest.ts';
import { hasCode } from '../../base/errors.ts';
import { makePrivateFolder } from '../../base/files.ts';
import type { Release } from '../../base/lock.ts';
import type { Kubeconfig } from '../../kube/kubeconfig-format.ts';
import { readKubeconfigSource } from '../../kube/kubeconfig-source.ts';
import { cannot, KubeconfigFile, targetOf } from './file.ts';
import { lockKubeconfig } from './lock.ts';

export type Section = 'contexts' | 'clusters' | 'users';
export type Entry<S extends Section> = Kubeconfig[S][number];

/** The files of a KUBECONFIG list, seen as kubectl sees them: the first to define a thing wins. */
export class FileList {
  private constructor(readonly files: KubeconfigFile[]) {}

  static async load(paths: string[]): Promise<FileList> {
    const targets = await Promise.all(paths.map((path) => targetOf(path).catch(cannot('read', path))));
    const distinct = paths.filter((_, index) => targets.indexOf(targets[index] ?? '') === index);
    return new FileList(await Promise.all(distinct.map((path) => KubeconfigFile.load(path))));
  }

  get configs(): Kubeconfig[] {
    return this.files.map(({ config }) => config);
  }

  /** Where kubectl puts new entries and the current context: the first file that exists, else the last. */
  private get destinationFile(): KubeconfigFile {
    const file = this.files.find(({ exists }) => exists) ?? this.files.at(-1);
    if (!file) throw new Error('There is no kubeconfig file to write to. Set KUBECONFIG.');
    return file;
  }

  get destination(): Kubeconfig {
    return this.destinationFile.config;
  }

  /** A missing file is made when there is something to write, with its folder. */
  async assertTakesEntries(): Promise<void> {
    if (this.destinationFile.exists) await this.destinationFile.assertWritable();
  }

  get currentContext(): string | undefined {
    return this.configs.map((config) => config['current-context']).find(Boolean);
  }

  /** Every entry, those that an earlier one of the same name hides among them. */
  all<S extends Section>(section: S): Entry<S>[] {
    return this.configs.flatMap((config): Entry<S>[] => config[section]);
  }

  find<S extends Section>(section: S, name: string | undefined): Entry<S> | undefined {
    return this.all(section).find((entry) => entry.name === name);
  }

  pathOf(section: Section, name: string): string | undefined {
    return this.files.find(({ config }) => config[section].some((entry) => entry.name === name))?.path;
  }
}

/** The names to lock for a file: the one that kubectl knows it by, and its own if that is a link. */
async function namesOf(path: string): Promise<string[]> {
  if ((await readKubeconfigSource(path)).isStream) return [];
  return [join(await targetOf(dirname(path)), basename(path)), await targetOf(path)];
}

const CLOSED = ['EACCES', 'EPERM', 'EROFS'];

/** In a folder that takes no new file, kubectl cannot lock. Our own commands then keep out of each other's way elsewhere. */
async function lockAnywhere(name: string, signal?: AbortSignal): Promise<Release | undefined> {
  const elsewhere = join(
    tmpdir(),
    `planeyard-kubeconfig-${digestOf([process.geteuid?.(), name]).slice(0, 16)}`,
  );
  try {
    return await lockKubeconfig(name, signal);
  } catch (error) {
    if (!hasCode(error, ...CLOSED)) throw error;
  }
  return lockKubeconfig(elsewhere, signal).catch((error: unknown) => {
    if (!hasCode(error, 'ENOENT', ...CLOSED)) throw error;
    return undefined;
  });
}

/**
 * Locks in one order, so that two editors cannot block each other. A file whose folder is missing is in nobody's
 * way unless it has to be written, so that failure is returned rather than thrown.
 */
async function lockAll(
  paths: string[],
  held: Release[],
  signal?: AbortSignal,
): Promise<Map<string, unknown>> {
  const names = await Promise.all(paths.map((path) => namesOf(path).catch(cannot('read', path))));
  const failures = new Map<string, unknown>();
  for (const name of [...new Set(names.flat())].sort()) {
    try {
      const release = await lockAnywhere(name, signal);
      if (release) held.push(release);
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
      for (const path of paths.filter((_, index) => names[index]?.includes(name))) failures.set(path, error);
    }
  }
  return failures;
}

/** Reads the files under their locks, and writes those that `change` changed. It may run twice. */
export async function editFiles<T>(
  paths: string[],
  change: (list: FileList) => T,
  warn: (text: string) => void,
  signal?: AbortSignal,
): Promise<T> {
  for (let madeFolder = false; ; madeFolder = true) {
    const held: Release[] = [];
    try {
      const failures = await lockAll(paths, held, signal);
      const list = await FileList.load(paths);
      const result = change(list);
      const changed = list.files.filter((file) => file.changed);
      const unlocked = changed.find(({ path }) => failures.has(path))?.path;
      if (unlocked === undefined) {
        for (const file of changed) await file.assertWritable();
        for (const file of changed) await file.save(warn);
        return result;
      }
      if (madeFolder) cannot('lock', unlocked)(failures.get(unlocked));
      await makePrivateFolder(dirname(await targetOf(unlocked))).catch(cannot('write', unlocked));
    } finally {
      await Promise.all(held.map((release) => release()));
    }
  }
}
