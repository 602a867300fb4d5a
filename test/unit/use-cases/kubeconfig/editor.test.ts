import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { toYaml } from '../../../../src/base/yaml.ts';
import { ForeignContextError } from '../../../../src/use-cases/kubeconfig/ownership.ts';
import { kubeconfigs, namesIn, request, USERS_OWN } from './fixtures.ts';

function changeByHand({ file, read }, change) {
  const config = read();
  change(config);
  writeFileSync(file, toYaml(config));
}

const ofPlane = (plane) => (owner) => owner.plane === plane;

describe('addContext', () => {
  it("adds marked entries under KubeFlex's names, and selects on request", async () => {
    const { editor, read } = kubeconfigs(USERS_OWN);
    await editor.addContext(request('demo'));
    expect(read()['current-context']).toBe('prod');
    await editor.addContext({ ...request('home', { port: 1, select: true }), owner: { host: 'local' } });

    expect(namesIn(read().clusters)).toEqual(['prod-cluster', 'demo-cluster', 'home-cluster']);
    expect(namesIn(read().users)).toEqual(['alice', 'demo-admin', 'home-admin']);
    expect(await editor.contexts()).toEqual([
      { name: 'prod', current: false, server: 'https://prod.invalid' },
      {
        name: 'demo',
        current: false,
        server: 'https://127.0.0.1:6443',
        owner: { host: 'local', plane: 'demo' },
        controlPlaneName: 'demo',
      },
      { name: 'home', current: true, server: 'https://127.0.0.1:1', owner: { host: 'local' } },
    ]);
  });

  it('refreshes in place, keeping what the user set and dropping old credentials', async () => {
    const config = kubeconfigs(undefined);
    await config.editor.addContext(request('demo'));
    changeByHand(config, ({ contexts, clusters, users }) => {
      contexts[0].context.namespace = 'mine';
      clusters[0].cluster['proxy-url'] = 'socks5://127.0.0.1:1080';
      users[0].user['client-key-data'] = 'b2xk';
    });
    await config.editor.addContext(request('demo', { port: 7000 }));
    const { contexts, clusters, users } = config.read();
    expect(contexts).toMatchObject([{ context: { namespace: 'mine' } }]);
    expect(clusters).toMatchObject([
      { cluster: { server: 'https://127.0.0.1:7000', 'proxy-url': 'socks5://127.0.0.1:1080' } },
    ]);
    expect(users[0].user).toEqual({ token: 'token-7000', extensions: expect.any(Array) });
  });

  it('writes nothing when nothing changes', async () => {
    const { editor, file, folder } = kubeconfigs(USERS_OWN);
    await editor.addContext(request('demo', { select: true }));
    await editor.setHostingContext('prod');
    const { ino, mtimeMs } = statSync(file);
    await editor.addContext(request('demo', { select: true }));
    await editor.setHostingContext('prod');
    await editor.select('demo');
    await editor.removeContexts(() => false);
    expect(statSync(file)).toMatchObject({ ino, mtimeMs });
    expect(readdirSync(folder)).toEqual(['config0']);
  });

  it.each([
    [
      'contexts: [{name: demo, context: {}}]',
      /context "demo" that planeyard did not make.*rename-context demo/,
    ],
    ['clusters: [{name: demo-cluster}]', /cluster "demo-cluster".*delete-cluster demo-cluster/],
    ['users: [{name: demo-admin}]', /user "demo-admin".*delete-user demo-admin/],
    [
      'users: [{name: demo-admin, user: {extensions: [{name: planeyard, extension: {formatVersion: 2}}]}}]',
      /a later release/,
    ],
  ])('refuses to overwrite or hide %s', async (content, message) => {
    const { editor, text, files } = kubeconfigs(USERS_OWN, content);
    const { owner } = request('demo');
    await expect(editor.assertFree('demo', owner)).rejects.toThrow(message);
    await expect(editor.assertFree('demo', owner)).rejects.toThrow(files[1]);
    await expect(editor.addContext(request('demo'))).rejects.toBeInstanceOf(ForeignContextError);
    expect([text(0), text(1)]).toEqual([USERS_OWN, content]);
  });

  it("refuses another host's or plane's context", async () => {
    const { editor } = kubeconfigs(undefined);
    await editor.addContext(request('demo'));
    await expect(editor.assertFree('demo', request('demo').owner)).resolves.toBeUndefined();
    await expect(editor.addContext(request('demo', { host: 'other' }))).rejects.toThrow('another host');
    await expect(editor.addContext(request('demo', { plane: 'karmada/a/demo' }))).rejects.toThrow(
      'plane demo',
    );
  });

  it('refuses a kubeconfig that would run a program', async () => {
    const { editor, file } = kubeconfigs(undefined);
    const kubeconfig = USERS_OWN.replace('token: alices-secret', 'exec: {command: login-helper}');
    await expect(editor.addContext({ ...request('demo'), kubeconfig })).rejects.toThrow(
      'exec is not allowed',
    );
    expect(existsSync(file)).toBe(false);
  });
});

