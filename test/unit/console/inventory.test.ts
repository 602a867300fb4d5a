import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { readSettings } from '../../../src/base/settings.ts';
import { Inventory } from '../../../src/console/inventory.ts';
import type { ToPage } from '../../../src/console/protocol.ts';
import { selfSigned } from '../../support/bare-server.ts';

test('lists a kind whose CRD is installed after the console has connected', async ({ onTestFinished }) => {
  const group = `/apis/${CONTROL_PLANE.apiVersion}`;
  const metadata = { name: 'late', uid: '1', resourceVersion: '1' };
  const answers = new Map<string, object>();
  const tls = await selfSigned('CN=host');
  const server = createServer(tls, ({ url = '' }, response) => {
    const answer = answers.get(url.split('?')[0]!);
    response.writeHead(answer ? 200 : 404, { 'content-type': 'application/json' });
    if (url.includes('watch=')) response.flushHeaders();
    else response.end(JSON.stringify(answer ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-inventory-'));
  const stop = new AbortController();
  onTestFinished(async () => {
    stop.abort();
    server.close().closeAllConnections();
    await rm(folder, { recursive: true });
  });
  const kubeconfig = {
    clusters: [
      {
        name: 'team',
        cluster: {
          server: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
          'certificate-authority-data': btoa(tls.cert),
        },
      },
    ],
    users: [{ name: 'team', user: {} }],
    contexts: [{ name: 'team', context: { cluster: 'team', user: 'team' } }],
  };
  await writeFile(join(folder, 'config'), JSON.stringify(kubeconfig));
  const settings = readSettings({ HOME: folder, KUBECONFIG: join(folder, 'config') });
  const inventory = new Inventory({ settings, entry: '' }, { context: 'team', isLocal: false, flags: [] });
  const messages: ToPage[] = [];
  inventory.subscribe((message) => messages.push(message));
  void inventory.run(stop.signal);
  const last = () => expect.poll(() => messages.at(-1), { timeout: 15_000 });
  await last().toMatchObject({ host: { isLoaded: true }, rows: [] });

  answers.set(group, { resources: [{ kind: 'ControlPlane', name: 'controlplanes', namespaced: false }] });
  answers.set(`${group}/controlplanes`, { metadata, items: [{ ...CONTROL_PLANE, metadata, spec: {} }] });
  await last().toMatchObject({ changed: [{ key: 'late' }] });
}, 40_000);
