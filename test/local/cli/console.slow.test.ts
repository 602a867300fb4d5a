import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { get, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { Browser, Locator, Page, WebSocketRoute } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { MEMBERSHIP } from '../../../src/apis/membership/names.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { DEFAULT_KARMADA_VERSION } from '../../../src/plane/features/karmada/spec.ts';
import { selfSigned } from '../../support/bare-server.ts';
import { type Home, makeHome, succeeded } from '../../support/cli.ts';
import { accessibilityProblems, addressOf, CHROMIUM, startChromium } from '../../support/console.ts';
import { eventually } from '../../support/eventually.ts';
import { startFaultProxy } from '../../support/fault-proxy.ts';
import { configMap, hookOf, hostPlane } from '../../support/hooks.ts';
import { havePrograms, lacks } from '../../support/programs.ts';
import { tarballOf } from '../../unit/karmada/tarballs.ts';

const HOSTILE = '<img src=x onerror=alert(1)>';
const SOON = { timeout: 30_000, interval: 100 };

/** For the editor. It makes the API server log who asks for a Secret. */
const AUDIT = `  components:
    apiServer:
      extraArgs: { audit-policy-file: "file:policy.yaml", audit-log-path: "-", audit-log-format: legacy }
      files:
        policy.yaml:
          text: |
            apiVersion: audit.k8s.io/v1
            kind: Policy
            rules: [{ level: Metadata, resources: [{ resources: [secrets] }] }]
`;

// The tests are one visit, in order.
describe.skipIf(!havePrograms || lacks(CHROMIUM, 'chromium on PATH'))(
  'the console',
  { timeout: 240_000 },
  () => {
    let home: Home;
    let host: KubeClient;
    let browser: Browser;
    let url: string;
    let page: Page;
    /** All that the console has sent to a page. */
    const received: string[] = [];
    const pageErrors: string[] = [];

    const startConsole = (flags: string[] = [], env = {}) =>
      addressOf(home.start(['console', '--no-open', ...flags], { env }).child);
    const kubectl = async (context: string, ...args: string[]) =>
      succeeded(await home.kubectl(['--context', context, ...args]));
    const onHost = (...args: string[]) => kubectl('planeyard-local', ...args);
    const stored = (name: string): Promise<any> => host.get({ ...CONTROL_PLANE, name });
    const planeOf = (name: string, spec: object) => ({ ...CONTROL_PLANE, metadata: { name }, spec });

    async function newPage(): Promise<Page> {
      const made = await browser.newPage();
      made.setDefaultTimeout(SOON.timeout);
      made.on('pageerror', (error) => pageErrors.push(error.message));
      made.on('console', (message) => message.type() === 'error' && pageErrors.push(message.text()));
      made.on('websocket', (socket) =>
        socket.on('framereceived', ({ payload }) => received.push(String(payload))),
      );
      return made;
    }

    const dialog = () => page.getByRole('dialog');
    const button = (name: string, within: Page | Locator = page) =>
      within.getByRole('button', { name, exact: true });
    const card = (title: string) =>
      page.locator('section', { has: page.getByRole('heading', { name: title }) });
    const shows = (where: Locator, text: string | RegExp) =>
      eventually(() => where.innerText(), SOON).toMatch(text);
    const listed = (on = page) => on.getByRole('table', { name: 'Planes' }).getByRole('link').allInnerTexts();
    const focused = () => page.locator(':focus').innerText();

    /** Accessible in both themes, and no wider than a phone's window. */
    async function looksRight(on = page): Promise<void> {
      expect(await accessibilityProblems(on)).toEqual([]);
      await on.setViewportSize({ width: 380, height: 720 });
      const tooWide = await on.evaluate(
        `[...document.querySelectorAll('html, dialog, .card')].filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.innerText)`,
      );
      await on.setViewportSize({ width: 1280, height: 720 });
      expect(tooWide).toEqual([]);
    }

    /** Submits the open dialog, closes it when the action has ended, and returns how it ended. */
    async function submit(command: string | RegExp): Promise<string> {
      await shows(dialog().locator('.command code'), command);
      await dialog().locator('footer button').last().click();
      const outcome = dialog().locator('form > [aria-live] > .notice');
      const text = await outcome.innerText({ timeout: 200_000 });
      await page.keyboard.press('Escape');
      await dialog().waitFor({ state: 'detached' });
      return text.replace(/\s+/g, ' ');
    }

    async function watches(): Promise<number> {
      const counts = (await onHost('get', '--raw', '/metrics')).matchAll(
        /^apiserver_longrunning_requests\{.*resource="controlplanes".*verb="WATCH".*\} (\d+)$/gm,
      );
      return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
    }

    beforeAll(async () => {
      // As in CI, there is no Karmada to run. CRDs are supplied, so that its hub cannot ask GitHub for them.
      home = await makeHome({ PLANEYARD_BIN_DIR: undefined });
      home.env.PLANEYARD_ARTIFACTS = home.folder;
      const release = join(home.folder, 'karmada', `v${DEFAULT_KARMADA_VERSION}`);
      await mkdir(release, { recursive: true });
      await writeFile(join(release, 'crds.tar.gz'), tarballOf());
      [browser] = await Promise.all([startChromium(), home.must(['up'])]);
      host = await home.clientOf('planeyard-local');
      url = await startConsole();
      page = await newPage();
    }, 240_000);
    afterEach(async () => {
      await page.keyboard.press('Escape');
      expect(pageErrors.splice(0)).toEqual([]);
    });
    afterAll(async () => {
      await browser?.close();
      await home?.dispose();
    });

    test('answers only on 127.0.0.1, with its token, to its own origin and host name', async () => {
      const { origin, port } = new URL(url);
      const statusOf = async (address: string, headers: OutgoingHttpHeaders = {}) => {
        const [response] = (await once(get(address, { headers }), 'response')) as [IncomingMessage];
        const socket = new WebSocket(`${address}live`, { headers });
        const live = await once(socket, 'open').then(
          () => 101,
          (error: Error) => Number(/\d+/.exec(error.message)),
        );
        socket.terminate();
        return [response.resume().statusCode, live];
      };
      expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\w-]{32}\/$/);
      expect(await statusOf(url, { origin })).toEqual([200, 101]);
      expect(await statusOf(`${origin}/`)).toEqual([403, 403]);
      expect(await statusOf(`${origin}/${'a'.repeat(32)}/`)).toEqual([403, 403]);
      expect(await statusOf(url, { origin: 'http://other.test' })).toEqual([403, 403]);
      expect(await statusOf(url, { origin: 'http://127.0.0.1:1' })).toEqual([403, 403]);
      expect(await statusOf(url, { host: `other.test:${port}` })).toEqual([403, 403]);
      // On Linux this is loopback too, and reaches a server that listens on every address.
      if (process.platform === 'linux')
        await expect(once(connect(Number(port), '127.0.0.2'), 'connect')).rejects.toThrow('ECONNREFUSED');
    });

    test('says what to do on a host with nothing', async () => {
      const screens = { stores: 'There is none yet', fleets: 'No fleets yet', planes: 'No planes yet' };
      for (const [name, text] of Object.entries(screens)) {
        await page.goto(`${url}#/${name}`);
        await shows(page.getByRole('main'), text);
      }
      await looksRight();
    });

    test('creates a plane by keyboard alone', async () => {
      await page.reload();
      await button('Create your first plane').waitFor();
      await page.keyboard.press('Tab');
      expect(await focused()).toBe('Skip to the content');
      await page.keyboard.press('Enter');
      await page.keyboard.press('Tab');
      expect(await focused()).toMatch('Create a plane');
      await page.keyboard.press('Enter');
      await dialog().waitFor();
      await page.keyboard.type(HOSTILE);
      await shows(dialog(), 'Not valid yet');
      await shows(dialog().locator('.command code'), `planeyard create '${HOSTILE}'`);
      await page.keyboard.press('ControlOrMeta+a');
      // Name, type, version, store and nodes. A letter chooses from a list.
      for (const typed of ['demo', '', '1.33', 'A s', '1']) {
        await page.keyboard.type(typed);
        await page.keyboard.press('Tab');
      }
      await shows(dialog().getByRole('group', { name: 'Manifest' }), /name: demo[^]*count: 1/);
      await shows(dialog(), 'planeyard create demo --version 1.33 --backend shared --nodes 1 --no-switch');
      await looksRight();
      await page.keyboard.press('Enter');
      await eventually(() => dialog().innerText()).toMatch(/demo is ready|did not work/);
      await shows(dialog(), 'demo is ready');
      expect(await focused()).toBe('Close');
      await page.keyboard.press('Enter');
      await shows(page.getByRole('heading', { level: 1 }), /demo\s+Ready/);
      expect(await kubectl('demo', 'get', 'nodes', '-o', 'name')).toMatch(/^node\/\S+\n$/);
    });

    test("shows a plane's nodes, first start, certificates and Events", async () => {
      await shows(card('Details'), '1 simulated');
      await shows(card('First start'), /API server\s+[\d.]+ s/);
      const steps = await card('First start').getByRole('listitem').count();
      await button('Show every part').click();
      await eventually(() => card('First start').getByRole('listitem').count(), SOON).toBeGreaterThan(steps);
      await shows(
        card('Certificates and backups'),
        /Created[^]*Now[^]*Certificates are renewed[^]*CAs expire/,
      );
      await looksRight();
      await page.getByRole('link', { name: 'Events' }).click();
      await shows(card('Events'), 'SyncSuccess');
      await looksRight();
    });

    test('says what an edit will restart, applies it, and follows the log as text', async () => {
      await button('Edit').click();
      const editor = dialog().getByRole('textbox');
      await eventually(() => editor.inputValue(), SOON).toMatch('name: demo');
      const manifest = await editor.inputValue();
      await editor.fill(`${manifest}  colour: blue\n`);
      await shows(dialog(), /This would be refused[^]*colour/);
      expect(await button('Apply').isDisabled()).toBe(true);
      await editor.fill(manifest + AUDIT);
      await shows(dialog().locator('.effects'), /restart.*kube-apiserver/);
      await looksRight();
      expect(await submit('planeyard apply -f plane.yaml')).toMatch(/^Done/);

      await page.getByRole('link', { name: 'Components' }).click();
      await shows(card('Flags'), /--audit-log-format=legacy\s+from the spec/);
      await shows(page.getByRole('log'), 'Serving securely');
      await home.kubectl(['--context', 'demo', 'get', 'secrets', '--as', HOSTILE]);
      await shows(page.getByRole('log'), HOSTILE);
      expect(await page.locator('img').count()).toBe(0);
      await looksRight();
      await button('kube-controller-manager').click();
      await shows(page.getByRole('log', { name: 'Log of kube-controller-manager' }), 'controllermanager.go');
      await page.getByRole('link', { name: 'Overview' }).click();
    });

    test('backs up, sleeps, wakes, and restores once the name is typed', async () => {
      await kubectl('demo', 'create', 'configmap', 'kept');
      await button('Back up').click();
      expect(await submit('planeyard backup demo')).toMatch(/^Done demo is backed up/);
      await shows(card('Certificates and backups'), /Backed up[^]*Now/);
      await kubectl('demo', 'delete', 'configmap', 'kept');

      await button('Sleep').click();
      expect(await submit('planeyard sleep demo')).toBe('Done demo is asleep.');
      expect((await stored('demo')).spec.sleep).toBe(true);
      await shows(page.getByRole('heading', { level: 1 }), 'Asleep');

      await button('Restore').click();
      await shows(dialog().locator('.command code'), '.backup');
      await dialog().getByLabel('Type demo to confirm').fill('other');
      expect(await button('Restore', dialog()).isDisabled()).toBe(true);
      await dialog().getByLabel('Type demo to confirm').fill('demo');
      await looksRight();
      expect(await submit(/^planeyard restore demo --from demo-\S+\.backup$/)).toBe('Done demo is restored.');

      await button('Wake').click();
      expect(await submit('planeyard wake demo')).toBe('Done demo is ready.');
      expect(await kubectl('demo', 'get', 'configmap', 'kept', '-o', 'name')).toBe('configmap/kept\n');
    });

    test('upgrades, clones, and deletes once the name is typed', async () => {
      await button('Upgrade').click();
      await dialog().getByRole('textbox').fill('1.34');
      expect(await submit('planeyard upgrade demo --version 1.34')).toMatch(
        /^Done demo runs Kubernetes 1\.34/,
      );
      expect(await kubectl('demo', 'get', '--raw', '/version')).toContain('"minor": "34"');

      await button('Clone').click();
      await dialog().getByRole('textbox').fill('copy');
      expect(await submit('planeyard clone demo copy --no-switch')).toMatch(/^Done copy is a clone/);
      expect(await kubectl('copy', 'get', 'configmap', 'kept', '-o', 'name')).toBe('configmap/kept\n');

      // The server asks for the name too.
      const socket = new WebSocket(`${url}live`);
      const answers: string[] = [];
      await once(
        socket.on('message', (data: Buffer) => answers.push(data.toString())),
        'open',
      );
      const params = { verb: 'delete', target: { label: 'copy' }, confirmed: 'demo' };
      socket.send(JSON.stringify({ id: 1, method: 'act', params }));
      await eventually(() => answers.join(), SOON).toMatch('Type copy to confirm. Nothing was changed.');
      socket.close();

      await page.goto(`${url}#/planes/copy`);
      await shows(page.getByRole('heading', { level: 1 }), 'copy');
      await button('Delete').click();
      expect(await button('Delete', dialog()).isDisabled()).toBe(true);
      await dialog().getByLabel('Type copy to confirm').fill('copy');
      expect(await submit('planeyard delete copy')).toBe('Done copy is deleted.');
      expect(await stored('copy')).toBeUndefined();
      await eventually(listed, SOON).toEqual(['demo']);
    });

    test('lists what needs attention first, with its cause as text and its fix, and searches and filters', async () => {
      await host.apply(hookOf('faulty', [configMap(HOSTILE)]));
      await host.apply(hostPlane('troubled', ['faulty']));
      await host.apply(planeOf('dozing', { type: 'k8s', sleep: true }));
      await shows(card('Needs attention'), HOSTILE);
      await eventually(listed, SOON).toEqual(['troubled', 'demo', 'dozing']);
      await looksRight();

      await page.getByRole('searchbox').fill('DOZ');
      await eventually(listed, SOON).toEqual(['dozing']);
      await page.getByRole('searchbox').fill('');
      await page.getByRole('combobox', { name: 'Type' }).selectOption('k8s');
      await eventually(listed, SOON).toEqual(['demo', 'dozing']);
      await button('1 Asleep or idle').click();
      await eventually(listed, SOON).toEqual(['dozing']);
      await page.getByRole('combobox', { name: 'Type' }).selectOption('');
      await page.getByRole('button', { name: 'Need attention' }).click();
      // On an old etcd, a plane in a shared store has a warning.
      await eventually(async () => (await listed()).join(), SOON).toMatch(/^troubled(,demo)?$/);

      await button('Edit', card('Needs attention')).click();
      await shows(dialog(), 'Edit: troubled');
      await button('Cancel').click();
      await card('Needs attention').getByRole('link', { name: 'troubled' }).click();
      await shows(card('Hooks'), HOSTILE);
      await button('Retry hooks').click();
      expect(await submit('planeyard retry troubled')).toContain(HOSTILE);
      expect(await page.locator('img').count()).toBe(0);
      await looksRight();
    });

    test('shows pools and stores', async () => {
      await home.must(['pool', 'create', 'warm', '--size', '0']);
      await page.getByRole('link', { name: 'Pools and stores' }).click();
      await shows(page.getByRole('table', { name: 'Pools' }), /warm\s+Ready\s+k8s\s+0 of 0/);
      await shows(page.getByRole('table', { name: 'Shared stores' }), /Ready\s+3\.\d+\.\d+\s+1\s/);
      await looksRight();
    });

    // This late, since a new host's own controllers take a while to begin their watches.
    test('has one watch for all its tabs', async () => {
      const before = await watches();
      const { child } = home.start(['console', '--no-open']);
      const address = await addressOf(child);
      const tabs = await Promise.all([newPage(), newPage(), newPage()]);
      for (const tab of tabs) {
        await tab.goto(address);
        await eventually(() => listed(tab), SOON).toContain('demo');
      }
      await eventually(watches, SOON).toBe(before + 1);
      for (const tab of tabs) await tab.close();
      child.kill('SIGINT');
      await eventually(watches, SOON).toBe(before);
    });

    test('shows why a join is refused, and a link that does not work', async () => {
      await host.apply(planeOf('hub', { type: 'karmada', sleep: true }));
      await page.goto(`${url}#/planes/demo`);
      await button('Join a hub').click();
      expect(await submit('planeyard join demo --to hub')).toMatch(/^That did not work .*hub/);

      const spec = { hub: { name: 'hub' }, member: { name: 'demo' } };
      await host.apply({ ...MEMBERSHIP, metadata: { name: 'link' }, spec });
      await page.getByRole('link', { name: 'Fleets' }).click();
      await shows(card('hub'), /0 of 1 links work[^]*Karmada hub/);
      await shows(page.getByRole('list', { name: 'Members of hub' }), /demo\s+(Joining|Not working)\s+.*hub/);
      await looksRight();
    });

    test('sends no key, not even one in a spec, but for the kubeconfig that is asked for', async () => {
      const { key } = await selfSigned('CN=mine');
      const files = { 'mine.key': { text: key } };
      await host.patch(
        { ...CONTROL_PLANE, name: 'dozing' },
        { spec: { components: { apiServer: { files } } } },
      );
      await page.goto(`${url}#/planes/dozing`);
      await shows(page.getByRole('heading', { level: 1 }), 'dozing');
      await button('Edit').click();
      const editor = dialog().getByRole('textbox');
      await eventually(() => editor.inputValue(), SOON).toMatch('(hidden by the console)');
      await editor.fill(`${await editor.inputValue()}  ttl: 9h\n`);
      // Another client has set this, so an apply cannot remove it.
      await editor.fill((await editor.inputValue()).replace('  sleep: true\n', ''));
      await shows(dialog().locator('.effects'), /keeps spec\.sleep/);
      expect(await submit('planeyard apply')).toMatch(/^Done .* keeps spec\.sleep\.$/);
      expect((await stored('dozing')).spec).toMatchObject({
        ttl: '9h',
        components: { apiServer: { files } },
      });

      // As PEM, as a line of the one above, and as base64 of PEM.
      const withKeys = () =>
        received.filter((text) =>
          ['PRIVATE KEY', key.split('\n')[2]!, 'LS0tLS1CRUdJTi'].some((it) => text.includes(it)),
        );
      expect(received.join()).toContain('mine.key');
      expect(withKeys()).toEqual([]);

      await page.goto(`${url}#/planes/demo`);
      await shows(page.getByRole('heading', { level: 1 }), 'demo');
      await button('Download kubeconfig').click();
      const [download] = await Promise.all([
        page.waitForEvent('download'),
        submit('planeyard kubeconfig demo'),
      ]);
      expect(download.suggestedFilename()).toBe('demo.kubeconfig');
      expect(await readFile(await download.path(), 'utf8')).toBe(await home.must(['kubeconfig', 'demo']));
      expect(withKeys()).toHaveLength(1);
    });

    test('shows that it loads, and catches up when it has lost the console', async () => {
      const tab = await newPage();
      const sockets: WebSocketRoute[] = [];
      let isOpen = false;
      await tab.routeWebSocket(/live$/, (socket) => {
        sockets.push(socket);
        if (isOpen) socket.connectToServer();
      });
      await tab.goto(url);
      await tab.getByRole('status', { name: 'Loading Planes' }).waitFor();
      await eventually(() => sockets, SOON).toHaveLength(1);
      isOpen = true;
      await sockets[0]!.close();
      await eventually(() => listed(tab), SOON).toContain('troubled');

      isOpen = false;
      await sockets.at(-1)!.close();
      await shows(tab.getByRole('alert'), 'The console does not answer');
      await looksRight(tab);
      await host.apply(planeOf('meanwhile', { type: 'k8s', sleep: true }));
      await eventually(async () => (await stored('meanwhile')).status, SOON).toBeDefined();
      expect(await listed(tab)).toHaveLength(4);
      isOpen = true;
      await sockets.at(-1)!.close();
      await eventually(() => listed(tab), SOON).toContain('meanwhile');
      expect(await tab.getByRole('alert').count()).toBe(0);
      await tab.close();
    });

    test('tells a user which right is missing, and catches up when it has lost the host', async ({
      onTestFinished,
    }) => {
      const { server, ca } = host.connection;
      const proxy = await startFaultProxy(Number(new URL(server).port));
      onTestFinished(() => proxy.stop());
      await onHost('create', 'serviceaccount', 'viewer');
      await onHost('create', 'clusterrole', 'viewer', '--verb=get,list,watch', '--resource=controlplanes');
      await onHost('create', 'clusterrole', 'lister', '--verb=list', '--resource=karmadas');
      for (const role of ['viewer', 'lister'])
        await onHost(
          'create',
          'clusterrolebinding',
          role,
          `--clusterrole=${role}`,
          '--serviceaccount=default:viewer',
        );
      const cluster = {
        server: `https://127.0.0.1:${proxy.port}`,
        'certificate-authority-data': btoa(String(ca)),
      };
      const kubeconfig = join(home.folder, 'viewer');
      await writeFile(
        kubeconfig,
        JSON.stringify({
          clusters: [{ name: 'team', cluster }],
          users: [{ name: 'viewer', user: { token: (await onHost('create', 'token', 'viewer')).trim() } }],
          contexts: [{ name: 'team', context: { cluster: 'team', user: 'viewer' } }],
        }),
      );
      const limited = await startConsole(['--kubeconfig', kubeconfig], { PLANEYARD_HOST: 'team' });
      await page.goto(`${limited}#/stores`);
      await shows(page.getByRole('main'), /You may not list these[^]*cannot list resource "planepools"/);
      await looksRight();
      await page.goto(`${limited}#/planes/demo`);
      await shows(card('Details'), '1 simulated');
      await shows(page.getByRole('main'), 'cannot list resource "events"');
      await button('Sleep').click();
      expect(await submit(`planeyard sleep demo --kubeconfig ${kubeconfig} --host team`)).toMatch(
        /^That did not work .*cannot patch resource "controlplanes"/,
      );

      await page.goto(`${limited}#/planes`);
      await shows(page.getByRole('main'), 'cannot watch resource "karmadas"');
      expect(await page.getByRole('alert').count()).toBe(0);
      proxy.refusing = true;
      proxy.cut();
      await shows(page.getByRole('alert'), 'The host does not answer');
      await host.apply(planeOf('later', { type: 'k8s', sleep: true }));
      proxy.refusing = false;
      await eventually(listed, SOON).toContain('later');
      expect(await page.getByRole('alert').count()).toBe(0);
    });

    test('leaves a local host stopped, and catches up when it is started', async () => {
      // `up` would wait for these, and fail for the two that are stalled.
      await home.must(['delete', 'demo', 'troubled', 'hub']);
      await page.goto(`${url}#/planes/dozing`);
      await card('Details').waitFor();
      await home.must(['down']);
      const alert = page.getByRole('alert').filter({ hasText: 'The host does not answer' });
      await shows(alert, 'Start it with: planeyard up');
      expect(await button('Wake').isDisabled()).toBe(true);
      expect(await card('Details').isVisible()).toBe(true);
      expect(await home.processes()).toEqual([]);
      await home.must(['up']);
      await eventually(() => page.getByRole('alert').count(), SOON).toBe(0);
      expect(await button('Wake').isEnabled()).toBe(true);
    });

    test('keeps the theme that was chosen', async () => {
      const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
      const light = await background();
      await button('Use the dark theme').click();
      await page.reload();
      await button('Use the light theme').waitFor();
      await eventually(async () => (await background()) === light, SOON).toBe(false);
    });
  },
);
