import { chmod, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ProgramStore } from '../../../src/artifacts/program-store.ts';
import { refusalOf, scratchFolder, script, tool } from './fixtures.ts';

async function withProgram(content: string) {
  const binDir = await scratchFolder();
  const path = join(binDir, 'tool');
  await writeFile(path, content, { mode: 0o755 });
  const settings = { binDir, cache: await scratchFolder(), env: {} };
  return { path, settings, store: new ProgramStore(settings) };
}

it('takes a program of the wanted version, whatever its vendor adds', async () => {
  const { path, store } = await withProgram(script('1.2.3-eks-1'));
  expect(await store.obtain(tool())).toEqual({ path, version: '1.2.3', source: 'bin-dir' });
});

it('takes another version within the range, and reports that one', async () => {
  const { store } = await withProgram(script('1.1.0'));
  expect(await store.find(tool({ accepts: '1.x' }))).toMatchObject({ version: '1.1.0' });
  expect(await store.find(tool())).toBeUndefined();
});

it('passes over even the wanted version when it is outside the range', async () => {
  const { path, store } = await withProgram(script('1.2.3'));
  const error = await refusalOf(store.obtain(tool({ accepts: '1.1.x' })));
  expect(error.permanent).toBe(true);
  expect(error.message).toContain('Cannot get tool 1.1.x.');
  expect(error.message).toContain(`PLANEYARD_BIN_DIR: ${path} is version 1.2.3`);
});

it('takes a program that does not know its version as the wanted one', async () => {
  const { store } = await withProgram('#!/bin/sh\nexit 1\n');
  expect(await store.obtain(tool({ versionArgs: undefined }))).toMatchObject({ version: '1.2.3' });
});

it('asks a program for its version once, and again when it is replaced', async () => {
  const counting = (version: string) => `#!/bin/sh\necho run >> "$0.runs"\necho ${version}\n`;
  const { path, settings, store } = await withProgram(counting('1.2.3'));
  await store.obtain(tool());
  await new ProgramStore(settings).obtain(tool());
  expect(await readFile(`${path}.runs`, 'utf8')).toBe('run\n');
  await writeFile(path, counting('1.20.0'));
  expect(await store.obtain(tool({ accepts: '1.x' }))).toMatchObject({ version: '1.20.0' });
});

it('needs no usable cache, and says what to set when a download does', async () => {
  const { path, settings } = await withProgram(script('1.2.3'));
  const store = new ProgramStore({ ...settings, cache: join(path, 'cache') });
  expect(await store.obtain(tool())).toMatchObject({ path });
  if (process.platform !== 'linux') return;
  const error = await refusalOf(store.obtain(tool({ name: 'other' })));
  expect(error.message).toContain('set PLANEYARD_CACHE to a writable folder');
});

it('names a program that fails or cannot be started', async () => {
  const { path, store } = await withProgram('#!/bin/sh\necho "no such flag" >&2\nexit 2\n');
  expect((await refusalOf(store.obtain(tool()))).message).toContain(
    '`tool --version` failed with 2: no such flag',
  );
  await chmod(path, 0o644);
  expect((await refusalOf(store.obtain(tool()))).message).toContain(`${path} is not executable`);
});

it.runIf(process.platform === 'linux')('says what each source lacked, and what to do', async () => {
  const store = new ProgramStore({ cache: await scratchFolder(), env: {} });
  const error = await refusalOf(store.obtain(tool({ condaPackage: 'tools' })));
  expect(error.permanent).toBe(false);
  expect(error.message.split('\n')).toEqual([
    'Cannot get tool 1.2.3.',
    '  PLANEYARD_BIN_DIR: not set',
    '  conda-forge: no micromamba, mamba or conda is on PATH',
    expect.stringMatching(/^ {2}image 127\.0\.0\.1:1\/tool:v1\.2\.3: cannot reach .*ECONNREFUSED/),
    expect.stringMatching(/^To fix it, .*PLANEYARD_BIN_DIR.*install micromamba.*PLANEYARD_REGISTRY/),
  ]);
});
