import { spawn } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Browser, Page } from 'playwright-core';
import { parse } from 'yaml';
import { CONTROL_PLANE } from '../src/apis/control-plane/names.ts';
import { KubeClient } from '../src/kube/client.ts';
import type { KubeObject } from '../src/kube/objects.ts';
import { LOCAL_CONTEXT } from '../src/operator/local-host/home.ts';
import { type BareServer, startBareServer } from '../test/support/bare-server.ts';
import { addressOf, startChromium } from '../test/support/console.ts';
import { installPrograms } from '../test/support/install-programs.ts';
import { median, progress, timed } from './measure.ts';
import { clientOf, type Workbench } from './workbench.ts';

const PLANES = 2000;
const WRITERS = 8;
const ROUNDS = 5;
const CRD = 'deploy/crds/controlplanes.tenancy.kflex.kubestellar.org.yaml';

/** With the whole status of one that ran, since that is most of what the console reads. */
async function realPlane(bench: Workbench): Promise<KubeObject & { spec?: unknown; status?: unknown }> {
  await bench.planeyard('create', 'model', '--nodes', '1');
  const host = await clientOf(bench, LOCAL_CONTEXT);
  const plane = await host.get({ ...CONTROL_PLANE, name: 'model' }).finally(() => host.close());
  await bench.planeyard('down', '--purge');
  if (!plane) throw new Error('The plane that was created is gone.');
  return plane;
}

async function fill(
  client: KubeClient,
  { spec, status }: { spec?: unknown; status?: unknown },
): Promise<void> {
  // With no status subresource, one write stores a plane whole.
  const crd = (await readFile(CRD, 'utf8')).replace(/^ *subresources:\n *status: \{\}\n/m, '');
  await client.apply(parse(crd) as KubeObject);
  while (!(await client.discovery.serves(CONTROL_PLANE))) await delay(100);
  let next = 0;
  const writer = async (): Promise<void> => {
    while (next < PLANES)
      await client.create({ ...CONTROL_PLANE, metadata: { name: `plane-${++next}` }, spec, status });
  };
  await Promise.all(Array.from({ length: WRITERS }, writer));
}

function kubeconfigOf({ connection: { server, ca }, token }: BareServer): string {
  return JSON.stringify({
    clusters: [{ name: 'host', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: 'host', user: { token } }],
    contexts: [{ name: 'host', context: { cluster: 'host', user: 'host' } }],
  });
}

/** Looked for before each frame. Playwright's own waits look less often the longer they last. */
function untilRow(page: Page, text: RegExp): Promise<unknown> {
  return page.waitForFunction(
    `[...document.querySelectorAll('tbody tr')].some((row) => ${text}.test(row.textContent))`,
  );
}

/** Usable: the page is loaded, and a search has found the last plane. */
async function open(page: Page, url: string): Promise<void> {
  await page.goto(url);
  await untilRow(page, /^plane-1Ready/);
  await page.locator('[type=search]').fill(`plane-${PLANES}`);
  await untilRow(page, new RegExp(`^plane-${PLANES}Ready`));
}

async function round(
  { entry, env }: Workbench,
  browser: Browser,
  client: KubeClient,
  index: number,
): Promise<{ cold: number; warm: number; change: number }> {
  const [first, second] = await Promise.all([
    browser.newPage({ bypassCSP: true }),
    browser.newPage({ bypassCSP: true }),
  ]);
  const began = performance.now();
  const child = spawn(process.execPath, [entry, 'console', '--no-open', '--host', 'host'], { env });
  try {
    const url = await addressOf(child);
    await open(first, url);
    const cold = performance.now() - began;
    const warm = await timed(() => open(second, url));
    await second.locator('[type=search]').fill('');
    const name = `plane-${index + 2}`;
    const change = await timed(() =>
      Promise.all([
        client.patch({ ...CONTROL_PLANE, name }, { spec: { sleep: true } }),
        untilRow(second, new RegExp(`^${name}Asleep`)),
      ]),
    );
    return { cold, warm, change };
  } finally {
    child.kill();
    await Promise.all([first.close(), second.close()]);
  }
}

function line(name: string, samples: number[], targetMs: number): string {
  const [low, middle, high] = [Math.min(...samples), median(samples), Math.max(...samples)].map((ms) =>
    (ms / 1000).toFixed(2),
  );
  const verdict = median(samples) <= targetMs ? 'met' : 'MISSED';
  return `  ${name}: ${middle} s (median of ${samples.length}; ${low} to ${high}); target ${targetMs / 1000} s: ${verdict}`;
}

/** Copies of a real plane, in a real API server with no operator, and so with nothing that runs. */
export async function manyPlanes(bench: Workbench): Promise<string> {
  const [model, { paths }] = await Promise.all([realPlane(bench), installPrograms()]);
  const server = await startBareServer({ pathOf: (name) => paths[name] });
  const client = new KubeClient(server.connection, { fieldManager: 'bench' });
  let browser: Browser | undefined;
  try {
    progress(`storing ${PLANES} planes`);
    await fill(client, model);
    await writeFile(join(bench.folder, 'kubeconfig'), kubeconfigOf(server));
    browser = await startChromium();
    const rounds = [];
    for (let index = 0; index < ROUNDS; index++) rounds.push(await round(bench, browser, client, index));
    const { length } = JSON.stringify(await client.get({ ...CONTROL_PLANE, name: 'plane-1' }));
    return [
      `the console with ${PLANES} planes of ${(length / 1024).toFixed(1)} KiB:`,
      line(
        'usable, from the command',
        rounds.map(({ cold }) => cold),
        2000,
      ),
      line(
        'usable, from opening its address',
        rounds.map(({ warm }) => warm),
        2000,
      ),
      line(
        'a change shows',
        rounds.map(({ change }) => change),
        1000,
      ),
    ].join('\n');
  } finally {
    client.close();
    await browser?.close();
    await server.stop();
  }
}
