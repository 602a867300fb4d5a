import * as z from 'zod';
import { armPath } from '../../../azure/resource-manager.ts';
import { int32 } from '../../../kube/schema-fields.ts';
import { inProperties } from '../compare.ts';
import {
  eventhubNamespace,
  keyVaultToStoreSecrets,
  named,
  NAMES,
  parentsLocation,
  resourceGroup,
} from '../fields.ts';
import { azureKind } from '../kind.ts';
import { eventhubPath, storageAccountPath } from '../paths.ts';

const DEFAULT_RULE = 'RootManageSharedAccessKey';
const KEYS = ['primaryConnectionString', 'secondaryConnectionString', 'primaryKey', 'secondaryKey'];

const capture = z.object({
  enabled: z.boolean(),
  sizeLimitInBytes: int32().min(10_485_760).max(524_288_000).optional(),
  intervalInSeconds: int32().min(60).max(900).optional(),
  destination: z
    .object({
      name: z.enum(['EventHubArchive.AzureBlockBlob', 'EventHubArchive.AzureDataLake']).optional(),
      archiveNameFormat: z.string().optional(),
      blobContainer: z.string().optional(),
      storageAccount: z
        .object({
          resourceGroup: named(NAMES.resourceGroup).optional().describe("The hub's by default."),
          accountName: named(NAMES.storageAccount).optional(),
        })
        .optional(),
    })
    .optional(),
});

const hubSpec = z.object({
  location: parentsLocation,
  resourceGroup,
  namespace: eventhubNamespace,
  authorizationRule: z
    .object({
      name: named(NAMES.inEventhub).optional().describe(`\`${DEFAULT_RULE}\` by default.`),
      rights: z
        .array(z.enum(['Listen', 'Send', 'Manage']))
        .optional()
        .describe('`Listen` and `Send` by default.'),
    })
    .optional()
    .describe('The rule of this hub whose keys go to the Secret.'),
  secretName: z
    .string()
    .max(200)
    .regex(/^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/)
    .optional()
    .describe("Replaces the hub's name in the Secret's."),
  keyVaultToStoreSecrets,
  properties: z
    .object({
      messageRetentionInDays: int32().min(1).max(7).optional(),
      partitionCount: int32().min(1).max(32).optional(),
      captureDescription: capture.optional().describe('Archives events as Avro, skipping empty archives.'),
    })
    .optional(),
});
type HubSpec = z.output<typeof hubSpec>;

const ruleOf = (spec: HubSpec): string => spec.authorizationRule?.name ?? DEFAULT_RULE;
const rulePath = (spec: HubSpec): string => armPath`/authorizationRules/${ruleOf(spec)}`;

function archivePath(spec: HubSpec): string | undefined {
  const { enabled, destination } = spec.properties?.captureDescription ?? {};
  const { resourceGroup: group = spec.resourceGroup, accountName } = destination?.storageAccount ?? {};
  return enabled && accountName ? storageAccountPath(group, accountName) : undefined;
}

function captureOf(spec: HubSpec, subscription: string): object | undefined {
  const [wanted, account] = [spec.properties?.captureDescription, archivePath(spec)];
  if (!wanted || !account) return undefined;
  const {
    name = 'EventHubArchive.AzureBlockBlob',
    blobContainer,
    archiveNameFormat,
  } = wanted.destination ?? {};
  const properties = { storageAccountResourceId: subscription + account, blobContainer, archiveNameFormat };
  return { ...wanted, encoding: 'Avro', skipEmptyArchives: true, destination: { name, properties } };
}

export const eventhub = azureKind({
  kind: 'Eventhub',
  description: 'An event hub, with a rule whose keys go to a Secret.',
  spec: hubSpec,
  nameRule: NAMES.eventhub,
  apiVersion: '2021-11-01',
  path: (spec, name) => eventhubPath(spec.resourceGroup, spec.namespace, name),
  needs: (spec) => [archivePath(spec) ?? []].flat(),
  secretName: (spec, name) => spec.secretName ?? name,
  problems(spec) {
    const { enabled, destination } = spec.properties?.captureDescription ?? {};
    if (!enabled || (destination?.blobContainer && archivePath(spec))) return [];
    return [
      'spec.properties.captureDescription.destination: needs blobContainer and storageAccount.accountName',
    ];
  },
  pieces(context) {
    const { spec, subscription } = context;
    const captureDescription = context.managed('capture', captureOf(spec, subscription), { enabled: false });
    const { rights = ['Listen', 'Send'] } = spec.authorizationRule ?? {};
    const { messageRetentionInDays, partitionCount } = spec.properties ?? {};
    const properties = { messageRetentionInDays, partitionCount, captureDescription };
    return [
      {
        body: { properties },
        keeps: () => inProperties(...Object.keys(properties), 'status'),
      },
      // Azure grants Manage only together with the other two.
      {
        path: rulePath(spec),
        body: { properties: { rights: rights.includes('Manage') ? ['Listen', 'Send', 'Manage'] : rights } },
      },
    ];
  },
  async credentials({ name, spec, ref, azure }) {
    const id = `${ref.id}${rulePath(spec)}/listKeys`;
    const keys = await azure.resources.post<Record<string, string>>({ ...ref, id });
    if (!keys?.primaryKey) throw new Error(`Azure returned no keys for the rule ${ruleOf(spec)}.`);
    return {
      ...Object.fromEntries(KEYS.map((key) => [key, keys[key] ?? ''])),
      sharedaccessKey: ruleOf(spec),
      eventhubNamespace: spec.namespace,
      eventhubName: name,
    };
  },
});
