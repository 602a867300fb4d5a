import { execFileSync } from 'node:child_process';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findCondaTool } from '../../../src/artifacts/conda-tool.ts';
import { ProgramStore } from '../../../src/artifacts/program-store.ts';
import { lacks, onPath } from '../../support/programs.ts';
import { digestOf, tarOf } from '../../support/registry.ts';
import { outputOf, refusalOf, scratchFolder, script, serveForTest, tool } from './fixtures.ts';

const condaTool = await findCondaTool(process.env);
const bzip2 = onPath('bzip2');

/** Two programs, and a dependency that must not be downloaded. */
function packageOf(name: string, version: string, depends: string[]) {
  const index = { name, version, build: '0', build_number: 0, depends, subdir: 'noarch', noarch: 'generic' };
  const programs = { 'bin/tool': script(version), 'bin/sibling': script(version, 'sibling') };
  const paths = Object.entries(programs).map(([path, text]) => ({
    _path: path,
    path_type: 'hardlink',
    size_in_bytes: text.length,
  }));
  const input = tarOf({
    'info/index.json': JSON.stringify(index),
    'info/paths.json': JSON.stringify({ paths_version: 1, paths }),
    ...programs,
  });
  const content = execFileSync(bzip2 ?? '', { input });
  const record = { ...index, size: content.length, sha256: digestOf(content).slice('sha256:'.length) };
  return { file: `${name}-${version}-0.tar.bz2`, content, record };
}

/** The real conda tool, sent to a loopback mirror of conda-forge by the user's own ~/.condarc. */
async function withMirror({ damaged = false, down = false } = {}) {
  const packages = [
    ...['1.2.3', '1.9.0', '1.10.0', '2.0.0'].map((version) => packageOf('tools', version, ['extras'])),
    packageOf('extras', '1.0.0', []),
  ];
  const downloads: string[] = [];
  const mirror = await serveForTest((request, response) => {
    const [, channel, subdir, file] = (request.url ?? '').split('/');
    const found = packages.find((it) => it.file === file);
    if (down || channel !== 'conda-forge') {
      response.writeHead(403).end();
    } else if (file === 'repodata.json') {
      const records = subdir === 'noarch' ? packages.map((it) => [it.file, it.record]) : [];
      response.end(JSON.stringify({ info: { subdir }, packages: Object.fromEntries(records) }));
    } else if (found) {
      downloads.push(found.file);
      response.end(damaged ? Buffer.from(found.content).fill(0, 100, 110) : found.content);
    } else {
      response.writeHead(404).end();
    }
  });
  const home = await scratchFolder();
  await mkdir(join(home, '.conda'));
  await writeFile(join(home, '.condarc'), `channel_alias: ${mirror.url}\nchannels: [another]\n`);
  const env = { PATH: process.env.PATH, HOME: home };
  return { home, downloads, store: new ProgramStore({ cache: await scratchFolder(), env }) };
}

describe.skipIf(lacks(condaTool && bzip2, 'micromamba, mamba or conda, and bzip2'))('conda-forge', () => {
  it('downloads one package once for all its programs, and leaves the home alone', async () => {
    const { home, downloads, store } = await withMirror();
    const wanted = tool({ condaPackage: 'tools', accepts: '1.x' });
    const both = await Promise.all([store.obtain(wanted), store.obtain({ ...wanted, name: 'sibling' })]);
    expect(both.map(outputOf)).toEqual(['tool v1.2.3', 'tool v1.2.3 sibling']);
    expect(both[0]).toMatchObject({ version: '1.2.3', source: 'conda-forge' });
    expect(await store.find(wanted)).toEqual(both[0]);
    expect(downloads).toEqual(['tools-1.2.3-0.tar.bz2']);
    expect((await readdir(home, { recursive: true })).sort()).toEqual(['.conda', '.condarc']);
  });

  it('takes the newest version in range where the wanted one is not on offer, and fixes damage', async () => {
    const { downloads, store } = await withMirror();
    const wanted = tool({ condaPackage: 'tools', version: '1.11.0', accepts: '1.x' });
    const installed = await store.obtain(wanted);
    expect(installed.version).toBe('1.10.0');
    await writeFile(installed.path, '#!/bin/sh\n');
    expect(outputOf(await store.obtain(wanted))).toBe('tool v1.10.0');
    expect(downloads).toHaveLength(2);
  });

  it('lists the versions on offer when none will do', async () => {
    const { store } = await withMirror();
    const error = await refusalOf(store.obtain(tool({ condaPackage: 'tools', accepts: '3.x' })));
    expect(error.message).toContain('tools has no such version (its newest are 2.0.0, 1.10.0, 1.9.0, 1.2.3)');
    expect(error.permanent).toBe(true);
  });

  it('says what it offers, and downloads nothing for that', async () => {
    const { downloads, store } = await withMirror();
    const wanted = tool({ condaPackage: 'tools', version: '1.11.0', accepts: '1.x' });
    expect(await store.versionsOf(wanted, { ask: true })).toEqual(['2.0.0', '1.10.0', '1.9.0', '1.2.3']);
    expect(await store.prospect(wanted, { ask: true })).toMatchObject({
      state: 'offered',
      version: '1.10.0',
    });
    const other = await store.prospect({ ...wanted, accepts: undefined }, { ask: true });
    expect(other).toMatchObject({ state: 'expected', source: 'image' });
    expect(downloads).toEqual([]);
  });

  it.each([{ damaged: true }, { down: true }])('counts %o as a fault that may pass', async (fault) => {
    const { store } = await withMirror(fault);
    // The range rules out the image, so that conda alone decides.
    const wanted = tool({ condaPackage: 'tools', accepts: '2.x' });
    const error = await refusalOf(store.obtain(wanted));
    expect(error.message).toMatch(/conda-forge: `\w+ (search|create)` failed/);
    expect(error.permanent).toBe(false);
    expect(await store.find(wanted)).toBeUndefined();
  });
});
