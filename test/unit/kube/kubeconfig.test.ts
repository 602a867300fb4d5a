import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { execCredentials } from '../../../src/kube/exec-plugin.ts';
import { parseKubeconfig } from '../../../src/kube/kubeconfig-format.ts';
import {
  connectionFromSecret,
  connectionOf,
  inClusterConnection,
  loadKubeconfig,
  renderKubeconfig,
} from '../../../src/kube/kubeconfig.ts';

const SERVER = 'https://api.example.test';

let folder: string;
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'planeyard-kubeconfig-'));
});
afterEach(async () => {
  vi.useRealTimers();
  await rm(folder, { recursive: true });
});

async function write(name: string, content: string) {
  const path = join(folder, name);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
  return path;
}

function configText(user: object = {}, cluster: object = {}, context: object = {}) {
  return JSON.stringify({
    'current-context': 'x',
    clusters: [{ name: 'c', cluster: { server: SERVER, ...cluster } }],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u', ...context } }],
  });
}

const connect = (text: string, env = {}, context?: string) =>
  connectionOf(parseKubeconfig(text, 'test'), env, context);

function skipAhead(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
}

describe('loading', () => {
  it('lets the first file win, name by name', async () => {
    const file = fc.record({ current: fc.constantFrom('', 'a', 'b'), names: fc.subarray(['a', 'b', 'c']) });
    const property = fc.asyncProperty(fc.array(file, { maxLength: 4 }), async (files) => {
      const paths = files.map(({ current, names }, index) => {
        const users = names.map((name) => ({ name, user: { token: `from-${index}` } }));
        return write(String(index), JSON.stringify({ 'current-context': current, users }));
      });
      const merged = await loadKubeconfig(await Promise.all(paths));
      expect(merged['current-context']).toBe(files.find(({ current }) => current)?.current);
      expect(merged.users).toHaveLength(new Set(files.flatMap(({ names }) => names)).size);
      for (const { name, user } of merged.users) {
        expect(user.token).toBe(`from-${files.findIndex(({ names }) => names.includes(name))}`);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it('takes missing and empty files, a BOM, CRLF, null lists and unknown fields', async () => {
    const windows =
      '\ufeffclusters: null\r\nusers:\r\n- name: u\r\n  user:\r\n    exec: null\r\n    later: 1\r\n';
    const files = [
      join(folder, 'missing'),
      await write('empty', ''),
      await write('note', '# hi'),
      await write('w', windows),
    ];
    expect(await loadKubeconfig(files)).toEqual({
      clusters: [],
      contexts: [],
      users: [{ name: 'u', user: { later: 1 } }],
    });
  });

  it('finds files beside the kubeconfig that names them', async () => {
    for (const name of ['ca', 'cert', 'key', 'token']) await write(`keys/${name}`, `the ${name}`);
    const user = {
      'client-certificate': '../keys/cert',
      'client-key': '../keys/key',
      tokenFile: '../keys/token',
    };
    const plugins = ['./plugin', 'plugin'].map((command) => ({ name: command, user: { exec: { command } } }));
    const config = await loadKubeconfig([
      await write('plugins', JSON.stringify({ users: plugins })),
      await write('sub/config', configText(user, { 'certificate-authority': '../keys/ca' })),
    ]);
    expect(config.users.map((entry) => entry.user.exec?.command)).toEqual([
      join(folder, 'plugin'),
      'plugin',
      undefined,
    ]);
    const connection = await connectionOf(config, {});
    expect(connection).toMatchObject({ ca: 'the ca', cert: 'the cert', key: 'the key' });
    expect(await connection.credentials?.get()).toEqual({ token: 'the token' });
  });

  it.each([
    ['users:\n- user:\n    token: hunter2: x\n', 'line 3'],
    ['users:\n- user:\n    token: *hunter2\n', 'line 3'],
    ['users:\n- user:\n    token: [hunter2]\n', 'line 3: expected string at users[0].user.token'],
    ['hunter2', 'line 1: expected object at the top level'],
  ])('gives the place of a mistake in %j, and not the text', async (content, place) => {
    const file = await write('config', content);
    const error = await loadKubeconfig([file]).catch(inspect);
    expect(error).toContain(`${file}, ${place}`);
    expect(error).not.toContain('hunter2');
  });

  it('names a kubeconfig that cannot be read', async () => {
    await expect(loadKubeconfig([folder])).rejects.toThrow(`Cannot read the kubeconfig ${folder}`);
  });
});

describe('connectionOf', () => {
  it.each([
    ['', undefined, 'has no current context'],
    [configText(), 'y', 'has no context "y". Choose one of: x.'],
    [configText({}, {}, { cluster: 'gone' }), 'x', 'cluster "gone" is missing'],
    [configText({}, { server: '' }), 'x', 'has no server'],
    [configText({}, { server: 'http://localhost:8080' }), 'x', 'does not use TLS'],
    [configText({}, {}, { user: 'gone' }), 'x', 'user "gone" is missing'],
    [configText({ 'client-key': 'absent-key' }), 'x', 'Cannot read the client-key of context "x"'],
    [configText({ 'auth-provider': { name: 'gcp' } }), 'x', 'auth-provider "gcp"'],
    [
      configText({}, { 'certificate-authority-data': 'YQ==', 'insecure-skip-tls-verify': true }),
      'x',
      'Remove one',
    ],
  ])('explains unusable kubeconfig %#', async (text, context, message) => {
    await expect(connect(text, {}, context)).rejects.toThrow(message);
  });

  it('prefers proxy-url to the environment', async () => {
    const env = { HTTPS_PROXY: 'http://env.test' };
    expect((await connect(configText(), env)).proxyUrl).toBe('http://env.test/');
    expect((await connect(configText({}, { 'proxy-url': 'http://own.test' }), env)).proxyUrl).toBe(
      'http://own.test',
    );
  });

  it('uses an OIDC id-token until it expires', async () => {
    const token = `e30.${Buffer.from(JSON.stringify({ exp: Date.now() / 1000 + 600 })).toString('base64url')}.x`;
    const { credentials } = await connect(
      configText({ 'auth-provider': { name: 'oidc', config: { 'id-token': token } } }),
    );
    expect(await credentials?.get()).toEqual({ token });
    skipAhead(601_000);
    await expect(credentials?.get()).rejects.toThrow('Run any kubectl command');
  });
});

describe('credential plugins', () => {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const shell = (script: string) => ({ apiVersion, command: '/bin/sh', args: ['-c', script] });
  const printing = (status: string) =>
    shell(`printf '{"apiVersion":"${apiVersion}","status":%s}' "${status}"`);

  it('passes the environment and the cluster', async () => {
    const script = `const { KUBERNETES_EXEC_INFO: info, OUTER, INNER } = process.env;
      console.log(JSON.stringify({ apiVersion: '${apiVersion}', status: { token: JSON.stringify([JSON.parse(info), OUTER, INNER]) } }))`;
    const exec = {
      apiVersion,
      command: process.execPath,
      args: ['-e', script],
      provideClusterInfo: true,
      env: [{ name: 'INNER', value: 'in' }],
    };
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
    const text = configText({ exec }, { 'certificate-authority-data': 'YQ==', extensions });
    const given = await (await connect(text, { OUTER: 'out', INNER: 'lost' })).credentials?.get();
    const cluster = { server: SERVER, 'certificate-authority-data': 'YQ==', config: { audience: 'a' } };
    expect(JSON.parse(given?.token ?? '')).toEqual([
      { apiVersion, kind: 'ExecCredential', spec: { interactive: false, cluster } },
      'out',
      'in',
    ]);
  });

  it('runs once for all callers, and again on expiry or refusal', async () => {
    const expiry = new Date(Date.now() + 600_000).toISOString();
    const plugin = printing(`{\\"token\\":\\"pid-$$\\",\\"expirationTimestamp\\":\\"${expiry}\\"}`);
    const source = execCredentials(plugin, { env: {}, cluster: {} });
    const [first, concurrent] = await Promise.all([source.get(), source.get()]);
    expect([concurrent, await source.get()]).toEqual([first, first]);

    source.reject(first);
    const second = await source.get();
    expect(second).not.toEqual(first);
    source.reject(first);
    expect(await source.get()).toEqual(second);
    skipAhead(601_000);
    expect(await source.get()).not.toEqual(second);
  });

  it.each([
    [{ apiVersion, command: './absent-plugin', installHint: 'Get it here.' }, 'was not found. Get it here.'],
    [shell('printf hunter%s 2; exit 3'), 'exit code 3'],
    [shell('printf hunter%s 2'), 'did not print JSON'],
    [shell('echo {}'), `did not answer in ${apiVersion}`],
    [printing('{}'), 'neither a token nor a certificate'],
    [{ ...shell(''), apiVersion: 'v1alpha1' }, 'needs exec.apiVersion'],
    [{ ...shell(''), interactiveMode: 'Always' }, 'insists on a terminal'],
  ])('explains failure %#', async (exec, message) => {
    const error = await connect(configText({ exec }))
      .then(({ credentials }) => credentials?.get())
      .catch(inspect);
    expect(error).toContain(message);
    expect(error).not.toContain('hunter2');
  });

  it('ends a plugin that hangs', async () => {
    const plugin = { apiVersion, command: process.execPath, args: ['-e', 'setInterval(() => {}, 1000)'] };
    const source = execCredentials(plugin, { env: {}, cluster: {}, timeoutMs: 50 });
    await expect(source.get()).rejects.toThrow('did not finish in 0.05 s');
  });

  it('is passed over for a written token', async () => {
    expect(await connect(configText({ token: 't', exec: shell('') }))).toMatchObject({
      token: 't',
      credentials: undefined,
    });
  });
});

describe('inClusterConnection', () => {
  const env = { KUBERNETES_SERVICE_HOST: 'fd00::1', KUBERNETES_SERVICE_PORT: '443' };

  it('is undefined outside a pod, and with no token', async () => {
    expect(await inClusterConnection({}, folder)).toBeUndefined();
    expect(await inClusterConnection(env, folder)).toBeUndefined();
  });

  it('reads the token again after a minute, and keeps the last while the file is away', async () => {
    await Promise.all([write('token', 'first\n'), write('ca.crt', 'the ca'), write('namespace', 'demo')]);
    const connection = await inClusterConnection(env, folder);
    expect(connection).toMatchObject({ server: 'https://[fd00::1]:443', ca: 'the ca', namespace: 'demo' });
    const tokenAfter = async (ms: number) => {
      skipAhead(ms);
      return (await connection?.credentials?.get())?.token;
    };
    expect(await tokenAfter(0)).toBe('first');
    await write('token', 'second');
    expect([await tokenAfter(59_000), await tokenAfter(1000)]).toEqual(['first', 'second']);
    await rm(join(folder, 'token'));
    expect(await tokenAfter(60_000)).toBe('second');
  });
});

describe('connectionFromSecret', () => {
  it.each([
    ['users[0].user.exec', configText({ exec: { command: 'plugin' } })],
    ['users[0].user.auth-provider', configText({ 'auth-provider': {} })],
    ['users[0].user.tokenFile', configText({ tokenFile: 'token' })],
    ['users[0].user.client-key', configText({ 'client-key': 'key' })],
    ['users[0].user.client-certificate', configText({ 'client-certificate': 'cert' })],
    ['clusters[0].cluster.certificate-authority', configText({}, { 'certificate-authority': 'ca' })],
    ['clusters[0].cluster.proxy-url', configText({}, { 'proxy-url': 'http://proxy.test' })],
    ['clusters[0].cluster.insecure-skip-tls-verify', configText({}, { 'insecure-skip-tls-verify': true })],
  ])('refuses %s', (field, text) => {
    expect(() => connectionFromSecret(text, 'Secret a/b')).toThrow(`Secret a/b: ${field} is not allowed`);
  });

  it('takes harmless settings, and a lone context that is not current', () => {
    const text = configText(
      { token: 't', exec: null },
      { 'insecure-skip-tls-verify': false },
      { namespace: 'n' },
    );
    expect(connectionFromSecret(text.replace('"current-context":"x",', ''), 'Secret a/b')).toEqual({
      server: SERVER,
      token: 't',
      namespace: 'n',
    });
  });

  it('reads back whatever was rendered', () => {
    const text = fc.oneof(
      fc.string({ minLength: 1, unit: 'grapheme' }),
      fc.constantFrom('no', '1e3', 'null', '0644', 'a: b'),
    );
    const content = fc.record({
      ca: text,
      cert: text,
      key: text,
      tlsServerName: text,
      token: fc.base64String({ minLength: 4 }),
    });
    const property = fc.property(
      content,
      fc.record({ cluster: text, user: text, context: text }),
      (fields, names) => {
        const rendered = renderKubeconfig({ server: SERVER, ...fields, names });
        expect(connectionFromSecret(rendered, 'Secret a/b')).toEqual({ server: SERVER, ...fields });
      },
    );
    fc.assert(property, { seed: 1 });
  });
});
