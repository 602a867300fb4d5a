// `npm run bench [-- NAME...]`. docs/performance.md has the method.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { haveKarmadaOperator } from '../test/support/karmada-operator.ts';
import * as hooks from './hooks.ts';
import * as local from './local.ts';
import { type Comparison, report } from './measure.ts';
import * as pods from './pods.ts';
import { withWorkbench, type Workbench } from './workbench.ts';

interface Bench {
  run: (bench: Workbench) => Promise<Comparison>;
  onPods?: boolean;
  /** What it needs and does not have. */
  lacks?: string | false;
}

const { PLANEYARD_BIN_DIR: programs = '', PLANEYARD_ARTIFACTS: artifacts } = process.env;
const lacksRoot = process.getuid?.() !== 0 && 'root, for a cluster with real pods';
const lacksKarmada =
  !(artifacts && existsSync(join(programs, 'karmada-webhook'))) &&
  "Karmada's programs in PLANEYARD_BIN_DIR and its CRDs in PLANEYARD_ARTIFACTS";
const lacksVcluster = !existsSync(join(programs, 'vcluster')) && 'vcluster in PLANEYARD_BIN_DIR';
const lacksPeer = !haveKarmadaOperator && 'karmada-operator and etcd 3.6 in PLANEYARD_BIN_DIR';

const BENCHES: Record<string, Bench> = {
  help: { run: local.help },
  create: { run: local.create },
  'karmada-local': { run: local.karmada, lacks: lacksKarmada },
  pods: { run: pods.plane, onPods: true, lacks: lacksRoot },
  'hook-applied': { run: hooks.applied },
  'hook-ready': { run: hooks.ready, onPods: true, lacks: lacksRoot },
  vcluster: { run: pods.vcluster, onPods: true, lacks: lacksRoot || lacksVcluster },
  'karmada-pods': { run: pods.karmada, onPods: true, lacks: lacksRoot || lacksKarmada || lacksPeer },
};

const INSIDE = '--inside-cluster';
const asked = process.argv.slice(2).filter((word) => word !== INSIDE);
const inside = process.argv.includes(INSIDE);
const forTheCluster: string[] = [];

if (!inside) console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}\n`);
for (const name of asked.length > 0 ? asked : Object.keys(BENCHES)) {
  const bench = BENCHES[name];
  if (!bench) throw new Error(`There is no bench "${name}". Choose from ${Object.keys(BENCHES).join(', ')}.`);
  if (bench.lacks) console.log(`${name}: SKIPPED, as it needs ${bench.lacks}`);
  else if (bench.onPods && !inside) forTheCluster.push(name);
  else console.log(report(await withWorkbench(bench.run)));
}
if (forTheCluster.length > 0) {
  const tsx = [process.execPath, '--import=tsx'] as const;
  const args = [tsx[1], 'scripts/cluster.ts', ...tsx, 'bench/main.ts', INSIDE, ...forTheCluster];
  process.exitCode = spawnSync(tsx[0], args, { stdio: 'inherit' }).status ?? 1;
}
