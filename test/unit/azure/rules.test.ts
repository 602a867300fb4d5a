import { build } from 'esbuild';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { AzureError, isAbsence, steadyMessage } from '../../../src/azure/errors.ts';
import { isInScope, parseAzureSettings } from '../../../src/azure/settings.ts';
import { azureVariables } from '../../../src/azure/variables.ts';
import { agrees, mergedTags } from '../../../src/apis/azure/compare.ts';
import { Schedule } from '../../../src/apis/azure/schedule.ts';
import { selectGroups } from '../../../src/apis/catalog.ts';
import { amountOf } from '../../../src/kube/quantity.ts';
import { ROOT } from '../../support/bundle.ts';

const GUID = '11111111-1111-1111-1111-111111111111';
const ACCOUNT = { AZURE_TENANT_ID: GUID, AZURE_SUBSCRIPTION_ID: GUID };
const parse = (more: object) =>
  parseAzureSettings(
    azureVariables({ ...ACCOUNT, AZURE_CLIENT_ID: GUID, AZURE_CLIENT_SECRET: 's', ...more }),
  );

it('the group is served only when it is asked for', () => {
  const serves = (list?: string) => selectGroups(list).some(({ alias }) => alias === 'azure');
  expect([undefined, 'default', 'kubeflex'].filter(serves)).toEqual([]);
  expect(['azure', 'default, Azure', 'azure.microsoft.com', 'all'].every(serves)).toBe(true);
});

it("the commands and the operator load none of the group's code until it is served, nor the SDK until it is used", async () => {
  const options = {
    bundle: true,
    write: false,
    metafile: true,
    packages: 'external',
    format: 'esm',
  } as const;
  const { inputs } = (await build({ ...options, entryPoints: ['src/cli/main.ts'], absWorkingDir: ROOT }))
    .metafile;
  const loadedBy = (...files: string[]) => {
    const loaded = new Set(files);
    for (const file of loaded)
      for (const { kind, path } of inputs[file]?.imports ?? [])
        if (kind !== 'dynamic-import') loaded.add(path);
    return [...loaded].filter((path) => path.includes('azure')).sort();
  };
  const others = Object.keys(inputs).filter((path) => !path.includes('azure'));
  expect(loadedBy(...others)).toEqual(['src/apis/azure/names.ts', 'src/azure/variables.ts']);
  expect(loadedBy('src/apis/azure/group.ts')).not.toContain('@azure/identity');
  expect(loadedBy('src/azure/azure.ts')).toContain('@azure/identity');
});

describe('the settings', () => {
  it('name every variable that is missing or blank', () => {
    expect(() => parseAzureSettings(azureVariables({ AZURE_TENANT_ID: ' \n' }))).toThrow(
      'AZURE_TENANT_ID, AZURE_SUBSCRIPTION_ID, AZURE_CLIENT_ID, AZURE_CLIENT_SECRET',
    );
    expect(parseAzureSettings({ ...ACCOUNT, AZURE_USE_MI: '1' }).signIn.method).toBe('managed');
  });

  it.each([
    ['', 'management.azure.com'],
    ['AzurePubliCloud', 'management.azure.com'],
    ['azurechinacloud\r\n', 'management.chinacloudapi.cn'],
    ['AzureUSGovernmentCloud', 'management.usgovcloudapi.net'],
    ['AzureGermanCloud', 'management.microsoftazure.de'],
  ])('know the cloud %j', (name, host) => {
    expect(parse({ AZURE_CLOUD_ENV: name }).endpoints.resourceManager).toBe(`https://${host}`);
  });

  it.each([
    [
      { AZURE_CLOUD_ENV: 'Moon' },
      'AzurePublicCloud, AzureUSGovernmentCloud, AzureChinaCloud, AzureGermanCloud',
    ],
    [{ AZURE_SUBSCRIPTION_ID: 'hunter2' }, /^AZURE_SUBSCRIPTION_ID: it must be a GUID.$/],
    [{ AZURE_RESOURCE_MANAGER_ENDPOINT: 'http://127.0.0.1' }, 'https://HOST'],
    [{ AZURE_KEYVAULT_ENDPOINT: 'https://127.0.0.1' }, '{vault}'],
    [{ AZURE_USE_MI: 'yes' }, 'true or false'],
    [{ AZURE_RESYNC_PERIOD: '5ms' }, '1s or more'],
    [{ AZURE_SECRET_NAMING_VERSION: '3' }, '1 or 2'],
    [{ AZURE_OPERATOR_MODE: 'watchers' }, 'both or webhooks'],
  ])('refuse %j', (variables, message) => {
    expect(() => parse(variables)).toThrow(message);
  });

  it('limit the namespaces', () => {
    const scoped = { AZURE_TARGET_NAMESPACES: 'a, b' };
    expect([isInScope({}, 'c'), isInScope(scoped, 'b'), isInScope(scoped, 'c')]).toEqual([true, true, false]);
    expect(isInScope({ AZURE_OPERATOR_MODE: 'webhooks' }, 'a')).toBe(false);
  });
});

