// `npm run bench [-- NAME...]`. docs/performance.md has the method.
import { cpus } from 'node:os';
import * as local from './local.ts';
import { type Comparison, report } from './measure.ts';
import { withWorkbench, type Workbench } from './workbench.ts';

const BENCHES: Record<string, (bench: Workbench) => Promise<Comparison>> = {
  help: local.help,
  create: local.create,
};

const asked = process.argv.slice(2);
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}\n`);
for (const name of asked.length > 0 ? asked : Object.keys(BENCHES)) {
  const bench = BENCHES[name];
  if (!bench) throw new Error(`There is no bench "${name}". Choose from ${Object.keys(BENCHES).join(', ')}.`);
  console.log(report(await withWorkbench(bench)));
}
