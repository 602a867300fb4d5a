import { execFile } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { cp, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { conditionOf } from '../../src/kube/conditions.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { ROOT } from '../support/bundle.ts';
import { makeHome } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { havePrograms } from '../support/programs.ts';
import { scratchFolder } from '../support/scratch.ts';
import { applyPlane, coreRef, planeRef } from './plane/fixture.ts';

/** Builds the CLI from a copy of the source with the page's three additions, and nothing else. */
async function buildAsThePageSays() {
  const folder = await scratchFolder();
  for (const name of ['src', 'scripts', 'test/support', 'package.json', 'tsconfig.json'])
    await cp(join(ROOT, name), join(folder, name), { recursive: true });
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));

  const page = await readFile(join(ROOT, 'docs/extending.md'), 'utf8');
  const steps = [...page.matchAll(/\*\*One [^`]*(?:`\w+` in )?`([\w/-]+\.ts)`.*?```ts\n(.*?)```/gs)];
  const [feature, field, line] = steps.map(([, path, code]) => ({ path: join(folder, 'src', path), code }));
  const insert = async ({ path, code }: typeof field, after: RegExp, imports = '') => {
    const text = await readFile(path, 'utf8');
    expect(text).toMatch(after);
    await writeFile(path, imports + text.replace(after, (start) => start + code));
  };
  await mkdir(dirname(feature.path));
  await writeFile(feature.path, feature.code);
  await insert(field, /controlPlaneFields = \{/);
  await insert(
    line,
    /PLANE_TYPES.* = \[/,
    "import { greeterType } from '../../plane/features/greeter/feature.ts';\n",
  );

  for (const script of ['generate', 'typecheck', 'build'])
    await promisify(execFile)('npm', ['run', '--silent', script], { cwd: folder });
  return join(folder, 'dist/planeyard.js');
}

test.skipIf(!havePrograms)('docs/extending.md adds a type of plane', { timeout: 400_000 }, async () => {
  const home = await makeHome({}, await buildAsThePageSays());
  onTestFinished(() => home.dispose());
  expect(await home.must(['create', '--help'])).toContain('greeter');
  await home.must(['create', 'hi', '--type', 'greeter']);
  const [host, plane] = await Promise.all([home.clientOf('planeyard-local'), home.clientOf('hi')]);
  const greeting = async () => (await plane.get(coreRef('ConfigMap', 'greeting', 'default')))?.data.text;
  await eventually(greeting).toBe('hello');
  await eventually(async () => conditionOf(await host.get(planeRef('hi')), 'GreetingReady')?.status).toBe(
    'True',
  );
  expect(await home.must(['describe', 'hi', '--verbose'])).toContain('--event-ttl=5m');
  const certificates = textOfSecret(await host.get(secretRef('hi-system', 'k8s-certs')));
  expect(new X509Certificate(certificates['apiserver.crt']).subjectAltName).toContain('greeter.example.com');

  // Too much for a ConfigMap, which fails the feature's own condition and not Ready.
  await host.patch(planeRef('hi'), { spec: { greeter: { text: 'a'.repeat(1.05 * 2 ** 20) } } });
  const conditions = async () => {
    const stored = await host.get(planeRef('hi'));
    return ['GreetingReady', 'Ready'].map((type) => conditionOf(stored, type)?.status);
  };
  await eventually(conditions).toEqual(['False', 'True']);
  await host.patch(planeRef('hi'), { spec: { greeter: { text: 'ahoy' } } });
  await eventually(greeting).toBe('ahoy');

  expect((await applyPlane(home, 'other', { greeter: {} })).stderr).toContain('applies only to type greeter');
  const template = { type: 'greeter', greeter: { text: 'pooled' } };
  const pool = {
    apiVersion: 'planeyard.dev/v1alpha1',
    kind: 'PlanePool',
    metadata: { name: 'p' },
    spec: { size: 0, template },
  };
  expect(await host.create(pool)).toMatchObject({ spec: { template } });
});
