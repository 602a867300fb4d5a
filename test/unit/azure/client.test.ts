import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { azureWith } from '../../support/azure/client.ts';
import { refusal } from '../../support/azure/exchange.ts';
import { CLIENT, FEDERATED_TOKEN, PRINCIPAL, TENANT } from '../../support/azure/identity.ts';
import { BUCKETS, StandIn, SUBSCRIPTION, throttled, withoutAzure } from '../../support/azure/stand-in.ts';
import { scratchFolder } from '../../support/scratch.ts';

const GROUP = { id: `/subscriptions/${SUBSCRIPTION}/resourceGroups/group`, apiVersion: '2020-06-01' };
const below = (path: string) => ({ ...GROUP, id: `${GROUP.id}/providers/${path}` });
const location = 'westus2';
const VAULT = { location, properties: { tenantId: TENANT, accessPolicies: [] } };

let standIn: StandIn;
beforeEach(async () => {
  for (const [name, value] of Object.entries(withoutAzure())) vi.stubEnv(name, value);
  standIn = await StandIn.start();
});
afterEach(() => {
  standIn.stop();
  vi.unstubAllEnvs();
});

async function connect(variables = {}) {
  const azure = azureWith({ ...standIn.settings, ...variables });
  await azure.resources.put(GROUP, { location });
  return azure;
}

describe('signing in', () => {
  it('works by client secret, once for many requests, with a token for each service', async () => {
    const azure = await connect();
    await azure.resources.get(GROUP);
    expect(standIn.requestsFor('token')).toHaveLength(1);
    expect(await azure.principalOf(CLIENT)).toBe(PRINCIPAL);
    expect(await azure.vault('vault').read('none')).toBeUndefined();
  });

  it('gives the GUID of a tenant that the settings name by its domain', async () => {
    const azure = await connect();
    azure.settings.tenantId = 'example.onmicrosoft.com';
    expect(await azure.tenantGuid()).toBe(TENANT);
  });

  it('works by workload identity', async () => {
    const file = join(await scratchFolder(), 'token');
    await writeFile(file, FEDERATED_TOKEN);
    await connect({ AZURE_CLIENT_SECRET: undefined, AZURE_FEDERATED_TOKEN_FILE: file });
    expect(standIn.requestsFor('token')).toMatchObject([
      { status: 200, body: { client_assertion: FEDERATED_TOKEN } },
    ]);
  });

  it('works by managed identity', async () => {
    // With both set, the SDK asks this endpoint and never a machine's metadata address.
    vi.stubEnv('IDENTITY_ENDPOINT', `${standIn.origin}/managed-identity`);
    vi.stubEnv('IDENTITY_HEADER', 'header');
    await connect({ AZURE_CLIENT_SECRET: undefined, AZURE_USE_MI: 'true' });
    expect(standIn.requests[0]?.url.searchParams.get('client_id')).toBe(CLIENT);
    expect(standIn.arm.find('group')).toBeDefined();
  });

  it('is begun again after one that never ends', async () => {
    const { resources } = azureWith(standIn.settings);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const reached = new Promise<void>((resolve) =>
      standIn.intercept('token', () => {
        resolve();
        return new Promise(() => {});
      }),
    );
    const failed = resources.get(GROUP).catch((error) => error);
    await reached;
    await vi.advanceTimersByTimeAsync(50_000);
    vi.useRealTimers();
    expect(await failed).toMatchObject({ code: 'SignInFailed', remedy: 'retry' });
    standIn.inject('token', 'POST');
    await expect(resources.get(GROUP)).rejects.toThrow('ResourceGroupNotFound');
  });

  it('says why it failed, without the secret', async () => {
    const error = await connect({ AZURE_CLIENT_SECRET: 'hunter2' }).catch((it) => it);
    expect(error).toMatchObject({
      remedy: 'access',
      message: expect.stringMatching(/^(?!.*hunter2).*AADSTS7000215/),
    });
  });
});

