import { stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '../../base/errors.ts';
import { makePrivateFolder, unlessMissing } from '../../base/files.ts';
import type { Release } from '../../base/lock.ts';
import type { Kubeconfig } from '../../kube/kubeconfig-format.ts';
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
  get destination(): Kubeconfig {
    const file = this.files.find(({ exists }) => exists) ?? this.files.at(-1);
    if (!file) throw new Error('There is no kubeconfig file to write to. Set KUBECONFIG.');
    return file.config;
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
  if ((await unlessMissing(stat(path)))?.isFile() === false) return [];
  return [join(await targetOf(dirname(path)), basename(path)), await targetOf(path)];
}

/**
 * Locks in one order, so that two editors cannot block each other. A file whose folder is missing or read-only
 * is in nobody's way unless it has to be written, so that failure is returned rather than thrown.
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
      held.push(await lockKubeconfig(name, signal));
    } catch (error) {
      if (!hasCode(error, 'ENOENT', 'EACCES', 'EPERM', 'EROFS')) throw error;
      for (const path of paths.filter((_, index) => names[index]?.includes(name))) failures.set(path, error);
    }
  }
  return failures;
}

/** Reads the files under their locks, and writes those that `change` changed. It may run twice. */
export async function editFiles<T>(
  paths: string[],
  change: (list: FileList) => T,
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
        for (const file of changed) await file.save();
        return result;
      }
      const failure = failures.get(unlocked);
      if (madeFolder || !hasCode(failure, 'ENOENT')) cannot('lock', unlocked)(failure);
      await makePrivateFolder(dirname(await targetOf(unlocked))).catch(cannot('write', unlocked));
    } finally {
      await Promise.all(held.map((release) => release()));
    }
  }
}
