import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ProgramStore, ProgramUnavailableError } from '../../src/artifacts/program-store.ts';
import type { Program } from '../../src/artifacts/program.ts';
import { readSettings } from '../../src/base/settings.ts';
import { kubernetesProgram } from '../../src/plane/kubernetes/programs.ts';
import { fullVersion } from '../../src/plane/kubernetes/versions.ts';
import { CLOSED_REGISTRY, skipOrFail, type ProgramName } from './programs.ts';

function program(name: string, version: string, condaPackage: string, more: Partial<Program> = {}): Program {
  const [image, pathInImage] = [`${CLOSED_REGISTRY}/${name}:v${version}`, `/usr/local/bin/${name}`];
  return { name, version, image, pathInImage, condaPackage, versionArgs: ['--version'], ...more };
}

const PROGRAMS = [
  program('etcd', '3.6.14', 'etcd', { accepts: '>=3.4.0 <3.7.0' }),
  program('kube-apiserver', '1.34.3', 'kubernetes-server'),
  program('kube-controller-manager', '1.34.3', 'kubernetes-server'),
  program('kubectl', '1.34.3', 'kubernetes-client', {
    accepts: '1.34.x',
    versionArgs: ['version', '--client'],
  }),
];

/** Gets the real programs as the product does, into the user's cache, and never from a public registry. */
export async function installPrograms(): Promise<{ cache: string; paths: Record<ProgramName, string> }> {
  const settings = readSettings(process.env);
  const store = new ProgramStore(settings);
  const results = await Promise.allSettled(
    PROGRAMS.map(async (wanted) => {
      const { path } = await store.obtain(wanted, {
        onProgress: ({ message }) => process.stderr.write(`${wanted.name}: ${message}\n`),
      });
      return [wanted.name, path] as const;
    }),
  );
  const paths = results.map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
  return { cache: settings.cache, paths: Object.fromEntries(paths) as Record<ProgramName, string> };
}

/** The programs of a plane of another version. */
export async function installKubernetes(version: string): Promise<(Program & { path: string })[]> {
  const store = new ProgramStore(readSettings(process.env));
  const installed = [];
  for (const name of ['kube-apiserver', 'kube-controller-manager'] as const) {
    const wanted = kubernetesProgram(name, fullVersion(version));
    const { path } = await store.obtain({ ...wanted, image: `${CLOSED_REGISTRY}/${name}:v${version}` });
    installed.push({ ...wanted, path });
  }
  return installed;
}

/** The global set-up of the `local` project. Its workers inherit these variables. */
export default async function setup(): Promise<(() => Promise<void>) | undefined> {
  delete process.env.PLANEYARD_TEST_PROGRAMS;
  try {
    const { paths } = await installPrograms();
    const folder = await mkdtemp(join(tmpdir(), 'planeyard-programs-'));
    for (const [name, path] of Object.entries(paths)) await symlink(path, join(folder, name));
    process.env.PLANEYARD_TEST_PROGRAMS = folder;
    return () => rm(folder, { recursive: true, force: true });
  } catch (error) {
    if (!(error instanceof ProgramUnavailableError)) throw error;
    skipOrFail(`the real programs. ${error.message}`);
    return undefined;
  }
}
