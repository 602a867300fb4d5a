import { parseDuration } from '../base/duration.ts';
import { messageOf } from '../base/errors.ts';
import { type Cloud, cloudNamed } from './clouds.ts';
import type { Variables } from './variables.ts';

export type SignIn =
  | { method: 'secret'; clientId: string; secret: string }
  | { method: 'workload'; clientId: string; tokenFile: string }
  | { method: 'managed'; clientId?: string }
  | { method: 'device'; clientId: string };

export interface AzureSettings {
  tenantId: string;
  subscriptionId: string;
  signIn: SignIn;
  cloud: Cloud;
  /** URLs with no final slash. In `vault`, `{vault}` stands for a vault's name. */
  endpoints: Record<'resourceManager' | 'login' | 'graph' | 'vault', string>;
  /** Trusted in place of the system's authorities. */
  ca?: string;
  defaultLocation: string;
  /** Takes the credentials that would go to Secrets. */
  vault?: string;
  secretNaming: '1' | '2';
  purgeSecrets: boolean;
  recoverSecrets: boolean;
  resyncMs: number;
}

export const VAULT_NAME = /^[a-zA-Z](-?[a-zA-Z0-9])+$/;
export const GUID = /^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$/;
const DEFAULT_RESYNC_MS = 15 * 60_000;

function parseSwitch(text: string): boolean {
  // The spellings of Go's strconv.ParseBool.
  if (!/^(1|t|true|0|f|false)$/i.test(text)) throw new Error(`"${text}" is not true or false.`);
  return /^[1t]/i.test(text);
}

/** The text is never quoted, in case a secret was put in the wrong variable. */
function matching(pattern: RegExp, wanted: string): (text: string) => string {
  return (text) => {
    if (!pattern.test(text)) throw new Error(`it must be ${wanted}.`);
    return text;
  };
}

function parseEndpoint(text: string): string {
  const url = URL.parse(text.replace('{vault}', 'vault'));
  if (url?.protocol !== 'https:' || url.href !== url.origin + url.pathname)
    throw new Error('write it as https://HOST[:PORT][/PATH], with no user or query.');
  return text.replace(/\/+$/, '');
}

function parseVaultEndpoint(text: string): string {
  return parseEndpoint(matching(/\{vault\}/, 'a URL with {vault} where the name goes')(text));
}

function parseResync(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds < 1000) throw new Error('it must be 1s or more.');
  return milliseconds;
}

/** Throws one error that names the variable at fault, or all those that are missing. */
export function parseAzureSettings(variables: Variables): AzureSettings {
  const read = <T>(name: string, parse: (text: string) => T): T | undefined => {
    try {
      return variables[name] === undefined ? undefined : parse(variables[name]);
    } catch (cause) {
      throw new Error(`${name}: ${messageOf(cause)}`, { cause });
    }
  };
  const missing: string[] = [];
  const need = (name: string, parse: (text: string) => string = String): string => {
    if (variables[name] === undefined) missing.push(name);
    return read(name, parse) ?? '';
  };
  const signIn = (): SignIn => {
    const { AZURE_FEDERATED_TOKEN_FILE: tokenFile, AZURE_CLIENT_SECRET: secret } = variables;
    const managed = read('AZURE_USE_MI', parseSwitch);
    if (tokenFile && (managed || !secret))
      return { method: 'workload', clientId: need('AZURE_CLIENT_ID'), tokenFile };
    if (managed) return { method: 'managed', clientId: variables.AZURE_CLIENT_ID };
    const clientId = need('AZURE_CLIENT_ID');
    if (read('AZURE_USE_DEVICEFLOW', parseSwitch)) return { method: 'device', clientId };
    return { method: 'secret', clientId, secret: need('AZURE_CLIENT_SECRET') };
  };

  const cloud = read('AZURE_CLOUD_ENV', cloudNamed) ?? cloudNamed();
  read(
    'AZURE_OPERATOR_MODE',
    matching(
      /^(both|webhooks)$/i,
      'both or webhooks: a cluster has one planeyard, which serves the webhooks',
    ),
  );
  const settings: AzureSettings = {
    tenantId: need('AZURE_TENANT_ID', matching(/^[a-z0-9][a-z0-9.-]*$/i, "a tenant's ID")),
    subscriptionId: need('AZURE_SUBSCRIPTION_ID', matching(GUID, 'a GUID')),
    signIn: signIn(),
    cloud,
    endpoints: {
      resourceManager:
        read('AZURE_RESOURCE_MANAGER_ENDPOINT', parseEndpoint) ?? `https://${cloud.resourceManager}`,
      login: read('AZURE_AUTHORITY_HOST', parseEndpoint) ?? `https://${cloud.login}`,
      graph: read('AZURE_GRAPH_ENDPOINT', parseEndpoint) ?? `https://${cloud.graph}`,
      vault: read('AZURE_KEYVAULT_ENDPOINT', parseVaultEndpoint) ?? `https://{vault}.${cloud.vaultSuffix}`,
    },
    ca: read('AZURE_CA_CERTIFICATE', matching(/-----BEGIN CERTIFICATE-----/, 'certificates in PEM')),
    defaultLocation: variables.AZURE_LOCATION_DEFAULT ?? 'westus2',
    vault: read('AZURE_OPERATOR_KEYVAULT', matching(VAULT_NAME, "a vault's name")),
    secretNaming: read('AZURE_SECRET_NAMING_VERSION', matching(/^[12]$/, '1 or 2')) === '1' ? '1' : '2',
    purgeSecrets: read('PURGE_DELETED_KEYVAULT_SECRETS', parseSwitch) ?? false,
    recoverSecrets: read('RECOVER_SOFT_DELETED_KEYVAULT_SECRETS', parseSwitch) ?? true,
    resyncMs: read('AZURE_RESYNC_PERIOD', parseResync) ?? DEFAULT_RESYNC_MS,
  };
  if (missing.length > 0) throw new Error(`Azure credentials are missing: ${missing.join(', ')}.`);
  return settings;
}

/** Whether objects of this namespace are ours to act on. It holds even while other settings are at fault. */
export function isInScope(variables: Variables, namespace: string): boolean {
  if (variables.AZURE_OPERATOR_MODE?.toLowerCase() === 'webhooks') return false;
  return variables.AZURE_TARGET_NAMESPACES?.split(',').some((it) => it.trim() === namespace) ?? true;
}
