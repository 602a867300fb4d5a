import { writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { toYaml } from '../../../../src/base/yaml.ts';
import { loadKubeconfig } from '../../../../src/kube/kubeconfig.ts';
import { kubeconfigs, namesIn, request, USERS_OWN } from './fixtures.ts';

const kubeflex = (data) => [{ name: 'kubeflex', extension: { metadata: { name: 'kubeflex' }, data } }];
const owner = { host: 'local', plane: 'demo' };

/** `create` labels the context with its plane, and `ctx NAME` does not. */
function byKflex({ name = 'demo', ca = 'the CA', label = true, context = true } = {}) {
  const extensions = label ? kubeflex({ 'controlplane-name': 'demo' }) : undefined;
  const cluster = { server: 'https://demo.invalid', 'certificate-authority-data': btoa(ca) };
  return toYaml({
    clusters: [{ name: `${name}-cluster`, cluster }],
    users: [{ name: `${name}-admin`, user: { token: 'old' } }],
    contexts: context
      ? [{ name, context: { cluster: `${name}-cluster`, user: `${name}-admin`, extensions } }]
      : [],
    extensions: kubeflex({ 'hosting-cluster-ctx-name': 'kind' }),
  });
}

describe("kflex's entries", () => {
  it.each([
    ["trust the plane's CA", { label: false }, { ca: 'the CA' }],
    ["trust the plane's CA, and have lost their context", { context: false }, { ca: 'the CA' }],
    ["name the plane, on kflex's host", { ca: 'stale' }, { ca: 'the CA', hostContext: 'kind' }],
    ['name the plane, when we are kflex', {}, { overwrite: 'planes' }],
    ['are unused, when we are kflex', { context: false }, { overwrite: 'planes' }],
    ['are to be overwritten', { label: false }, { overwrite: 'all' }],
  ])('are replaced if they %s', async (_, written, claim) => {
    const { editor, read } = kubeconfigs(byKflex(written));
    await editor.addContext({ ...request('demo'), claim });
    expect(await editor.contexts()).toMatchObject([
      { name: 'demo', owner, server: 'https://127.0.0.1:6443' },
    ]);
    expect(read().users).toMatchObject([{ user: { token: 'token-6443' } }]);
  });

  it.each([
    ['are for a namesake on another host', { ca: 'other' }, { ca: 'the CA', hostContext: 'planeyard-local' }],
    [
      'show nothing',
      { ca: 'other', label: false },
      { ca: 'the CA', hostContext: 'kind', overwrite: 'planes' },
    ],
  ])('stay if they %s', async (_, written, claim) => {
    const { editor, text } = kubeconfigs(byKflex(written));
    await expect(editor.addContext({ ...request('demo'), claim })).rejects.toThrow('did not make');
    expect(text()).toBe(byKflex(written));
  });

  it('go with their plane after a rename', async () => {
    const { editor, read } = kubeconfigs(byKflex({ name: 'dev' }));
    await editor.takeOver('demo', owner, { ca: 'the CA' });
    expect(await editor.removeContexts(({ plane }) => plane === 'demo')).toEqual(['dev']);
    expect(read()).toMatchObject({ contexts: [], clusters: [], users: [] });
  });
});

it('knows its own context after kflex has recorded it as the host', async () => {
  const { editor, read, file } = kubeconfigs(undefined);
  await editor.addContext({ ...request('home'), owner: { host: 'local' } });
  const config = read();
  config.contexts[0].context.extensions = kubeflex({ 'is-hosting-cluster-ctx': 'true' });
  writeFileSync(file, toYaml(config));
  expect(await editor.removeContexts(({ host }) => host === 'local')).toEqual(['home']);
});

it('reads a kubeconfig that PowerShell saved', async () => {
  const { files } = kubeconfigs(Buffer.from(`\ufeff${USERS_OWN}`, 'utf16le'));
  expect(await loadKubeconfig(files)).toMatchObject({ 'current-context': 'prod' });
});

it('flags one context as the hosting one', async () => {
  const { editor, read } = kubeconfigs(USERS_OWN);
  const flagged = () =>
    namesIn(
      read().contexts.filter((entry) => JSON.stringify(entry).includes('"is-hosting-cluster-ctx":"true"')),
    );
  await editor.addContext(request('demo'));
  for (const name of ['demo', 'prod', undefined]) {
    await editor.setHostingContext(name);
    expect(flagged()).toEqual(name ? [name] : []);
  }
});

describe('renameContext', () => {
  it('renames the entries named after it, and what refers to them in any file', async () => {
    const other = 'contexts: [{name: viewer, context: {cluster: prod-cluster, user: alice}}]';
    const { editor, read } = kubeconfigs(USERS_OWN, other);
    await editor.setHostingContext('prod');
    await editor.renameContext('prod', 'live');
    expect(read()).toMatchObject({
      'current-context': 'live',
      contexts: [{ name: 'live', context: { cluster: 'live-cluster', user: 'alice' } }],
      clusters: [{ name: 'live-cluster' }],
      users: [{ name: 'alice' }],
    });
    expect(read(1).contexts[0].context.cluster).toBe('live-cluster');
    expect(await editor.hostingContext()).toBe('live');
  });

  it.each([
    ['prod', 'prod', 'already has a context "prod"'],
    ['prod', 'taken', 'already has a cluster "taken-cluster"'],
    ['prod', '', 'not empty'],
    ['prdo', 'live', 'no context "prdo"'],
  ])('refuses %s to "%s"', async (from, to, message) => {
    const { editor, text } = kubeconfigs(USERS_OWN, 'clusters: [{name: taken-cluster}]');
    await expect(editor.renameContext(from, to)).rejects.toThrow(message);
    expect(text()).toBe(USERS_OWN);
  });
});

describe('deleteContext', () => {
  it('takes its own entries, and falls back', async () => {
    const { editor, text } = kubeconfigs(USERS_OWN);
    await editor.addContext(request('demo', { select: true }));
    await editor.deleteContext('demo', 'prod');
    expect(text()).toBe(USERS_OWN);
  });

  it('leaves a user with a name of its own, a cluster in use, and no dangling name', async () => {
    const { editor, read } = kubeconfigs(
      USERS_OWN,
      'contexts: [{name: b, context: {cluster: prod-cluster}}]',
    );
    await editor.setHostingContext('prod');
    await editor.deleteContext('prod', 'prod');
    expect(read()).toMatchObject({
      'current-context': '',
      contexts: [],
      clusters: [{ name: 'prod-cluster' }],
      users: [{ name: 'alice' }],
    });
    expect(await editor.hostingContext()).toBeUndefined();
  });
});
