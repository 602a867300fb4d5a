import * as z from 'zod';
import { openObject } from '../../../kube/schema-fields.ts';
import { agrees, inProperties } from '../compare.ts';
import { actionOf, bypass, defaultAction, location, NAMES, resourceGroup } from '../fields.ts';
import { azureKind } from '../kind.ts';
import { storageAccountPath } from '../paths.ts';

const SKUS = [
  ...['LRS', 'GRS', 'RAGRS', 'ZRS', 'GZRS', 'RAGZRS'].map((it) => `Standard_${it}`),
  ...['LRS', 'ZRS'].map((it) => `Premium_${it}`),
];

const KEPT = [
  ...inProperties('supportsHttpsTrafficOnly', 'minimumTlsVersion', 'networkAcls.resourceAccessRules'),
  ...inProperties('allowBlobPublicAccess', 'allowSharedKeyAccess', 'allowCrossTenantReplication'),
];

/** Storage refuses the prefixes /31 and /32, and takes their addresses one by one. */
function addressesOf(range: string): string[] {
  const [, network, host, prefix] = /^(\d+\.\d+\.\d+)\.(\d+)\/(3[12])$/.exec(range) ?? [];
  if (!prefix) return [range];
  const hosts = prefix === '32' ? [host] : [Number(host) & ~1, Number(host) | 1];
  return hosts.map((it) => `${network}.${it}`);
}

/** `bypass` is a set in one string, such as `Logging, Metrics`. */
const membersOf = (set: unknown): string[] => String(set).split(',');

const leftover = openObject()
  .meta({ maxProperties: 0 })
  .describe("Must be empty. Clients written in Go send it so; the keys are in the account's Secret.");

export const storageAccount = azureKind({
  kind: 'StorageAccount',
  description: 'A storage account, whose keys go to a Secret. Its name must be unique in all of Azure.',
  spec: z.object({
    resourceGroup,
    location: location.optional().describe('The region. `AZURE_LOCATION_DEFAULT` by default.'),
    sku: z.object({ name: z.enum(SKUS).optional().describe('`Standard_LRS` by default.') }).optional(),
    kind: z
      .enum(['Storage', 'StorageV2', 'BlobStorage', 'BlockBlobStorage', 'FileStorage'])
      .optional()
      .describe('`StorageV2` by default.'),
    accessTier: z.enum(['Hot', 'Cool']).optional().describe('`Hot` by default.'),
    supportsHttpsTrafficOnly: z.boolean().optional().describe('True by default.'),
    allowBlobPublicAccess: z
      .boolean()
      .optional()
      .describe(
        'Lets containers have an `accessLevel` other than `None`, which Azure forbids on a new account.',
      ),
    dataLakeEnabled: z.boolean().optional().describe('A hierarchical namespace. Azure fixes it at creation.'),
    networkRule: z
      .object({
        bypass,
        defaultAction,
        ipRules: z.array(z.object({ ipAddressOrRange: z.string() })).optional(),
        virtualNetworkRules: z.array(z.object({ subnetId: z.string() })).optional(),
      })
      .optional()
      .describe('Who may connect.'),
  }),
  otherFields: { output: leftover, additionalResources: leftover },
  nameRule: NAMES.storageAccount,
  apiVersion: '2021-04-01',
  tagged: true,
  path: (spec, name) => storageAccountPath(spec.resourceGroup, name),
  secretName: (spec, name, naming) =>
    naming === '1'
      ? `storageaccount-${spec.resourceGroup.toLowerCase().replace(/[_()]/g, '-')}-${name}`
      : name,
  pieces(context) {
    const { spec, azure } = context;
    const network = context.managed('networkRule', spec.networkRule, { defaultAction: 'Allow' });
    const properties = {
      accessTier: spec.accessTier,
      supportsHttpsTrafficOnly: context.managed('httpsOnly', spec.supportsHttpsTrafficOnly, true),
      allowBlobPublicAccess: context.managed('publicAccess', spec.allowBlobPublicAccess, false),
      isHnsEnabled: spec.dataLakeEnabled,
      networkAcls: network && {
        bypass: network.bypass ?? 'AzureServices',
        defaultAction: actionOf(network.defaultAction),
        ipRules: (network.ipRules ?? [])
          .flatMap((it) => addressesOf(it.ipAddressOrRange))
          .map((value) => ({ value, action: 'Allow' })),
        virtualNetworkRules: (network.virtualNetworkRules ?? []).map((it) => ({ id: it.subnetId })),
      },
    };
    return [
      {
        body: { location: spec.location, kind: spec.kind, sku: spec.sku, properties },
        send(observed) {
          const kind = spec.kind ?? observed?.kind ?? 'StorageV2';
          // Only this kind must name a tier, and some others refuse one.
          const tier = kind === 'BlobStorage' ? (observed?.properties?.accessTier ?? 'Hot') : undefined;
          return {
            location: spec.location ?? observed?.location ?? azure.settings.defaultLocation,
            kind,
            sku: { name: spec.sku?.name ?? observed?.sku?.name ?? 'Standard_LRS' },
            properties: { ...properties, accessTier: spec.accessTier ?? tier },
          };
        },
        keeps: () => KEPT,
        normalize(observed) {
          const acls = observed.properties?.networkAcls as { bypass?: string } | undefined;
          const asked = properties.networkAcls?.bypass;
          if (!agrees(membersOf(acls?.bypass), membersOf(asked))) return observed;
          return {
            ...observed,
            properties: { ...observed.properties, networkAcls: { ...acls, bypass: asked } },
          };
        },
      },
    ];
  },
  async credentials({ name, ref, azure }) {
    const listed = await azure.resources.post<{ keys?: { value: string }[] }>({
      ...ref,
      id: `${ref.id}/listKeys`,
    });
    const [first, second] = listed?.keys ?? [];
    if (!first || !second) throw new Error(`Azure returned no keys for the account ${name}.`);
    const connectionString = (key: string): string =>
      `DefaultEndpointsProtocol=https;AccountName=${name};AccountKey=${key};EndpointSuffix=${azure.settings.cloud.storageSuffix}`;
    return {
      StorageAccountName: name,
      key0: first.value,
      key1: second.value,
      connectionString0: connectionString(first.value),
      connectionString1: connectionString(second.value),
    };
  },
});
