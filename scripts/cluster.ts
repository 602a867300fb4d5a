// Runs a command inside a real one-node cluster that holds the planes' images, made from local programs.
//   cluster.ts COMMAND...   start a cluster, run the command, take the cluster down
//   cluster.ts up           start one and leave it; later commands reuse it until `scripts/realcluster down`
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { etcdProgram, kubernetesProgram } from '../src/blueprints/kubernetes/programs.ts';
import { DEFAULT_VERSION } from '../src/blueprints/kubernetes/versions.ts';

const SCRIPT = join(import.meta.dirname, 'realcluster');
const folder = process.env.RC_DIR ?? '/var/tmp/realcluster';
const tools = process.env.RC_TOOLS ?? '/var/tmp/realcluster-tools';
const command = process.argv.slice(2);

function realcluster(...args: string[]): void {
  execFileSync(SCRIPT, args, { stdio: ['ignore', 2, 2] });
}

function up(): void {
  realcluster('up');
  const kubernetes = (['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const).map((name) =>
    kubernetesProgram(name, DEFAULT_VERSION),
  );
  for (const { name, image, pathInImage } of [etcdProgram(), ...kubernetes]) {
    const places = [process.env.PLANEYARD_BIN_DIR ?? [], join(tools, 'bin')].flat();
    realcluster(
      'image',
      image,
      `${pathInImage}=${places.map((place) => join(place, name)).find(existsSync)}`,
    );
  }
}

if (process.getuid?.() !== 0) {
  console.error('A cluster with real pods needs root, on Debian, with micromamba on PATH.');
  process.exit(1);
}
const isUp = existsSync(join(folder, 'ready')) && spawnSync(SCRIPT, ['run', 'true']).status === 0;
const leaveUp = isUp || command[0] === 'up';
try {
  if (!isUp) up();
  if (command[0] !== 'up')
    process.exitCode = spawnSync(SCRIPT, ['run', ...command], { stdio: 'inherit' }).status ?? 1;
} finally {
  if (!leaveUp) realcluster('down');
}