describe('removeContexts', () => {
  it('gives back the file as it was, comments and all', async () => {
    const { editor, text } = kubeconfigs(USERS_OWN);
    await editor.addContext(request('demo', { select: true }));
    expect(await editor.removeContexts(() => true, 'prod')).toEqual(['demo']);
    expect(text()).toBe(USERS_OWN);
  });

  it('finds a renamed context, and clears the current context when the fallback is missing', async () => {
    const config = kubeconfigs(undefined);
    await config.editor.addContext(request('demo'));
    await config.editor.addContext(request('other'));
    changeByHand(config, (it) => (it.contexts[0].name = it['current-context'] = 'dev'));
    await config.editor.setHostingContext('dev');
    expect(await config.editor.removeContexts(ofPlane('demo'), 'missing')).toEqual(['dev']);
    expect(config.read()).toMatchObject({
      'current-context': '',
      contexts: [{ name: 'other' }],
      clusters: [{ name: 'other-cluster' }],
      users: [{ name: 'other-admin' }],
    });
    expect(await config.editor.hostingContext()).toBeUndefined();
  });

  it('keeps a cluster that another context uses, and removes entries that none does', async () => {
    const config = kubeconfigs(USERS_OWN);
    await config.editor.addContext(request('demo'));
    changeByHand(config, (it) => {
      it.contexts[1] = { name: 'as-alice', context: { cluster: 'demo-cluster', user: 'alice' } };
    });
    expect(await config.editor.removeContexts(ofPlane('demo'), 'as-alice')).toEqual([]);
    expect(namesIn(config.read().clusters)).toEqual(['prod-cluster', 'demo-cluster']);
    expect(namesIn(config.read().users)).toEqual(['alice']);
    expect(config.read()['current-context']).toBe('prod');
  });
});

describe('a KUBECONFIG list', () => {
  it('changes an entry in the file that holds it, and selects in the first', async () => {
    const home = kubeconfigs(undefined);
    await home.editor.addContext(request('demo', { select: true }));
    const { editor, read, text } = kubeconfigs(USERS_OWN, home.text());
    await editor.addContext(request('demo', { port: 7000, select: true }));
    expect(text(0)).toBe(USERS_OWN.replace('current-context: prod', 'current-context: demo'));
    expect(read(1).clusters[0].cluster.server).toBe('https://127.0.0.1:7000');

    await editor.removeContexts(ofPlane('demo'));
    expect([read(0)['current-context'], read(1)['current-context']]).toEqual(['', '']);
    expect(read(1)).toMatchObject({ contexts: [], clusters: [], users: [] });
  });

  it('lists each name once, from the first file that has it', async () => {
    const { editor } = kubeconfigs(USERS_OWN, USERS_OWN.replace('prod.invalid', 'hidden.invalid'));
    expect(await editor.contexts()).toEqual([
      { name: 'prod', current: true, server: 'https://prod.invalid' },
    ]);
  });
});

it('never selects or records a context that does not exist', async () => {
  const { editor, text } = kubeconfigs(USERS_OWN);
  await expect(editor.select('prdo')).rejects.toThrow('no context "prdo". Choose one of: prod.');
  await expect(editor.setHostingContext('prdo')).rejects.toThrow('no context "prdo"');
  expect(text()).toBe(USERS_OWN);
});

describe('the hosting context', () => {
  it("is recorded in KubeFlex's extension, beside other tools'", async () => {
    const { editor, read } = kubeconfigs(USERS_OWN);
    await editor.setHostingContext('prod');
    expect(read().extensions).toMatchObject([
      { name: 'other-tool' },
      {
        name: 'kubeflex',
        extension: { metadata: { name: 'kubeflex' }, data: { 'hosting-cluster-ctx-name': 'prod' } },
      },
    ]);
  });

  it.each([
    'extensions: [{name: kubeflex, extension: {data: {hosting-cluster-ctx-name: old}}}]',
    'extensions: [{name: kubeflex, extension: {data: {kflex-initial-ctx-name: old}}}]',
    'preferences: {extensions: [{name: kflex-config-extension-name, extension: {data: {kflex-initial-ctx-name: old}}}]}',
  ])('is read, replaced and forgotten in %s', async (content) => {
    const { editor } = kubeconfigs(USERS_OWN, content);
    expect(await editor.hostingContext()).toBe('old');
    await editor.setHostingContext('prod');
    expect(await editor.hostingContext()).toBe('prod');
    await editor.setHostingContext(undefined);
    expect(await editor.hostingContext()).toBeUndefined();
  });
});

it.each([
  [
    ['b', 'a'],
    ['a', 'live'],
  ],
  [
    ['a', 'b'],
    ['b', 'live'],
  ],
])('goes back to the context that a create left, when %j go', async (order, expected) => {
  const { editor, read } = kubeconfigs(USERS_OWN);
  await editor.addContext({ ...request('home'), owner: { host: 'local' } });
  for (const name of ['a', 'b'])
    await editor.addContext({ ...request(name, { select: true }), returnsOnDelete: true });
  await editor.renameContext('prod', 'live');
  const selected = [];
  for (const name of order) {
    await editor.removeContexts(ofPlane(name), 'home');
    selected.push(read()['current-context']);
  }
  expect(selected).toEqual(expected);
});
