// `npm run bench [-- NAME...]`. docs/performance.md has the method.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { CHROMIUM } from '../test/support/console.ts';
import { installPrograms } from '../test/support/install-programs.ts';
import { haveKarmadaOperator } from '../test/support/karmada-operator.ts';
import { haveOcm } from '../test/support/ocm-programs.ts';
import { lacksRelease } from '../test/support/release.ts';
import { obtainS3 } from '../test/support/s3.ts';
import * as backups from './backups.ts';
import * as badInput from './bad-input.ts';
import { manyPlanes } from './console.ts';
import * as fleet from './fleet.ts';
import * as hooks from './hooks.ts';
import * as idle from './idle.ts';
import { azure } from './azure.ts';
import { haveKamaji, kamaji } from './kamaji.ts';
import * as local from './local.ts';
import { type Comparison, progress, report } from './measure.ts';
import { move } from './move.ts';
import * as nodes from './nodes.ts';
import * as ocm from './ocm.ts';
import * as pods from './pods.ts';
import { scheduledBackups } from './scale/scheduled-backups.ts';
import { scale } from './scale/scale.ts';
import { withWorkbench, type Workbench } from './workbench.ts';
import { workerJoin } from './worker-join.ts';

interface Bench {
  run: (bench: Workbench) => Promise<Comparison | Comparison[] | string>;
  onPods?: boolean;
  /** It listens on every interface or changes mounts, so it gets namespaces of its own. */
  isolated?: boolean;
  /** Downloads what it needs besides Kubernetes, before it is isolated. */
  obtain?: () => Promise<unknown>;
  /** What it needs and does not have. */
  lacks?: string | false;
}

const { PLANEYARD_BIN_DIR: programs = '', PLANEYARD_ARTIFACTS: artifacts } = process.env;
const lacksRoot = process.getuid?.() !== 0 && 'root, for a cluster with real pods';
const lacksKarmada =
  !(artifacts && existsSync(join(programs, 'karmada-webhook'))) &&
  "Karmada's programs in PLANEYARD_BIN_DIR and its CRDs in PLANEYARD_ARTIFACTS";
const lacksVcluster = !existsSync(join(programs, 'vcluster')) && 'vcluster in PLANEYARD_BIN_DIR';
const lacksOcm = !haveOcm && "OCM's programs in PLANEYARD_BIN_DIR and its CRDs in PLANEYARD_ARTIFACTS";
const lacksPeer = !haveKarmadaOperator && 'karmada-operator and etcd 3.6 in PLANEYARD_BIN_DIR';
const lacksKamaji = !haveKamaji && 'kamaji in PLANEYARD_BIN_DIR and its CRDs in PLANEYARD_ARTIFACTS/kamaji';

const lacksHistory = lacksRelease() && "the last release in Git's history";

/** These end within 5 minutes together. */
const QUICK = ['help', 'create', 'delete', 'library', 'wake', 'karmada-local'];

const BENCHES: Record<string, Bench> = {
  help: { run: local.help },
  create: { run: local.create },
  'first-start': { run: local.firstStart, lacks: lacksHistory },
  delete: { run: local.remove },
  pool: { run: local.claim },
  library: { run: local.library },
  memory: { run: local.memory, lacks: lacksHistory },
  wake: { run: local.wake },
  'idle-wake': { run: idle.wakeLocally },
  'idle-planes': { run: idle.manyIdle },
  'three-nodes': { run: (bench) => nodes.addedBy(bench, '--nodes 3', 0.4) },
  workers: { run: (bench) => nodes.addedBy(bench, '--workers', 0.5) },
  'many-nodes': {
    run: nodes.manyNodes,
    lacks: !existsSync(nodes.KWOK) && 'kwok and its stages in PLANEYARD_BIN_DIR',
  },
  backup: { run: backups.backUpAndRestore },
  move: { run: move },
  'karmada-local': { run: local.karmada, lacks: lacksKarmada },
  fleet: { run: fleet.threeMembers, lacks: lacksKarmada },
  'many-joins': { run: fleet.manyJoins, lacks: lacksKarmada },
  'ocm-join': { run: ocm.join, isolated: true, lacks: lacksOcm },
  console: { run: manyPlanes, lacks: !CHROMIUM && 'chromium on PATH' },
  azure: { run: azure },
  scale: { run: scale, isolated: true },
  'backup-schedule': { run: scheduledBackups, isolated: true, obtain: obtainS3 },
  pods: { run: pods.plane, onPods: true, lacks: lacksRoot },
  'idle-wake-pods': { run: idle.wakeOnPods, onPods: true, lacks: lacksRoot },
  'worker-join': { run: workerJoin, onPods: true, lacks: lacksRoot },
  kamaji: { run: kamaji, onPods: true, lacks: lacksRoot || lacksKamaji },
  'hook-applied': { run: hooks.applied },
  'hook-ready': { run: hooks.ready, onPods: true, lacks: lacksRoot },
  'runaway-hooks': { run: badInput.runawayHooks },
  'empty-documents': { run: badInput.emptyDocuments },
  vcluster: { run: pods.vcluster, onPods: true, lacks: lacksRoot || lacksVcluster },
  'karmada-pods': { run: pods.karmada, onPods: true, lacks: lacksRoot || lacksKarmada || lacksPeer },
};

const INSIDE = '--inside-cluster';
const asked = process.argv
  .slice(2)
  .filter((word) => word !== INSIDE)
  .flatMap((word) => (word === 'quick' ? QUICK : word));
const inside = process.argv.includes(INSIDE);
const forTheCluster: string[] = [];
const tsx = [process.execPath, '--import=tsx'] as const;

async function runIsolated(name: string): Promise<void> {
  // Nothing can be downloaded in there.
  await installPrograms();
  await BENCHES[name]?.obtain?.();
  const shell = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const args = ['--map-root-user', '--net', '--mount', ...shell, ...tsx, 'bench/main.ts', INSIDE, name];
  if (spawnSync('unshare', args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}

if (!inside) console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}\n`);
for (const name of asked.length > 0 ? asked : Object.keys(BENCHES)) {
  const bench = BENCHES[name];
  if (!bench)
    throw new Error(`There is no bench "${name}". Choose from quick, ${Object.keys(BENCHES).join(', ')}.`);
  if (bench.lacks) console.log(`${name}: SKIPPED, as it needs ${bench.lacks}`);
  else if (bench.onPods && !inside) forTheCluster.push(name);
  else if (bench.isolated && !inside) await runIsolated(name);
  else {
    progress(name);
    const result = await withWorkbench(bench.run);
    console.log(typeof result === 'string' ? result : [result].flat().map(report).join('\n'));
  }
}
if (forTheCluster.length > 0) {
  const args = [tsx[1], 'scripts/cluster.ts', ...tsx, 'bench/main.ts', INSIDE, ...forTheCluster];
  // Peers' operators cannot live with all its conditions, and figures must be comparable.
  const env = { ...process.env, RC_PLAIN: '1' };
  if (spawnSync(tsx[0], args, { env, stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
