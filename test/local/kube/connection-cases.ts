import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { promisify } from 'node:util';
import { expect, it, onTestFinished, vi } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import {
  connectionFromSecret,
  connectionOf,
  loadKubeconfig,
  renderKubeconfig,
} from '../../../src/kube/kubeconfig.ts';
import { freePort } from '../../support/free-port.ts';
import { programPath } from '../../support/programs.ts';
import { CONFIG_MAP, configMap, type Fixture, PATIENTLY } from './fixture.ts';

const run = promisify(execFile);
const VERSION = { path: '/version' };

async function whoAmI(client: KubeClient) {
  const review = await client.request<{ status: { userInfo: object } }>({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: {},
  });
  return review.status.userInfo;
}

async function temporaryFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-kube-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

export function connectionCases(fixture: Fixture) {
  async function clientFor(user: object) {
    const { server, ca } = fixture.server.connection;
    const file = join(await temporaryFolder(), 'config');
    const config = {
      clusters: [{ name: 'c', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
      users: [{ name: 'u', user }],
      contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    };
    await writeFile(file, JSON.stringify(config));
    return fixture.clientOf(await connectionOf(await loadKubeconfig([file]), {}, 'x'));
  }

  it('carries 100 requests on one connection', async () => {
    const { client, proxy } = await fixture.proxied();
    for (let count = 0; count < 100; count++) await client.request(VERSION);
    expect(proxy.accepted).toBe(1);
  });

  it('answers requests while more watches are open than the pool has sockets', async () => {
    const { client, proxy } = await fixture.proxied();
    const { resourceVersion } = await client.snapshot(CONFIG_MAP);
    const stop = new AbortController();
    const watch = {
      path: '/api/v1/configmaps',
      query: { watch: true, resourceVersion },
      signal: stop.signal,
    };
    await Promise.all(Array.from({ length: 40 }, () => client.stream(watch)));
    expect(await client.request(VERSION)).toHaveProperty('major');
    stop.abort();
    await expect.poll(() => proxy.open, PATIENTLY).toBe(1);
  });

  it('repeats a read or an apply on a stale socket, but never a create', async () => {
    const { namespace } = await fixture.workspace();
    const { client, proxy } = await fixture.proxied();
    await Promise.all([1, 2, 3].map(() => client.request(VERSION)));
    proxy.cutOnNextUse();
    expect(await client.list(CONFIG_MAP, { namespace })).toEqual([]);
    proxy.cutOnNextUse();
    await client.apply(configMap(namespace, 'applied'));
    proxy.cutOnNextUse();
    await expect(client.create(configMap(namespace, 'created'))).rejects.toMatchObject({
      code: 'ECONNRESET',
    });
    expect(await client.list(CONFIG_MAP, { namespace })).toHaveLength(1);
  });

  it('gives up on a frozen connection, and does not try its neighbours', async () => {
    const { client, proxy } = await fixture.proxied();
    await Promise.all([1, 2, 3].map(() => client.request(VERSION)));
    proxy.freeze();
    await expect(client.request({ ...VERSION, timeoutMs: 100 })).rejects.toMatchObject({
      code: 'ETIMEDOUT',
      message: expect.stringContaining(`127.0.0.1:${proxy.port} gave no answer`),
    });
    expect(await client.request(VERSION)).toHaveProperty('major');
  });

  it('ends a request on abort and on close', async () => {
    const { client, proxy } = await fixture.proxied();
    await Promise.all([1, 2].map(() => client.request(VERSION)));
    proxy.freeze();
    const stop = new AbortController();
    const [aborted, closed] = [client.request({ ...VERSION, signal: stop.signal }), client.request(VERSION)];
    await new Promise(setImmediate);
    stop.abort(new Error('no longer wanted'));
    await expect(aborted).rejects.toThrow('no longer wanted');
    client.close();
    await expect(closed).rejects.toThrow('Cannot reach');
    await expect(client.request(VERSION)).rejects.toThrow('is closed');
    expect(proxy.accepted).toBe(2);
  });

  it('names the server and the cause of a network failure', async () => {
    const server = `https://127.0.0.1:${await freePort()}`;
    await expect(fixture.client({ server }).get({ ...CONFIG_MAP, name: 'a' })).rejects.toMatchObject({
      name: 'Error',
      code: 'ECONNREFUSED',
      message: expect.stringContaining(`${server}: connect ECONNREFUSED`),
    });
  });

  it('does not take a wrong path prefix for a missing object', async () => {
    const client = fixture.client({ server: `${fixture.server.connection.server}/wrong` });
    await expect(client.get({ ...CONFIG_MAP, name: 'a' })).rejects.toThrow('/wrong/api/v1 answered 404');
  });

  it.each(['direct', 'dialled'])('checks the CA and the name on a %s connection', async (route) => {
    const { port, connection } = fixture.server;
    const dial = vi.fn(async () => {
      const socket = connect(port, '127.0.0.1');
      return Duplex.from({ readable: socket, writable: socket });
    });
    const ask = (overrides: object) =>
      fixture.client({ ...(route === 'dialled' && { dial }), ...overrides }).request(VERSION);

    await ask({ tlsServerName: 'localhost' });
    await ask({ tlsServerName: '::1' });
    await ask({ ca: undefined, insecure: true });
    for (const tlsServerName of ['other.test', '127.0.0.2']) {
      await expect(ask({ tlsServerName })).rejects.toMatchObject({ code: 'ERR_TLS_CERT_ALTNAME_INVALID' });
    }
    await expect(ask({ ca: connection.cert })).rejects.toThrow(/^Cannot reach .*certificate/);
    await expect(ask({ key: 'damaged' })).rejects.toThrow(/client certificate or key/);
    expect(dial.mock.calls.length > 0).toBe(route === 'dialled');
  });

  it('lets the process end while sockets are idle', async () => {
    const script = `
      import { connect } from 'node:net';
      import { Duplex } from 'node:stream';
      import { KubeClient } from './src/kube/client.ts';
      const connection = JSON.parse(process.env.CONNECTION);
      const dial = async () => {
        const socket = connect(${fixture.server.port}, '127.0.0.1');
        const tunnel = Duplex.from({ readable: socket, writable: socket });
        return Object.assign(tunnel, { ref: () => socket.ref(), unref: () => socket.unref() });
      };
      for (const client of [new KubeClient(connection), new KubeClient({ ...connection, dial })]) {
        for (const path of ['/livez', '/livez']) console.log(await client.request({ path }));
      }`;
    const env = { ...process.env, CONNECTION: JSON.stringify(fixture.server.connection) };
    // Under the minute after which idle sockets close anyway.
    const { stdout } = await run(process.execPath, ['--import=tsx', '--input-type=module', '-e', script], {
      env,
      timeout: 50_000,
    });
    expect(stdout).toBe('ok\n'.repeat(4));
  });

  it('renders a kubeconfig that works for kubectl and for us', async () => {
    const text = renderKubeconfig({
      ...fixture.server.connection,
      names: { cluster: 'no', user: '1e3', context: 'y' },
    });
    const folder = await temporaryFolder();
    await writeFile(join(folder, 'config'), text);
    const env = { HOME: folder, KUBECONFIG: join(folder, 'config') };
    expect((await run(programPath('kubectl'), ['get', '--raw=/api/v1'], { env })).stdout).toContain(
      'configmaps',
    );
    expect(await whoAmI(fixture.clientOf(connectionFromSecret(text, 'Secret a/b')))).toMatchObject({
      username: 'admin',
    });
  });

  it('impersonates', async () => {
    const client = await clientFor({
      token: fixture.server.token,
      as: 'zoë',
      'as-uid': '7',
      'as-groups': ['a, b', 'c'],
      'as-user-extra': { 'example.test/scope': ['x', 'y'] },
    });
    expect(await whoAmI(client)).toEqual({
      username: 'zoë',
      uid: '7',
      groups: ['a, b', 'c', 'system:authenticated'],
      extra: { 'example.test/scope': ['x', 'y'] },
    });
  });

  it('reads a token file again when the token is refused', async () => {
    const tokenFile = join(await temporaryFolder(), 'token');
    await writeFile(tokenFile, 'revoked\n');
    const client = await clientFor({ tokenFile });
    await expect(whoAmI(client)).rejects.toMatchObject({
      code: 401,
      message: expect.stringContaining('Log in again'),
    });
    await writeFile(tokenFile, `${fixture.server.token}\n`);
    expect(await whoAmI(client)).toMatchObject({ username: 'token-admin' });
  });

  it('runs a plugin again after a 401, once for all callers, and takes its certificate', async () => {
    const runs = join(await temporaryFolder(), 'runs');
    const apiVersion = 'client.authentication.k8s.io/v1';
    const { cert, key } = fixture.server.connection;
    const env = [
      { name: 'FIRST', value: JSON.stringify({ apiVersion, status: { token: 'revoked' } }) },
      {
        name: 'LATER',
        value: JSON.stringify({ apiVersion, status: { clientCertificateData: cert, clientKeyData: key } }),
      },
    ];
    const script = 'if [ -e "$0" ]; then printf %s "$LATER"; else printf %s "$FIRST"; fi; echo run >>"$0"';
    const client = await clientFor({
      exec: { apiVersion, command: '/bin/sh', args: ['-c', script, runs], env },
    });
    expect(await Promise.all([1, 2, 3].map(() => whoAmI(client)))).toMatchObject(
      Array(3).fill({ username: 'admin' }),
    );
    expect(await readFile(runs, 'utf8')).toBe('run\nrun\n');
  });
}
