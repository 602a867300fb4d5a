import { randomBytes } from 'node:crypto';
import { GUID } from '../../../src/azure/settings.ts';
import { refusal, type Response } from './exchange.ts';

export interface Resource {
  id: string;
  name: string;
  type: string;
  location?: string;
  tags?: Record<string, string>;
  managedBy?: string;
  identity?: object;
  sku?: any;
  properties: any;
}

/** An object ID that no directory has. */
export const UNKNOWN_PRINCIPAL = 'dead0000-0000-0000-0000-000000000000';

export interface ResourceType {
  name: string;
  /** How a PUT says that it is unfinished: by headers, or by these properties in a 200. Unset if it never is. */
  put?: 'both headers' | 'location' | { provisioningState: string; status?: string };
  /** The status of a create that finishes at once. */
  created?: number;
  slowDelete?: boolean;
  notFound?: string;
  busy?: string;
  /** The code for a name that someone else in Azure has. */
  taken?: string;
  /** The properties of a sub-resource that exists without having been made. */
  builtIn?: object;
  /** What Azure makes of a request. It may refuse by throwing a response. */
  shape?(
    sent: any,
    known: {
      id: string;
      name: string;
      earlier?: Resource;
      apiVersion: string;
      at: (id: string) => Resource | undefined;
    },
  ): object;
  keys?(name: string): object;
}

const key = () => randomBytes(32).toString('base64');
const succeeded = { provisioningState: 'Succeeded' };
const DISPLAY_NAMES: Record<string, string> = { westus: 'West US', westus2: 'West US 2', eastus: 'East US' };
export const LOCATIONS = Object.keys(DISPLAY_NAMES);

function check(holds: unknown, otherwise: Response): void {
  if (!holds) throw otherwise;
}

