import * as z from 'zod';
import { GUID, VAULT_NAME } from '../../azure/settings.ts';
import { immutable } from '../../kube/schema-fields.ts';

/** What Azure allows as a name. The pattern must suit both JavaScript and Go. */
export interface NameRule {
  pattern: RegExp;
  length: [min: number, max: number];
  allows: string;
}

const HUB_NAME = {
  pattern: /^[a-zA-Z0-9]([-._a-zA-Z0-9]*[a-zA-Z0-9])?$/,
  allows: 'letters, digits, dots, hyphens and underscores, with a letter or digit at each end',
};

export const NAMES = {
  resourceGroup: {
    pattern: /^[-\w.()]*[-\w()]$/,
    length: [1, 90],
    allows: 'letters, digits and _ ( ) - . with no final dot',
  },
  eventhubNamespace: {
    pattern: /^[a-zA-Z][-a-zA-Z0-9]*[a-zA-Z0-9]$/,
    length: [6, 50],
    allows: 'letters, digits and inner hyphens, with a letter first',
  },
  eventhub: { ...HUB_NAME, length: [1, 256] },
  inEventhub: { ...HUB_NAME, length: [1, 50] },
  sqlServer: {
    pattern: /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/,
    length: [1, 63],
    allows: 'lower-case letters, digits and inner hyphens',
  },
  inSqlServer: {
    pattern: /^[^<>*%&:\\/?]*[^<>*%&:\\/?. ]$/,
    length: [1, 128],
    allows: 'characters other than < > * % & : \\ / ? with no final dot or space',
  },
  storageAccount: { pattern: /^[a-z0-9]+$/, length: [3, 24], allows: 'lower-case letters and digits' },
  container: {
    pattern: /^[a-z0-9](-?[a-z0-9])+$/,
    length: [3, 63],
    allows: 'lower-case letters, digits and single inner hyphens',
  },
  vault: {
    pattern: VAULT_NAME,
    length: [3, 24],
    allows: 'letters, digits and single inner hyphens, with a letter first',
  },
} satisfies Record<string, NameRule>;

export function named({ pattern, length: [min, max] }: NameRule): z.ZodString {
  return z.string().min(min).max(max).regex(pattern);
}

/** A part of the resource's address. Azure cannot rename or move it, so a change would make a second one. */
export function address(rule: NameRule, description: string): z.ZodString {
  return immutable(named(rule).describe(description));
}

export const guid = (): z.ZodString => z.string().max(36).regex(GUID);

export const location = z.string().min(1).describe('The region, such as `westus2`.');
export const parentsLocation = location.describe("Required by the API. Azure uses the parent's region.");
export const resourceGroup = address(NAMES.resourceGroup, 'The resource group that holds it.');
export const sqlServer = address(NAMES.sqlServer, 'The SQL server that holds it.');
export const eventhubNamespace = address(NAMES.eventhubNamespace, 'The Event Hubs namespace that holds it.');
export const subscriptionId = immutable(guid().describe('In place of `AZURE_SUBSCRIPTION_ID`.')).optional();
export const keyVaultToStoreSecrets = named(NAMES.vault)
  .optional()
  .describe('A Key Vault for the credentials, in place of a Secret. Its URL must be in `--allow-urls`.');
export const defaultAction = z
  .enum(['Allow', 'Deny', 'allow', 'deny'])
  .optional()
  .describe('For traffic that no rule matches. `Deny` by default.');
export const bypass = z
  .string()
  .optional()
  .describe('What passes despite the rules: `AzureServices`, the default, or `None`.');

export function actionOf(action: z.output<typeof defaultAction>): string {
  return action?.toLowerCase() === 'allow' ? 'Allow' : 'Deny';
}
