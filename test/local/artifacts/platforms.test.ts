import { spawnSync } from 'node:child_process';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CURRENT_ETCD } from '../../../src/artifacts/source-settings.ts';
import { bundlePath } from '../../support/bundle.ts';
import { CLOSED_REGISTRY } from '../../support/programs.ts';
import { cacheCondaEtcd, scratchFolder } from './fixtures.ts';

const WSL = 'planeyard does not run on Windows itself: run it in WSL 2, which "wsl --install" sets up.';

/** Node, told that it is on another platform, with an empty home. Only what planeyard decides is shown by that. */
async function machine(platform: string, arch: string, { conda = false } = {}) {
  const [home, tools, cli] = [await scratchFolder(), await scratchFolder(), await bundlePath()];
  if (conda) await writeFile(join(tools, 'micromamba'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  const values = JSON.stringify({ platform: { value: platform }, arch: { value: arch } });
  const node = (args: string[], more = {}) => {
    const { PLANEYARD_ETCD_RELEASES } = process.env;
    const closed = { PLANEYARD_REGISTRY: CLOSED_REGISTRY, PLANEYARD_ETCD_RELEASES };
    const env = { HOME: home, TMPDIR: home, PATH: tools, ...closed, ...more };
    const disguise = `--import=data:text/javascript,Object.defineProperties(process,${values})`;
    return spawnSync(process.execPath, [disguise, ...args], { env, cwd: home, encoding: 'utf8' });
  };
  const run = (args: string[], env = {}) => node([cli, ...args], env);
  const programs = (env = {}) =>
    JSON.parse(run(['doctor', '-o', 'json'], env).stdout)
      .filter(({ check }) => check === 'programs')
      .map(({ status, message, fix = '' }) => `${status}: ${message} ${fix}`);
  return { home, cli, node, run, programs };
}

describe('doctor', () => {
  it.each([
    [
      'linux',
      'x64',
      true,
      /^warning: .* from conda-forge; version 3.4.16 can lose/,
      /^ok: .* from conda-forge/,
    ],
    ['linux', 'arm64', true, /^ok: .* from image/, /^ok: .* from image/],
    ['darwin', 'arm64', true, /^ok: .* from release/, /^ok: .* from conda-forge/],
    ['darwin', 'arm64', false, /^ok: .* from release/, /^problem: .*install micromamba\.$/],
    [
      'darwin',
      'x64',
      false,
      /^ok: .* from release/,
      /^problem: .*for darwin\/amd64.*set PLANEYARD_BIN_DIR to it\.$/,
    ],
  ])('on %s %s, with a conda tool: %s', async (platform, arch, conda, etcd, kubernetes) => {
    const { home, programs } = await machine(platform, arch, { conda });
    expect(programs()).toEqual([etcd, kubernetes, kubernetes].map((it) => expect.stringMatching(it)));
    expect(await readdir(home)).toEqual([]);
  });

  it('names the setting that replaces an old etcd, and is content with it', async () => {
    const { home, programs } = await machine(process.platform, process.arch, { conda: true });
    await cacheCondaEtcd(join(home, '.cache/planeyard'), '3.4.16');
    expect(programs()[0]).toMatch(new RegExp(`^warning: etcd 3.4.16, at .*set ${CURRENT_ETCD}\\.$`));
    expect(programs(Object.fromEntries([CURRENT_ETCD.split('=')]))[0]).toMatch(/^ok: .* from release/);
  });
});

it('versions lists what is supplied, what can be downloaded, and why the rest cannot', async () => {
  const { home, run } = await machine('darwin', 'x64');
  const env = { PLANEYARD_BIN_DIR: join(home, 'bin') };
  await mkdir(env.PLANEYARD_BIN_DIR);
  for (const name of ['kube-apiserver', 'kube-controller-manager'])
    await writeFile(join(home, 'bin', name), '#!/bin/sh\necho Kubernetes v1.33.9\n', { mode: 0o755 });
  const rows = JSON.parse(run(['versions', '-o', 'json'], env).stdout);
  expect(rows.filter(({ state }) => state !== 'unavailable')).toEqual([
    { name: 'kubernetes', version: '1.33.9', default: false, state: 'installed', source: 'bin-dir' },
    { name: 'etcd', version: '3.6.14', default: true, state: 'expected', source: 'release' },
  ]);
  expect(rows.at(-1)).toMatchObject({ name: 'ocm', reason: expect.stringContaining('Linux only') });
  const { stdout, stderr } = run(['versions'], env);
  expect(stdout).toMatch(/^kubernetes +1\.34\.3 \(default\) +unavailable$/m);
  expect(stderr).toContain('it builds no current kubernetes-server for darwin/amd64');
});

describe('is refused before anything is changed:', () => {
  it('Windows, by the scripts, the CLI and the library', async () => {
    const { home, cli, node, run } = await machine('win32', 'x64');
    const library = `import(${JSON.stringify(join(dirname(cli), 'index.js'))}).then((it) => it.createPlane())`;
    for (const { status, stderr } of [
      node([join(import.meta.dirname, '../../../scripts/bootstrap.mjs')]),
      run(['create', 'demo', '--host', 'a-cluster']),
      run(['list']),
      node(['-e', library]),
    ])
      expect([status, stderr]).toEqual([1, expect.stringContaining(WSL)]);
    expect(run(['version']).status).toBe(0);
    expect(await readdir(home)).toEqual([]);
  });

  it('another platform, by name', async () => {
    const { home, run } = await machine('linux', 'arm');
    expect(run(['create', 'demo']).stderr).toContain('The local host does not run on linux/arm, only on');
    expect(run(['doctor']).stdout).toMatch(/^PROBLEM +platform +The local host does not run on linux\/arm/);
    expect(await readdir(home)).toEqual([]);
  });

  it('an order with an unknown source', async () => {
    const { home, run } = await machine(process.platform, process.arch);
    expect(run(['up'], { PLANEYARD_PROGRAM_SOURCES: 'github' }).stderr).toContain('which is not a source');
    expect(await readdir(home)).toEqual([]);
  });
});