it.each([
  [400, 'LocationNotAvailableForResourceType', 'permanent'],
  [403, 'RequestDisallowedByPolicy', 'permanent'],
  [409, 'StorageAccountAlreadyTaken', 'permanent'],
  [409, 'InvalidResourceLocation', 'permanent'],
  [undefined, 'QuotaExceeded', 'permanent'],
  [409, 'MissingSubscriptionRegistration', 'register'],
  [400, 'MissingRegistrationForResourceProvider', 'register'],
  [404, 'Subscription Not Registered', 'register'],
  [undefined, 'subscriptionNotRegistered', 'register'],
  [403, 'AuthorizationFailed', 'access'],
  [400, 'FailoverGroupBusy', 'retry'],
  [409, 'ConflictingServerOperation', 'retry'],
  [undefined, 'InternalServerError', 'retry'],
  [undefined, 'OperationInterrupted', 'retry'],
  [undefined, 'OperationCancelled', 'retry'],
  [undefined, 'SubscriptionTooManyCreateUpdateRequests', 'retry'],
  [undefined, 'DatabaseBeingAddedToFailoverGroup', 'retry'],
  [undefined, 'DatabaseUnavailable', 'retry'],
  [undefined, 'SimultaneousSkuChangeNotAllowed', 'retry'],
  [400, 'TooManyFirewallRules', 'permanent'],
  [400, 'DenyPublicEndpointEnabled', 'access'],
  [409, 'RemoteDatabaseExists', 'access'],
  [502, '', 'retry'],
  [429, '', 'throttled'],
])('the error %s %s is %s', (status, code, remedy) => {
  expect(new AzureError(status, { code }).remedy).toBe(remedy);
});

it('a 404 from a provider that is not registered does not say that a resource is gone', () => {
  expect(isAbsence(new AzureError(404, { code: 'SubscriptionNotRegistered' }))).toBe(false);
});

it('a message loses its request ID and time', () => {
  expect(steadyMessage(`No such thing.\nRequestId:${GUID}\nTime:2030-01-02T03:04:05.6Z`)).toBe(
    'No such thing.',
  );
});

it("Azure's copy may differ in case, spaces and order, and in nothing else", () => {
  expect(
    agrees({ location: 'West US 2', list: ['B', 'a'], more: 1 }, { location: 'westus2', list: ['a', 'b'] }),
  ).toBe(true);
  expect(agrees({}, { on: false, list: [] })).toBe(true);
  expect(agrees({ on: true }, { on: false })).toBe(false);
  expect(agrees({ list: ['a', 'b'] }, { list: ['a'] })).toBe(false);
  expect(agrees({ list: ['a', 'c'] }, { list: ['a', 'a'] })).toBe(false);
});

it("tags that came from labels are replaced, and others' stay", () => {
  expect(mergedTags({ Team: 'a', old: 'b', cost: 'c' }, { team: 'd' }, ['old'])).toEqual({
    team: 'd',
    cost: 'c',
  });
});

it('a quantity has its amount', () => {
  expect([5, '1Gi', '2k', '1.5M', '500m', '1e3', '1E'].map(amountOf)).toEqual([
    5,
    2 ** 30,
    2000,
    1.5e6,
    0.5,
    1000,
    1e18,
  ]);
});

describe('a schedule', () => {
  afterEach(() => void vi.useRealTimers());
  const after = async (outcome: object, schedule = new Schedule()) => {
    await schedule.run(
      async () => outcome as never,
      async () => 60_000,
    );
    return schedule;
  };

  it('spreads the resyncs of objects that were made together', async () => {
    vi.useFakeTimers({ now: 0 });
    const schedules = await Promise.all(Array.from({ length: 20 }, () => after({ again: 'resync' })));
    const times = schedules.map(({ dueAt }) => Number(dueAt));
    expect(new Set(times).size).toBeGreaterThan(10);
    expect(times.every((time) => time >= 60_000 && time <= 72_000)).toBe(true);
  });

  it('keeps to Retry-After even when it is woken', async () => {
    const notBefore = new Date(Date.now() + 60_000);
    const [held, stopped] = [await after({ again: 'soon', notBefore }), await after({ again: 'never' })];
    expect(stopped.dueAt).toBe('never');
    for (const schedule of [held, stopped]) schedule.wake();
    expect([held.dueAt, stopped.dueAt]).toEqual([notBefore, undefined]);
  });
});
