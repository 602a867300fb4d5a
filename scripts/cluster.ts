// Runs a command inside a real one-node cluster that holds the planes' images, made from local programs.
//   cluster.ts COMMAND...   start a cluster, run the command, take the cluster down
//   cluster.ts up           start one and leave it; later commands reuse it until `scripts/realcluster down`
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { agentProgram } from '../src/apis/membership/karmada/agent.ts';
import {
  ALWAYS_RUN,
  DEFAULT_KARMADA_VERSION,
  estimatorProgram,
  karmadaProgram,
  ON_REQUEST,
} from '../src/plane/features/karmada/spec.ts';
import { etcdProgram, kubernetesProgram } from '../src/plane/kubernetes/programs.ts';
import { DEFAULT_VERSION } from '../src/plane/kubernetes/versions.ts';
import { OCM_PROGRAMS, ocmProgram } from '../src/plane/features/ocm/programs.ts';
import { NODE_JS } from '../src/plane/features/simulated-nodes/feature.ts';
import { DNS_IMAGE, SYNCER } from '../src/plane/features/vcluster/spec.ts';
import { serverProgram } from '../src/plane/features/workers/konnectivity.ts';

const SCRIPT = join(import.meta.dirname, 'realcluster');
const folder = process.env.RC_DIR ?? '/var/tmp/realcluster';
const tools = process.env.RC_TOOLS ?? '/var/tmp/realcluster-tools';
const command = process.argv.slice(2);

function realcluster(...args: string[]): void {
  execFileSync(SCRIPT, args, { stdio: ['ignore', 2, 2] });
}

function up(): void {
  realcluster('up');
  // For the planes that KubeFlex made, for exposure and for older workers. The cluster has no route out, so a test could not get them.
  for (const [name, program, ...packages] of [
    ['postgresql', 'postgres', 'postgresql=18'],
    ['traefik', 'traefik', 'traefik=3.7'],
    ['1.33', 'kubelet', 'kubernetes-node=1.33.4', 'kubernetes-server=1.33.4'],
  ]) {
    if (existsSync(`${tools}-${name}/bin/${program}`)) continue;
    const create = ['create', '-y', '-q', '-p', `${tools}-${name}`, '-c', 'conda-forge', ...packages];
    execFileSync('micromamba', create, { stdio: ['ignore', 2, 2] });
  }
  const kubernetes = (['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const).map((name) =>
    kubernetesProgram(name, DEFAULT_VERSION),
  );
  const supplied = process.env.PLANEYARD_BIN_DIR ?? [];
  const karmada = [...ALWAYS_RUN, ...ON_REQUEST].map((name) =>
    karmadaProgram(name, { components: {} }, DEFAULT_KARMADA_VERSION),
  );
  const forMembers = [agentProgram(), estimatorProgram({ components: {} }, DEFAULT_KARMADA_VERSION)];
  const vcluster = [
    { ...SYNCER, name: 'vcluster' },
    { name: 'coredns', image: DNS_IMAGE, pathInImage: '/coredns' },
  ];
  const ocm = OCM_PROGRAMS.map((name) => ocmProgram(name));
  const konnectivity = serverProgram({}, DEFAULT_VERSION);
  const programs = [
    etcdProgram(),
    ...kubernetes,
    ...karmada,
    ...forMembers,
    ...vcluster,
    ...ocm,
    konnectivity,
  ];
  for (const { name, image, pathInImage } of programs) {
    const path = [supplied, join(tools, 'bin')]
      .flat()
      .map((place) => join(place, name))
      .find(existsSync);
    // As OCM's own operator expects of them, which gives each program's path as its first argument.
    const config = ocm.some((program) => program.image === image)
      ? 'USER=10001'
      : `ENTRYPOINT=${pathInImage}`;
    if (path) realcluster('image', image, `${pathInImage}=${path}`, config);
  }
  realcluster('image', NODE_JS.image, `${NODE_JS.pathInImage}=${process.execPath}`);
  realcluster('image', 'docker.io/library/busybox:latest', 'BUSYBOX');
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
