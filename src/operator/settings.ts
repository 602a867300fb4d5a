import { type CatalogGroup, selectGroups } from '../apis/catalog.ts';
import type { Policy } from '../apis/policy.ts';
import { withRegistry } from '../artifacts/image-reference.ts';
import type { Address } from '../base/address.ts';
import { parseDuration } from '../base/duration.ts';
import { messageOf } from '../base/errors.ts';
import {
  flagOf,
  OPERATOR_SETTINGS,
  type SettingName,
  type SettingTexts,
  variableOf,
} from './setting-list.ts';

export interface OperatorSettings {
  groups: CatalogGroup[];
  registry?: string;
  clusterDomain?: string;
  namespace?: string;
  networkPolicies: boolean;
  backupConcurrency: number;
  policy: Policy;
  metricsAddress?: Address;
  webhookUrl?: URL;
  webhookAddress?: Address;
  leaseDurationMs: number;
}

export type SettingFlags = Partial<Record<SettingName, string | boolean>>;

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';
export const DOMAIN_PATTERN = `^${LABEL}(\\.${LABEL})*$`;

/** A flag wins over its variable. An empty variable counts as unset, and an empty flag asks for the default. */
export function settingTexts(flags: SettingFlags, env: NodeJS.ProcessEnv): SettingTexts {
  const names = Object.keys(OPERATOR_SETTINGS) as SettingName[];
  return Object.fromEntries(
    names.flatMap((name) => {
      const value = flags[name] ?? (env[variableOf(name)] || undefined);
      return value === undefined ? [] : [[name, String(value)]];
    }),
  );
}

function check(holds: unknown, text: string, wanted: string): asserts holds {
  if (!holds) throw new Error(`"${text}" is not ${wanted}.`);
}

function parseName(text: string): string {
  check(new RegExp(`^${LABEL}$`).test(text), text, 'a namespace. Use lower-case letters, digits and dashes');
  return text;
}

function parseDomain(text: string): string {
  check(new RegExp(DOMAIN_PATTERN).test(text), text, 'a DNS domain, such as cluster.local');
  return text;
}

function parseRegistry(text: string): string {
  withRegistry('image', text);
  return text;
}

function parseSwitch(text: string): boolean {
  check(text === 'true' || text === 'false', text, 'true or false');
  return text === 'true';
}

function parseFolder(text: string): string {
  check(text.startsWith('/') && !text.split('/').includes('..'), text, 'an absolute path without ".."');
  return text;
}

function parsePrefix(text: string): string {
  const url = URL.parse(text);
  // The text is not quoted, since a URL may hold a password.
  if (!url?.host || url.username || url.password)
    throw new Error('each item must be a URL with no user or password, such as https://example.com/charts/.');
  return text;
}

function listOf(parseItem: (text: string) => string): (text: string) => string[] {
  return (text) =>
    text
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean)
      .map((item) => (item === '*' ? item : parseItem(item)));
}

function parseAddress(text: string): Address {
  const [, bracketed, plain = '', port] = /^(?:\[(.+)]|([^:]*)):(\d+)$/.exec(text) ?? [];
  check(Number(port) <= 65_535, text, 'an address. Write HOST:PORT, or :PORT for every interface');
  return { host: bracketed ?? plain, port: Number(port) };
}

function parseWebhookUrl(text: string): URL {
  const url = URL.parse(text);
  if (url?.protocol !== 'https:' || url.href !== `${url.origin}/`)
    throw new Error('write it as https://HOST:PORT, with no user, path or query.');
  return url;
}

function parseLeaseDuration(text: string): number {
  const milliseconds = parseDuration(text);
  check(milliseconds >= 1000 && milliseconds <= 3_600_000, text, 'between 1s and 1h');
  return milliseconds;
}

function parseConcurrency(text: string): number {
  check(/^[1-9]\d?$/.test(text), text, 'a whole number from 1 to 99');
  return Number(text);
}

export function parseSettings(texts: SettingTexts): OperatorSettings {
  const read = <T>(name: SettingName, parse: (text: string) => T): T | undefined => {
    try {
      return texts[name] ? parse(texts[name]) : undefined;
    } catch (cause) {
      throw new Error(`${flagOf(name)} (${variableOf(name)}): ${messageOf(cause)}`, { cause });
    }
  };
  return {
    groups: selectGroups(texts.controllers || undefined),
    registry: read('registry', parseRegistry),
    clusterDomain: read('clusterDomain', parseDomain),
    namespace: read('namespace', parseName),
    networkPolicies: read('networkPolicies', parseSwitch) ?? false,
    backupConcurrency: read('backupConcurrency', parseConcurrency) ?? 4,
    policy: {
      sharedStoreOverrides: read('allowSharedStoreOverrides', parseSwitch) ?? false,
      hostPaths: read('allowHostPaths', listOf(parseFolder)) ?? [],
      urls: read('allowUrls', listOf(parsePrefix)) ?? [],
      secretNamespaces: read('allowSecretNamespaces', listOf(parseName)) ?? [],
    },
    metricsAddress: read('metricsAddress', parseAddress),
    webhookUrl: read('webhookUrl', parseWebhookUrl),
    webhookAddress: read('webhookAddress', parseAddress),
    leaseDurationMs: read('leaseDuration', parseLeaseDuration) ?? 15_000,
  };
}
