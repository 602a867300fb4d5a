import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { ROOT } from '../../support/bundle.ts';

const EVERYDAY = ['list', 'create', 'apply', 'ctx', 'describe', 'logs', 'kubeconfig', 'delete', 'operations'];
const HEAVY = /^zod$|^src\/(plane\/assemble|operator\/operator|apis\/[\w-]+\/group)\.ts$/;

test('everyday commands start without the schemas, the blueprints and the operator', async () => {
  const { metafile } = await build({
    entryPoints: ['src/cli/main.ts'],
    absWorkingDir: ROOT,
    bundle: true,
    write: false,
    metafile: true,
    packages: 'external',
    format: 'esm',
  });
  const first = ['main', 'session', ...EVERYDAY.map((name) => `commands/${name}`)];
  const chains = new Map(first.map((name) => [`src/cli/${name}.ts`, name]));
  expect(Object.keys(metafile.inputs)).toEqual(expect.arrayContaining([...chains.keys()]));
  for (const [file, chain] of chains) {
    for (const { kind, path } of metafile.inputs[file]?.imports ?? [])
      if (kind !== 'dynamic-import' && !chains.has(path)) chains.set(path, `${chain} > ${path}`);
  }
  expect([...chains].filter(([file]) => HEAVY.test(file)).map(([, chain]) => chain)).toEqual([]);
});
