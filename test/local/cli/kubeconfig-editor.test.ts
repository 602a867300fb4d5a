import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { lockKubeconfig } from '../../../src/use-cases/kubeconfig/lock.ts';
import { havePrograms, programPath } from '../../support/programs.ts';
import { kubeconfigs, namesIn, request, USERS_OWN } from '../../unit/use-cases/kubeconfig/fixtures.ts';

const run = promisify(execFile);

async function kubectl(files, ...args) {
  const env = { KUBECONFIG: files.join(delimiter) };
  return (await run(programPath('kubectl'), ['config', ...args], { env })).stdout;
}

const view = async (files, ...args) => JSON.parse(await kubectl(files, 'view', '--raw', '-o=json', ...args));

describe.skipIf(!havePrograms)('with real kubectl', () => {
  it('each reads what the other wrote', async () => {
    const { editor, files } = kubeconfigs(USERS_OWN);
    await editor.addContext(request('no', { select: true }));
    await editor.setHostingContext('prod');
    expect(await view(files, '--minify')).toMatchObject({
      'current-context': 'no',
      clusters: [{ name: 'no-cluster', cluster: { server: 'https://127.0.0.1:6443' } }],
      users: [{ name: 'no-admin', user: { token: 'token-6443' } }],
    });

    await kubectl(files, 'rename-context', 'no', 'dev');
    expect(await editor.hostingContext()).toBe('prod');
    expect(await editor.removeContexts(({ plane }) => plane === 'no', 'prod')).toEqual(['dev']);
    const after = await view(files);
    expect([
      after['current-context'],
      ...namesIn([...after.contexts, ...after.clusters, ...after.users]),
    ]).toEqual(['prod', 'prod', 'prod-cluster', 'alice']);
  });

  it.each([[[undefined, undefined]], [[undefined, '', USERS_OWN]]])(
    'new entries go where it puts them (%#)',
    async (contents) => {
      const [ours, theirs] = [kubeconfigs(...contents), kubeconfigs(...contents)];
      await ours.editor.addContext(request('demo', { select: true }));
      await kubectl(theirs.files, 'set-context', 'demo');
      const places = ({ files, text }) =>
        files.map((file, index) => existsSync(file) && text(index).includes('name: demo'));
      expect(places(ours)).toEqual(places(theirs));
      expect(await kubectl(ours.files, 'current-context')).toBe('demo\n');
    },
  );

  it('it respects our lock', async () => {
    const { files, file } = kubeconfigs(USERS_OWN);
    await lockKubeconfig(file);
    await expect(kubectl(files, 'set-context', 'other')).rejects.toThrow('.lock: file exists');
  });
});

describe('in separate processes', () => {
  const folder = mkdtempSync(join(tmpdir(), 'planeyard-editor-'));
  const program = join(folder, 'edit.cjs');
  const contents = `
    import { KubeconfigEditor } from './editor.ts';
    import { lockKubeconfig } from './lock.ts';
    process.on('SIGXFSZ', () => {}); // Past the size limit, fail the write and live, as on a full disk.
    if (process.env.AS_NOBODY && process.getuid() === 0) process.setuid(65534); // Root may write anywhere.
    const [file, ...requests] = process.argv.slice(2);
    if (requests.length === 0) lockKubeconfig(file).then(() => { console.log('locked'); process.stdin.resume(); });
    for (const request of requests) new KubeconfigEditor(file.split(':')).addContext(JSON.parse(request));`;
  const resolveDir = join(import.meta.dirname, '../../../src/use-cases/kubeconfig');
  beforeAll(() =>
    build({ stdin: { contents, resolveDir }, bundle: true, platform: 'node', outfile: program }),
  );
  afterAll(() => rmSync(folder, { recursive: true }));
  const adding = (file, ...names) => [program, file, ...names.map((name) => JSON.stringify(request(name)))];

  it("no edit is lost, and a killed holder's lock is taken over", async () => {
    const config = kubeconfigs(USERS_OWN);
    const holder = spawn(process.execPath, [program, config.file]);
    onTestFinished(() => void holder.kill('SIGKILL'));
    await once(holder.stdout, 'data');
    holder.kill('SIGKILL');
    const groups = ['a', 'b', 'c', 'd'].map((letter) => [`${letter}1`, `${letter}2`]);
    await Promise.all(groups.map((names) => run(process.execPath, adding(config.file, ...names))));
    expect(namesIn(config.read().contexts).sort()).toEqual([...groups.flat(), 'prod']);
    expect(readdirSync(config.folder)).toEqual(['config0']);
  });

  it.each(['replaced', 'written in place'])(
    'a write that is cut short, as on a full disk, leaves a file that is %s as it was',
    async (how) => {
      const config = kubeconfigs(USERS_OWN);
      if (how !== 'replaced') linkSync(config.file, kubeconfigs(undefined).file);
      const limited = [
        '-c',
        'ulimit -f 1 && exec "$@"',
        'sh',
        process.execPath,
        ...adding(config.file, 'demo'),
      ];
      await expect(run('sh', limited)).rejects.toThrow('Cannot write the kubeconfig');
      expect(config.text()).toBe(USERS_OWN);
      expect(readdirSync(config.folder)).toEqual(['config0']);
    },
  );

  it('a read-only file is spared, and is in the way only if it has to change', async () => {
    const { folder, files, text } = kubeconfigs(USERS_OWN, '');
    const [readOnly, writable] = files;
    chmodSync(folder, 0o777);
    chmodSync(readOnly, 0o444);
    chmodSync(writable, 0o666);
    mkdirSync(join(folder, 'closed'), { mode: 0o555 });
    const add = (...list) =>
      run(process.execPath, adding(list.join(':'), 'demo'), { env: { AS_NOBODY: 'yes' } });
    await expect(add(readOnly)).rejects.toThrow(`Cannot write the kubeconfig ${readOnly}`);
    const { uid } = statSync(writable);
    await add(writable, readOnly, join(folder, 'closed/config'));
    expect([text(0), text(1)]).toEqual([USERS_OWN, expect.stringContaining('demo-admin')]);
    expect(statSync(writable).uid).toBe(uid);
  });
});