describe('Resource Manager', () => {
  const login = { administratorLogin: 'a', administratorLoginPassword: 'hunter2' };
  it.each([
    ['Azure-AsyncOperation', 'Microsoft.Sql/servers', { location, properties: login }],
    [
      'Location',
      'Microsoft.Storage/storageAccounts',
      { location, kind: 'StorageV2', sku: { name: 'Standard_LRS' } },
    ],
    ['provisioningState', 'Microsoft.KeyVault/vaults', VAULT],
  ])('follows an operation by %s', async (way, type, body) => {
    const { resources } = await connect();
    standIn.arm.operationMs = 0;
    standIn.arm.held.add('slow');
    const { url } = (await resources.put(below(`${type}/slow`), body))!;
    const poll = () => resources.poll(url, { ofResource: way === 'provisioningState' });
    expect(await poll()).toMatchObject({ state: 'running' });
    standIn.arm.held.clear();
    expect(await poll()).toEqual({ state: 'done' });
  });

  it('reads every page, even past an empty one', async () => {
    const { resources } = await connect();
    standIn.arm.operationMs = 0;
    for (const name of ['a', 'b', 'c']) {
      await resources.put(below(`Microsoft.KeyVault/vaults/${name}`), VAULT);
      await resources.delete(below(`Microsoft.KeyVault/vaults/${name}`));
    }
    const id = `/subscriptions/${SUBSCRIPTION}/providers/Microsoft.KeyVault/deletedVaults`;
    expect(await resources.list({ ...GROUP, id })).toHaveLength(3);
    expect(standIn.requestsFor('deletedVaults')).toHaveLength(3);
  });

  it('sends nothing to another host that a poll, a header, a page or a redirect names', async () => {
    const [{ resources }, other] = [await connect(), await StandIn.start()];
    onTestFinished(() => other.stop());
    const elsewhere = `${other.origin}/operation`;
    for (const url of [elsewhere, elsewhere.replace('https://', `${standIn.origin}@`), 'nonsense'])
      expect(await resources.poll(url, { ofResource: false })).toEqual({ state: 'unknown' });

    standIn.inject('group', 'PUT', { status: 202, headers: { 'azure-asyncoperation': elsewhere } });
    expect((await resources.put(GROUP, { location }))?.url).toBe(resources.urlOf(GROUP));
    const redirect = { status: 307, headers: { location: elsewhere } };
    standIn.inject('group', 'GET', { status: 200, body: { nextLink: elsewhere } }, redirect);
    await expect(resources.list(GROUP)).rejects.toThrow('was not sent');
    await expect(resources.get(GROUP)).rejects.toThrow('HTTP307');
    expect(other.requests).toEqual([]);
  });

  it('sends no more reads after the subscription is throttled, until Retry-After', async () => {
    const { resources } = await connect();
    standIn.inject('group', 'GET', throttled(600, 'SubscriptionRequestsThrottled'));
    for (const ref of [GROUP, below('Microsoft.Sql/servers/other')])
      await expect(resources.get(ref)).rejects.toMatchObject({
        remedy: 'throttled',
        retryAt: expect.any(Date),
      });
    expect(standIn.requestsFor('other')).toEqual([]);
    await resources.put(GROUP, { location });
  });

  it('paces a burst, so that none of it is refused', { timeout: 90_000 }, async () => {
    const { resources } = await connect();
    standIn.limited = true;
    const worker = async () => {
      for (let sent = 0; sent < (BUCKETS.reads.size + 30) / 20; sent++) await resources.get(GROUP);
    };
    await Promise.all(Array.from({ length: 20 }, worker));
    expect(standIn.requestsFor('group', 'GET').map(({ status }) => status)).toEqual(Array(280).fill(200));
  });

  it('keeps a password out of an error that quotes it', async () => {
    const { resources } = await connect();
    standIn.inject('s', 'PUT', refusal(400, 'PasswordNotComplex', 'hunter2 is too simple.'));
    const put = resources.put(below('Microsoft.Sql/servers/s'), { properties: login });
    await expect(put).rejects.toThrow('PasswordNotComplex: *** is too simple.');
  });
});

describe('a resource provider', () => {
  it('is asked for again after a failure at once, and after an answer only minutes later', async () => {
    const { providers } = await connect();
    const register = () => providers.register(SUBSCRIPTION, 'Microsoft.Sql');
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    standIn.inject('register', 'POST', refusal(500, 'InternalError'), refusal(403, 'AuthorizationFailed'));
    await expect(register()).rejects.toThrow('InternalError');
    await expect(register()).rejects.toThrow('AuthorizationFailed');
    await expect(register()).rejects.toThrow('AuthorizationFailed');
    vi.advanceTimersByTime(5 * 60_000);
    await Promise.all([register(), register()]);
    await register();
    expect(standIn.requestsFor('register').map(({ status }) => status)).toEqual([500, 403, 200]);
  });
});

describe("a vault's deleted secret", () => {
  it.each([
    [{}, 'SecretBusy', 1, 0],
    [{ RECOVER_SOFT_DELETED_KEYVAULT_SECRETS: 'false' }, 'SecretSoftDeleted', 0, 1],
    [
      { RECOVER_SOFT_DELETED_KEYVAULT_SECRETS: 'false', PURGE_DELETED_KEYVAULT_SECRETS: 'true' },
      'SecretBusy',
      0,
      0,
    ],
  ])('is recovered, left or purged, as %j says', async (variables, code, live, deleted) => {
    standIn.vaults.deleted.set('vault/name', { id: 'id', value: 'old' });
    const vault = (await connect(variables)).vault('vault');
    await expect(vault.write('name', { value: 'new' })).rejects.toMatchObject({ code });
    expect([standIn.vaults.live.size, standIn.vaults.deleted.size]).toEqual([live, deleted]);
  });
});
