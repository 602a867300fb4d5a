import { readdir, readFile, readlink, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textOfSecret } from '../../../src/kube/secrets.ts';
import type { Home } from '../../support/cli.ts';
import { filesUnder, folderOf, kubectl } from './fixture.ts';

export function secrecyCases(shared: { home: Home }) {
  test("Secrets are encrypted in etcd's files, and other objects are not", async () => {
    const { home } = shared;
    const demo = await home.clientOf('demo');
    const metadata = { name: 'at-rest' };
    await demo.create({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { text: 'hidden-marker' } });
    await demo.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { text: 'plain-marker' } });
    const folder = await folderOf(home, await home.clientOf('planeyard-local'), 'demo');
    const files = (await filesUnder(join(folder, 'data'))).filter((path) => !path.endsWith('.tmp'));
    const stored = Buffer.concat(await Promise.all(files.map((path) => readFile(path))));
    expect(stored.includes('plain-marker')).toBe(true);
    expect(stored.includes('k8s:enc:secretbox:v1')).toBe(true);
    expect(stored.includes('hidden-marker')).toBe(false);
  });

  test('every file is for its owner alone', async () => {
    const files = [shared.home.kubeconfig, ...(await filesUnder(shared.home.path))];
    expect(files.some((path) => path.endsWith('.key'))).toBe(true);
    const modes = await Promise.all(
      files.map(async (path) => [path, ((await stat(path)).mode & 0o777).toString(8)]),
    );
    expect(modes.filter(([, mode]) => mode !== '600')).toEqual([]);
  });

  test.runIf(process.platform === 'linux')('every port is on loopback', async () => {
    const listening = new Map<string, string>();
    for (const table of ['tcp', 'tcp6']) {
      for (const line of (await readFile(`/proc/net/${table}`, 'utf8').catch(() => '')).split('\n')) {
        const fields = line.trim().split(/\s+/);
        if (fields[3] === '0A') listening.set(`socket:[${fields[9]}]`, fields[1].split(':')[0]);
      }
    }
    const addresses: string[] = [];
    for (const { pid } of await shared.home.processes()) {
      for (const descriptor of await readdir(`/proc/${pid}/fd`)) {
        const address = listening.get(await readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => ''));
        if (address) addresses.push(address);
      }
    }
    expect([...new Set(addresses)]).toEqual(['0100007F']);
  });

  test('no key is in a log, a status, an Event or a command line', async () => {
    const { home } = shared;
    const host = await home.clientOf('planeyard-local');
    const secrets = await host.list({ apiVersion: 'v1', kind: 'Secret' });
    const keys = secrets.flatMap((secret) =>
      Object.entries(textOfSecret(secret)).filter(([name]) => name.endsWith('.key')),
    );
    expect(keys.map(([name]) => name)).toContain('encryption.key');
    const logs = (await filesUnder(home.path)).filter((path) =>
      /(\.log|(status|state|process)\.json)$/.test(path),
    );
    const exposed = [
      ...(await Promise.all(logs.map((path) => readFile(path, 'utf8')))),
      await kubectl(home, 'planeyard-local', 'get', 'controlplanes,events', '--all-namespaces', '-o', 'json'),
      ...(await home.processes()).map(({ command }) => command),
    ].join('\n');
    const traces = keys.flatMap(([, text]) => [text.split('\n')[2] ?? text, btoa(text)]);
    expect([...traces, 'PRIVATE KEY'].filter((trace) => exposed.includes(trace))).toHaveLength(0);
  });
}
