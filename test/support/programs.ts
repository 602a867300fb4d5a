import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { readSettings } from '../../src/base/settings.ts';

export type ProgramName = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kubectl';

/** Absolute path of a real program that the `local` project's global set-up has installed. */
export function programPath(name: ProgramName): string {
  return join(process.env.PLANEYARD_TEST_PROGRAMS ?? '', name);
}

/** False where no source could supply the programs; tests that need them skip, and the set-up says why. */
export const havePrograms = Boolean(process.env.PLANEYARD_TEST_PROGRAMS);

/** For PLANEYARD_CACHE: the cache that the global set-up has filled. It outlives the run. */
export const testCache = readSettings(process.env).cache;

/** For PLANEYARD_REGISTRY: a loopback port where nothing listens, so that no public registry is asked. */
export const CLOSED_REGISTRY = '127.0.0.1:1';

// Tests, benches and the fault suite all load this file, and hand their environment on. So none asks GitHub for etcd.
process.env.PLANEYARD_ETCD_RELEASES = `http://${CLOSED_REGISTRY}`;
delete process.env.PLANEYARD_PROGRAM_SOURCES;

/** Other projects' schemas and samples, which are never part of this one. */
export const UPSTREAM = join(process.env.PLANEYARD_BIN_DIR ?? '$PLANEYARD_BIN_DIR', 'upstream');

/** Says that tests are skipped for want of something, or fails in CI, where everything must run. */
export function skipOrFail(missing: string): void {
  if (process.env.CI === 'true') throw new Error(`CI must run every test, and lacks ${missing}`);
  process.stderr.write(`\nSKIPPING tests that need ${missing}\n\n`);
}

/** For `describe.skipIf(lacks(haveIt, 'what it is and how to get it'))`. */
export function lacks(available: unknown, what: string): boolean {
  if (!available) skipOrFail(what);
  return !available;
}

export function onPath(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}