const TYPES: ResourceType[] = [
  {
    name: 'Microsoft.Resources/resourceGroups',
    created: 201,
    slowDelete: true,
    notFound: 'ResourceGroupNotFound',
    shape: () => ({ properties: succeeded }),
  },
  {
    name: 'Microsoft.Sql/servers',
    put: 'both headers',
    slowDelete: true,
    busy: 'ConflictingServerOperation',
    taken: 'NameAlreadyExists',
    shape({ properties: { administratorLoginPassword: password, ...properties } }, { name, earlier }) {
      const login = earlier?.properties.administratorLogin ?? properties.administratorLogin;
      check(earlier || password, refusal(400, 'MissingAdministratorLoginPassword'));
      check(login === properties.administratorLogin, refusal(400, 'InvalidParameterValue'));
      return {
        kind: 'v12.0',
        properties: {
          state: 'Ready',
          fullyQualifiedDomainName: `${name}.database.windows.net`,
          privateEndpointConnections: [],
          minimalTlsVersion: '1.2',
          publicNetworkAccess: 'Enabled',
          restrictOutboundNetworkAccess: 'Disabled',
          ...properties,
        },
      };
    },
  },
  {
    name: 'Microsoft.Sql/servers/databases',
    put: 'both headers',
    slowDelete: true,
    shape({ sku, properties }, { earlier }) {
      const objective = sku?.name ?? earlier?.properties.currentServiceObjectiveName ?? 'GP_Gen5_2';
      const name = /^S\d+$/.test(objective) ? 'Standard' : objective.replace(/_\d+$/, '');
      const shown = { status: 'Online', currentServiceObjectiveName: objective };
      return { sku: { ...sku, name }, properties: { maxSizeBytes: 2 ** 31, ...properties, ...shown } };
    },
  },
  {
    name: 'Microsoft.Sql/servers/databases/backupLongTermRetentionPolicies',
    put: 'both headers',
    builtIn: { weeklyRetention: 'PT0S', monthlyRetention: 'PT0S', yearlyRetention: 'PT0S', weekOfYear: 0 },
  },
  {
    name: 'Microsoft.Sql/servers/databases/backupShortTermRetentionPolicies',
    put: 'both headers',
    builtIn: { retentionDays: 7 },
  },
  { name: 'Microsoft.Sql/servers/firewallRules', created: 201 },
  {
    name: 'Microsoft.Sql/servers/failoverGroups',
    put: 'both headers',
    slowDelete: true,
    busy: 'FailoverGroupBusy',
    shape({ properties }, { at, earlier }) {
      const isPrimary = earlier?.properties.replicationRole !== 'Secondary';
      check(isPrimary, refusal(400, 'FailoverGroupUpdateOrDeleteRequestOnSecondary'));
      const { readWriteEndpoint: endpoint, partnerServers, databases } = properties;
      const hasGrace = endpoint.failoverWithDataLossGracePeriodMinutes !== undefined;
      check(hasGrace === (endpoint.failoverPolicy === 'Automatic'), refusal(400, 'InvalidGracePeriod'));
      check(at(partnerServers[0].id), refusal(400, 'FailoverGroupCreateOrUpdateInvalidPartner'));
      check(databases.every(at), refusal(400, 'FailoverGroupUnableToPerformGroupOperationOnDatabases'));
      return { properties: { ...properties, databases: databases.toReversed(), replicationRole: 'Primary' } };
    },
  },
  {
    name: 'Microsoft.Storage/storageAccounts',
    put: 'location',
    taken: 'StorageAccountAlreadyTaken',
    shape({ location, tags = {}, sku, kind, properties }, { name, earlier }) {
      const hasTier = kind !== 'BlobStorage' || properties?.accessTier;
      check(sku?.name && kind && hasTier, refusal(400, 'MissingRequiredAccountProperty'));
      const { networkAcls: acls } = properties ?? {};
      const isTiny = ({ value }: any) => /\/3[12]$/.test(value);
      check(!acls?.ipRules?.some(isTiny), refusal(400, 'InvalidValuesForRequestParameters'));
      // A set, whose order is not kept.
      const bypass = acls?.bypass?.split(/, */).toSorted().join(', ');
      return {
        tags,
        sku: { ...sku, tier: sku.name.split('_')[0] },
        properties: {
          supportsHttpsTrafficOnly: true,
          networkAcls: {
            bypass: 'AzureServices',
            virtualNetworkRules: [],
            ipRules: [],
            defaultAction: 'Allow',
          },
          ...earlier?.properties,
          ...properties,
          ...(acls && { networkAcls: { ...acls, bypass } }),
          ...succeeded,
          primaryEndpoints: { blob: `https://${name}.blob.core.windows.net/` },
          primaryLocation: location,
          statusOfPrimary: 'available',
        },
      };
    },
    keys: () => ({ keys: ['key1', 'key2'].map((keyName) => ({ keyName, value: key() })) }),
  },
  {
    name: 'Microsoft.Storage/storageAccounts/blobServices/containers',
    created: 201,
    notFound: 'ContainerNotFound',
    shape({ properties: { publicAccess = 'None', ...others } = {} }, { id, at }) {
      const mayBePublic = at(id.replace(/\/blobServices\/.*/, ''))?.properties.allowBlobPublicAccess;
      check(publicAccess === 'None' || mayBePublic, refusal(409, 'PublicAccessNotPermitted'));
      const lease = { leaseStatus: 'Unlocked', leaseState: 'Available' };
      const holds = { hasImmutabilityPolicy: false, hasLegalHold: false };
      return { properties: { ...others, deleted: false, publicAccess, ...lease, ...holds } };
    },
  },
  {
    name: 'Microsoft.KeyVault/vaults',
    put: { provisioningState: 'RegisteringDns' },
    taken: 'VaultAlreadyExists',
    shape({ tags = {}, properties: { createMode: _, ...properties } }, { name, apiVersion }) {
      const isKnown = (policy: any) => policy.objectId !== UNKNOWN_PRINCIPAL;
      const invalid = refusal(400, 'BadRequest', "An invalid value was provided for 'accessPolicies'.");
      check(GUID.test(properties.tenantId), refusal(400, 'BadRequest', 'tenantId is not a GUID.'));
      check(properties.accessPolicies?.every(isKnown), invalid);
      check(properties.enableSoftDelete !== false, refusal(400, 'BadRequest', 'Soft delete cannot be off.'));
      const vaultUri = `https://${name}.vault.azure.net/`;
      return {
        tags,
        properties: {
          enabledForDeployment: false,
          enableRbacAuthorization: apiVersion >= '2026-02-01',
          ...properties,
          enableSoftDelete: true,
          vaultUri,
          ...succeeded,
        },
      };
    },
  },
  {
    name: 'Microsoft.EventHub/Namespaces',
    put: { provisioningState: 'Created', status: 'Activating' },
    slowDelete: true,
    shape: ({ location, tags = {}, sku, properties }, { name, apiVersion }) => ({
      location: DISPLAY_NAMES[location] ?? location,
      tags,
      sku: { capacity: 1, ...sku },
      properties: {
        minimumTlsVersion: apiVersion < '2022' ? '1.0' : '1.2',
        ...properties,
        ...succeeded,
        kafkaEnabled: true,
        status: 'Active',
        serviceBusEndpoint: `https://${name}.servicebus.windows.net:443/`,
      },
    }),
  },
  {
    name: 'Microsoft.EventHub/Namespaces/NetworkRuleSets',
    builtIn: { defaultAction: 'Allow', virtualNetworkRules: [], ipRules: [] },
    shape({ properties }) {
      const hasRules = properties.ipRules.length + properties.virtualNetworkRules.length > 0;
      const defaultAction = hasRules ? properties.defaultAction : 'Allow';
      return { properties: { publicNetworkAccess: 'Enabled', ...properties, defaultAction } };
    },
  },
  {
    name: 'Microsoft.EventHub/Namespaces/EventHubs',
    notFound: 'EntityNotFound',
    shape({ properties }, { earlier }) {
      const shown = { messageRetentionInDays: 7, partitionCount: 4, status: 'Active', ...properties };
      const fixed = earlier?.properties.partitionCount ?? shown.partitionCount;
      check(shown.partitionCount === fixed, refusal(400, 'BadRequest', 'PartitionCount cannot be changed.'));
      return { properties: shown };
    },
  },
  {
    name: 'Microsoft.EventHub/Namespaces/EventHubs/AuthorizationRules',
    notFound: 'NotFound',
    keys(keyName) {
      const [primaryKey, secondaryKey] = [key(), key()];
      const [primaryConnectionString, secondaryConnectionString] = [primaryKey, secondaryKey].map(
        (it) => `SharedAccessKeyName=${keyName};SharedAccessKey=${it}`,
      );
      return { keyName, primaryKey, secondaryKey, primaryConnectionString, secondaryConnectionString };
    },
  },
  { name: 'Microsoft.EventHub/Namespaces/EventHubs/ConsumerGroups', notFound: 'ConsumerGroupNotFound' },
];

export function typeOf(id: string): ResourceType | undefined {
  const [provider, ...pairs] = id.split('/').slice(6);
  if (!provider) return /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+$/i.test(id) ? TYPES[0] : undefined;
  const name = [provider, ...pairs.filter((_, index) => index % 2 === 0)].join('/');
  return TYPES.find((type) => type.name.toLowerCase() === name.toLowerCase());
}
