import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
  rmSync,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readSettings } from '../../../../src/base/settings.ts';
import { toYaml } from '../../../../src/base/yaml.ts';
import { loadKubeconfig } from '../../../../src/kube/kubeconfig.ts';
import { KubeconfigEditor } from '../../../../src/use-cases/kubeconfig/editor.ts';
import { kubeconfigs, namesIn, request, USERS_OWN } from './fixtures.ts';

const modeOf = (path) => statSync(path).mode & 0o777;

describe('forms of a file', () => {
  it.each([
    ['empty', ''],
    ['null', 'null\n'],
    ['an empty object', '{}'],
    [
      'null lists',
      'apiVersion: v1\nclusters: null\ncontexts:\nusers: ~\ncurrent-context: ""\nextensions: null\n',
    ],
    ['empty lists', 'clusters: []\ncontexts: []\nusers: []\n'],
    ['a byte order mark', `\ufeff${USERS_OWN}`],
    ['UTF-16', Buffer.from(`\ufeff${USERS_OWN}`, 'utf16le')],
    ['CR line ends', USERS_OWN.replaceAll('\n', '\r')],
    ['flow style', 'contexts: [{name: a, context: {}}]\n'],
  ])('adds to one that is or has %s', async (_, content) => {
    const { editor, read } = kubeconfigs(content);
    await editor.addContext(request('no', { select: true }));
    expect(read()).toMatchObject({ apiVersion: 'v1', kind: 'Config', 'current-context': 'no' });
    expect(read().contexts.at(-1)).toMatchObject({ name: 'no', context: { user: 'no-admin' } });
  });

  it.each([
    ['CRLF', USERS_OWN.replaceAll('\n', '\r\n')],
    ['a second document', `---\n${USERS_OWN}---\nkept: here\n`],
    [
      'indented lists',
      'apiVersion: v1\nkind: Config\nclusters:\n  - name: a\ncontexts:\n  - name: a\nusers:\n  - name: a\n',
    ],
  ])('keeps %s', async (_, content) => {
    const { editor, text } = kubeconfigs(content);
    await editor.addContext(request('demo'));
    await editor.removeContexts(() => true);
    expect(text()).toBe(content);
  });

  it('keeps the comments of a file that has nothing else', async () => {
    const { editor, text } = kubeconfigs('# Filled in by tools\n');
    await editor.addContext(request('demo'));
    expect(text()).toContain('# Filled in by tools');
    expect(namesIn(await editor.contexts())).toEqual(['demo']);
  });

  it('keeps JSON as JSON', async () => {
    const before = kubeconfigs(USERS_OWN).read();
    const { editor, text } = kubeconfigs(JSON.stringify(before, null, '\t'));
    await editor.addContext(request('demo'));
    expect(namesIn(JSON.parse(text()).contexts)).toEqual(['prod', 'demo']);
    await editor.removeContexts(() => true);
    expect(JSON.parse(text())).toEqual(before);
  });

  it('does not let a change reach another field through an anchor', async () => {
    const { editor, read } = kubeconfigs('current-context: &name prod\ncontexts: [{name: *name}]\n');
    await editor.addContext(request('demo', { select: true }));
    expect(namesIn(read().contexts)).toEqual(['prod', 'demo']);
    expect(read()['current-context']).toBe('demo');
  });

  it("leaves any tool's extension as it was", async () => {
    const { editor, file, read } = kubeconfigs('');
    const property = fc.asyncProperty(
      fc.dictionary(
        fc.string(),
        fc.oneof(fc.string({ unit: 'binary' }), fc.integer(), fc.constant(null), fc.boolean()),
      ),
      async (extension) => {
        writeFileSync(file, toYaml({ extensions: [{ name: 'tool', extension }] }));
        await editor.addContext(request('demo'));
        await editor.setHostingContext('demo');
        expect(read().extensions[0].extension).toEqual(extension);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it.each(['users: [{user: {token: "alices-secret\n', 'users: alices-secret\n', 'alices-secret'])(
    'leaves an unparsable file untouched, and does not quote it (%#)',
    async (content) => {
      const { editor, text, file, folder } = kubeconfigs(content);
      const error = await editor.addContext(request('demo')).catch((thrown) => thrown);
      expect(error.message).toContain(file);
      expect(error.message).not.toContain('alices-secret');
      expect(text()).toBe(content);
      expect(readdirSync(folder)).toEqual(['config0']);
    },
  );
});

describe('writing', () => {
  it('makes a private file and folder, and only when there is something to write', async () => {
    const folder = join(kubeconfigs().folder, '.kube');
    const editor = new KubeconfigEditor([join(folder, 'config')]);
    await editor.removeContexts(() => true);
    expect(existsSync(folder)).toBe(false);
    await editor.addContext(request('demo'));
    expect([modeOf(folder), modeOf(join(folder, 'config'))]).toEqual([0o700, 0o600]);
  });

  it('keeps the mode until it puts a key in', async () => {
    const { editor, file } = kubeconfigs(USERS_OWN);
    chmodSync(file, 0o664);
    await editor.setHostingContext('prod');
    expect(modeOf(file)).toBe(0o664);
    await editor.addContext(request('demo'));
    expect(modeOf(file)).toBe(0o600);
  });

  it.each([USERS_OWN, undefined])('writes through a link, dangling or not (%#)', async (content) => {
    const { folder, file, read } = kubeconfigs(content);
    const link = join(folder, 'link');
    symlinkSync('config0', link);
    symlinkSync('.', join(folder, 'here'));
    await new KubeconfigEditor([file, join(folder, 'here/config0'), link]).addContext(request('a'));
    await new KubeconfigEditor([link]).addContext(request('b'));
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect(namesIn(read().contexts).slice(-2)).toEqual(['a', 'b']);
  });

  it('writes into a file that has another name, whether it grows or shrinks', async () => {
    const { editor, files, text } = kubeconfigs(USERS_OWN);
    const link = `${files[0]}.link`;
    linkSync(files[0], link);
    chmodSync(link, 0o644);
    await editor.addContext(request('demo'));
    expect([readFileSync(link, 'utf8'), modeOf(link)]).toEqual([
      expect.stringContaining('demo-admin'),
      0o600,
    ]);
    await editor.removeContexts(() => true);
    expect([readFileSync(link, 'utf8'), text()]).toEqual([USERS_OWN, USERS_OWN]);
  });

  it('reads a pipe once, and says before a plane is made that it takes no context', async () => {
    const { editor, file } = kubeconfigs(undefined);
    execFileSync('mkfifo', [file]);
    const [contexts] = await Promise.all([editor.contexts(), editor.contexts(), writeFile(file, USERS_OWN)]);
    expect(namesIn(contexts)).toEqual(['prod']);
    expect(namesIn((await loadKubeconfig([file])).contexts)).toEqual(['prod']);
    await expect(editor.assertFree('demo', { host: 'local' })).rejects.toThrow(
      'a file that you can write before it',
    );
  });

  it('says that /dev/null keeps nothing', async () => {
    const warnings: string[] = [];
    await new KubeconfigEditor(['/dev/null'], undefined, undefined, (text) => warnings.push(text)).addContext(
      request('demo'),
    );
    expect(warnings).toEqual([expect.stringContaining('no context was saved')]);
  });

  it('names a path that is a folder', async () => {
    const { folder } = kubeconfigs();
    await expect(new KubeconfigEditor([folder]).addContext(request('demo'))).rejects.toThrow(
      `Cannot read the kubeconfig ${folder}`,
    );
  });
});

describe('locking', () => {
  it("waits while kubectl's lock is there", async () => {
    const { editor, files, text } = kubeconfigs(USERS_OWN, '');
    writeFileSync(`${files[1]}.lock`, '');
    const adding = editor.addContext(request('demo'));
    await expect.poll(() => lstatSync(`${files[0]}.lock`).isSymbolicLink()).toBe(true);
    writeFileSync(files[0], `${USERS_OWN}# Written by the holder\n`);
    rmSync(`${files[1]}.lock`);
    await adding;
    expect(text()).toMatch(/demo-admin[^]*# Written by the holder/);
  });

  it("names another program's stale lock, and leaves it", async () => {
    const { editor, file, folder } = kubeconfigs(USERS_OWN);
    writeFileSync(`${file}.lock`, '');
    utimesSync(`${file}.lock`, 1, 1);
    await expect(editor.select('prod')).rejects.toThrow(`delete ${file}.lock`);
    expect(readdirSync(folder)).toEqual(['config0', 'config0.lock']);
  });

  it('stops waiting when told to, and takes no lock of another machine', async () => {
    const { file, folder } = kubeconfigs(USERS_OWN);
    symlinkSync('planeyard-lock-v1@another-machine@1@0', `${file}.lock`);
    await expect(new KubeconfigEditor([file], AbortSignal.abort()).select('prod')).rejects.toThrow('aborted');
    expect(readdirSync(folder)).toEqual(['config0', 'config0.lock']);
  });

  it("loses no edit when many editors find a dead planeyard's lock at once", async () => {
    const { file, folder, read } = kubeconfigs(USERS_OWN);
    // This process's id with another start time is a process that has gone.
    const dead = `planeyard-lock-v1@${hostname()}@${process.pid}@0`;
    for (const lock of [`${file}.lock`, `${file}.lock.lock`]) symlinkSync(dead, lock);
    const names = Array.from({ length: 12 }, (_, index) => `plane${index}`);
    await Promise.all(names.map((name) => new KubeconfigEditor([file]).addContext(request(name))));
    expect(namesIn(read().contexts).sort()).toEqual([...names, 'prod'].sort());
    expect(readdirSync(folder)).toEqual(['config0']);
  });
});

it('takes the usual file for a list with only empty entries', () => {
  expect(readSettings({ HOME: '/home/me', KUBECONFIG: ':' }).kubeconfigFiles).toEqual([
    '/home/me/.kube/config',
  ]);
});
