import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { enableAuth, isolatesTenants } from '../../src/etcd/tenants.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import type { Manifest, ObjectRef } from '../../src/kube/objects.ts';
import { dataOfSecret } from '../../src/kube/secrets.ts';
import { createAuthority } from '../../src/pki/certificates.ts';
import { makeHome } from '../support/cli.ts';
import { havePrograms, programPath } from '../support/programs.ts';
import {
  applyAndWait,
  checkNeighbours,
  contentOf,
  CONTROL_PLANE,
  idOf,
  sharedPlane,
  storeClient,
  type TestHost,
} from '../support/shared-store.ts';
import { fill, TlsEtcd } from '../support/tls-etcd.ts';

const DATA_STORE = { apiVersion: 'planeyard.dev/v1alpha1', kind: 'DataStore' };
const PATIENCE = { timeout: 90_000, interval: 100 };

const storeRef = (name: string) => ({ ...DATA_STORE, name });
const planeRef = (name: string) => ({ ...CONTROL_PLANE, name });
const dataStore = (name: string, spec: object) => ({ ...DATA_STORE, metadata: { name }, spec });

describe.skipIf(!havePrograms)('shared stores on the local host', { timeout: 240_000 }, () => {
  let host: TestHost;

  const get = (ref: ObjectRef): Promise<any> => host.client.get(ref);
  const apply = (object: Manifest, dryRun = false) => host.client.apply(object, { force: true, dryRun });
  /** Any change of its metadata gives a resource a reconcile, which spares a test the wait for the next. */
  const poke = (ref: ObjectRef) =>
    host.client.patch(ref, { metadata: { annotations: { poke: randomUUID() } } });
  const until = (ref: ObjectRef, type: string, expected: object | undefined) =>
    vi.waitFor(async () => {
      expect(conditionOf(await get(ref), type)).toEqual(expected && expect.objectContaining(expected));
    }, PATIENCE);
  const saying = (text: string) => ({ message: expect.stringContaining(text) });

  beforeAll(async () => {
    const home = await makeHome();
    host = { home } as TestHost;
    await home.must(['up', '--controllers', 'kubeflex']);
    host.client = await home.clientOf('planeyard-local');
  });
  afterAll(() => host?.home.dispose());

  // Each of these has its own store, and spends much of its time waiting for namespaces to go.
  it.concurrent('keeps planes a and ab apart', () => checkNeighbours(host));

  it.concurrent(
    'warns before a store fills, writes nothing at rest, and recovers from a full one',
    async (test) => {
      const ref = storeRef('small');
      await applyAndWait(host, dataStore('small', { quota: '16Mi' }));
      const root = await storeClient(host, 'small');
      test.onTestFinished(() => root.close());
      const write = async (kibibytes: number) => {
        for (let done = 0; done < kibibytes; done += 32)
          await root.put(`/t/${process.hrtime.bigint()}`, Buffer.alloc(32 * 1024));
      };
      await write(10 * 1024);
      let seen: any;
      const afterLook = async (type: string) => {
        await poke(ref);
        seen = await get(ref);
        return conditionOf(seen, type);
      };
      const afterWriting = async () => {
        // In small steps, and no further than the warning: the file grows faster than its content.
        if ((await root.statuses()).members[0]!.size < 0.82 * 16 * 2 ** 20) await write(128);
        return afterLook('StorageLow');
      };
      await test.expect.poll(afterWriting, PATIENCE).toMatchObject({ reason: 'NearlyFull' });
      // A later reconcile may have defragmented.
      expect(seen.status.usage.percent).toBeGreaterThanOrEqual(80);
      await until(ref, 'Ready', { status: 'True' });

      const afterFilling = async () => {
        await fill(root, () => `/t/${randomUUID()}`);
        return afterLook('Stalled');
      };
      await test.expect.poll(afterFilling, PATIENCE).toMatchObject({ reason: 'Full' });
      await root.deletePrefix('/t/');
      await test.expect.poll(() => afterLook('Ready'), PATIENCE).toMatchObject({ status: 'True' });
      await until(ref, 'StorageLow', undefined);
      // etcd's own probe counts again from the next reconcile, and may lag. An idle edit shows when it has caught up.
      await applyAndWait(host, dataStore('small', { quota: '16Mi', etcd: {} }));
      const { status } = await get(ref);
      expect(status.usage).toEqual({ percent: 0, quota: '16Mi' });

      // A reconcile that repairs a deleted Secret has looked at etcd too.
      const access = {
        apiVersion: 'v1',
        kind: 'Secret',
        namespace: 'planeyard-store-small',
        name: 'store-access',
      };
      const { resourceVersion } = (await get(ref)).metadata;
      for (const key of ['/t/one', '/t/two']) {
        await root.put(key, Buffer.alloc(1024));
        await host.client.delete(access);
        await vi.waitFor(async () => expect(await get(access)).toBeDefined(), PATIENCE);
      }
      expect((await get(ref)).metadata.resourceVersion).toBe(resourceVersion);
      await host.home.must(['delete', 'datastore/small']);
    },
  );

  it.concurrent(
    'waits for an external store with the cause, and stalls when its data is lost',
    async (test) => {
      const etcd = await TlsEtcd.start(programPath('etcd'));
      test.onTestFinished(() => etcd.stop());
      const root = await etcd.clientOf('root');
      const tlsSecret = (name: string, { cert, key }: { cert: string; key: string }) =>
        apply({
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { namespace: 'default', name },
          data: dataOfSecret({ 'ca.crt': etcd.authority.cert, 'tls.crt': cert, 'tls.key': key }),
        });
      const guestSays = (text: string) => until(planeRef('guest'), 'Ready', saying(text));

      await apply(sharedPlane('guest', { dataStore: 'theirs' }));
      await guestSays('there is no DataStore theirs');
      await apply(dataStore('theirs', { external: external(`https://127.0.0.1:${etcd.ports[0]}`) }));
      await guestSays('waits for Secret default/client');
      await tlsSecret('client', await etcd.certificateOf('root'));
      await tlsSecret('signer', await etcd.certificateOf('no-ca'));
      await guestSays('is not a CA');
      await tlsSecret('signer', await createAuthority({ commonName: 'untrusted', algorithm: 'ECDSA-P256' }));
      await guestSays('--trusted-ca-file');
      await tlsSecret('signer', etcd.authority);
      await guestSays('etcdctl auth enable');
      expect(
        await get({ apiVersion: 'v1', kind: 'Secret', namespace: 'guest-system', name: 'etcd-certs' }),
      ).toBeUndefined();
      await enableAuth(root);
      await tlsSecret('client', await etcd.certificateOf('nobody'));
      await guestSays('root role');
      await tlsSecret('client', await etcd.certificateOf('root'));
      await until(planeRef('guest'), 'Ready', { status: 'True' });
      const id = await idOf(host, 'guest');
      expect(await root.get(`/${id}/namespaces/default`)).toBeDefined();

      await etcd.wipe();
      await enableAuth(root);
      await poke(planeRef('guest'));
      await until(planeRef('guest'), 'Stalled', { reason: 'DataMissing' });
      expect((await root.call('Auth/UserList')).names).toEqual(['root']);
      await host.home.must(['delete', 'guest', 'datastore/theirs']);
    },
  );

  it('resets no store that works, by the command or from Git', async () => {
    const refusals = [
      [['datastore/default', '--yes'], 'was not reset: it answers and is not corrupt'],
      [['datastore/default'], 'add --yes'],
      [['ab', '--yes'], 'ab is not a DataStore'],
    ] as const;
    for (const [words, cause] of refusals)
      expect(await host.home.run(['reset', ...words])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(cause),
      });
    const ref = storeRef('default');
    expect((await get(ref)).spec).not.toHaveProperty('reset');
    await host.client.patch(ref, { spec: { reset: '2100-01-01T00:00:00Z' } });
    await until(ref, 'ResetIgnored', { reason: 'NotBroken' });
    await host.client.patch(ref, { spec: { reset: null } });
    await until(ref, 'ResetIgnored', undefined);
    expect((await get(ref)).status.record.facts).not.toHaveProperty(['etcd.dataFolder']);
  });

  it('describes the store, lists only planes, and warns by the version that etcd gives', async () => {
    await vi.waitFor(async () => expect((await get(storeRef('default'))).status.tenants).toBe(2), PATIENCE);
    const { versions, usage } = (await get(storeRef('default'))).status;
    expect(usage).toEqual({ percent: 0, quota: '2Gi' });
    for (const ref of [storeRef('default'), planeRef('ab')])
      expect(conditionOf(await get(ref), 'IsolationWeak') === undefined).toBe(isolatesTenants(versions.etcd));
    expect(await host.home.must(['describe', 'datastore/default'])).toContain(`etcd ${versions.etcd}`);
    const listed: { name: string }[] = JSON.parse(await host.home.must(['list', '-o', 'json']));
    expect(listed.map(({ name }) => name)).toEqual(['a', 'ab']);
  });

  it.each([
    [
      'spec.dataStore: Invalid value.*only a plane with backend: shared',
      sharedPlane('x', { backend: 'dedicated', dataStore: 'b' }),
    ],
    ['spec.components.etcd: .*no etcd of its own', sharedPlane('x', { components: { etcd: {} } })],
    ['spec.etcd.replicas: .*1, 3 or 5', dataStore('default', { etcd: { replicas: 2 } })],
    [
      'spec.external: .*cannot be changed',
      dataStore('default', { external: external('https://127.0.0.1:1') }),
    ],
    [
      'spec.etcd: .*runs no etcd for an external',
      dataStore('x', { etcd: {}, external: external('https://127.0.0.1:1') }),
    ],
    ['endpoints\\[0\\]: .*must be https', dataStore('x', { external: external('http://127.0.0.1:1') })],
    ['spec.quota: .*Mi or Gi', dataStore('x', { quota: '2GB' })],
    [
      'client-cert-auth: planeyard sets this flag',
      dataStore('x', { etcd: { extraArgs: { 'client-cert-auth': 'false' } } }),
    ],
    ['metadata.name: .*system', dataStore('x-system', {})],
  ])('refuses at admission: %s', async (message, object) => {
    await expect(apply(object, true)).rejects.toThrow(new RegExp(message));
  });

  it('refuses an override in the webhook, and stalls a plane that no webhook has seen', async () => {
    const custom = sharedPlane('custom', {
      components: { apiServer: { extraArgs: { 'etcd-compaction-interval': '1m' } } },
    });
    await expect(apply(custom)).rejects.toThrow('is not allowed on a shared store');
    const webhooks = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
    };
    const exemption = { name: 'not-custom', expression: "request.name != 'custom'" };
    for (const { metadata } of await host.client.list(webhooks)) {
      const patch = [{ op: 'add', path: '/webhooks/0/matchConditions/-', value: exemption }];
      await host.client.patch({ ...webhooks, name: metadata.name }, patch, { type: 'json' });
    }
    await vi.waitFor(() => apply(custom), PATIENCE);
    await until(planeRef('custom'), 'Stalled', {
      reason: 'NotAllowed',
      ...saying('extraArgs.etcd-compaction-interval'),
    });
    expect(await get({ apiVersion: 'v1', kind: 'Namespace', name: 'custom-system' })).toBeUndefined();
    await host.client.delete(planeRef('custom'));
  });

  it('keeps serving when deleted with tenants, retained ones too, across a restart of the operator', async () => {
    const [a, ab] = [await idOf(host, 'a'), await idOf(host, 'ab')];
    await applyAndWait(host, sharedPlane('ab', { dataRetention: 'Retain' }));
    await host.home.must(['delete', 'ab']);
    await host.client.delete(storeRef('default'));
    await until(storeRef('default'), 'Stalled', saying('ControlPlane a, ControlPlane ab,'));

    await apply(sharedPlane('ab', { backend: 'dedicated' }));
    await until(planeRef('ab'), 'Stalled', { reason: 'RetainedElsewhere' });
    await host.client.delete(planeRef('ab'));

    for (const { name, pid, command } of await host.home.processes()) {
      const isStore = name === 'etcd' && command.includes('--quota-backend-bytes');
      if (name === 'operator' || isStore) process.kill(pid, 'SIGKILL');
    }
    await host.client.delete(planeRef('a'));
    await host.home.must(['up', '--controllers', 'kubeflex']);
    await applyAndWait(host, sharedPlane('ab'));
    const root = await storeClient(host, 'default');
    onTestFinished(() => root.close());
    expect(await idOf(host, 'ab')).toBe(ab);
    expect(await contentOf(root, ab)).toHaveProperty([`/${ab}/configmaps/default/note`]);
    await vi.waitFor(async () => expect(await get(planeRef('a'))).toBeUndefined(), PATIENCE);
    expect(await contentOf(root, a)).toEqual({});

    // The store goes with its last tenant, which the last test checks.
    await host.client.delete(planeRef('ab'));
  });

  it('leaves nothing of a deleted store', async () => {
    await vi.waitFor(async () => expect(await host.client.list(DATA_STORE)).toEqual([]), PATIENCE);
    const namespaces = await host.client.list({ apiVersion: 'v1', kind: 'Namespace' });
    expect(namespaces.filter(({ metadata }) => metadata.labels?.['planeyard.dev/id'])).toEqual([]);
    expect((await host.home.processes()).filter(({ name }) => name === 'etcd')).toHaveLength(1);
  });
});

function external(endpoint: string) {
  return {
    endpoints: [endpoint],
    clientSecretRef: { namespace: 'default', name: 'client' },
    signerSecretRef: { namespace: 'default', name: 'signer' },
  };
}
