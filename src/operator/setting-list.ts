import type { Policy } from '../apis/policy.ts';

// The CLI loads this file for every command, so it imports no code.

export interface Setting {
  /** What the flag takes, as commander writes it. */
  value: string;
  help: string;
}

/** The settings that an install has too. `clusterDomain` is `--cluster-domain` and `PLANEYARD_CLUSTER_DOMAIN`. */
export const SHARED_SETTINGS = {
  controllers: {
    value: '<groups>',
    help: 'the API groups to serve, joined by commas, or all; default is all but azure',
  },
  registry: { value: '<host>', help: "a mirror that replaces the registry of the planes' images" },
  clusterDomain: { value: '<domain>', help: "the hosting cluster's DNS domain; detected by default" },
  namespace: { value: '<name>', help: "the operator's namespace; planeyard-system by default" },
  networkPolicies: {
    value: '[true|false]',
    help: 'give planes and stores NetworkPolicies, which keep other pods from etcd',
  },
  backupConcurrency: {
    value: '<number>',
    help: 'how many scheduled backups run at once, and how many requested ones beside them; 4 by default',
  },
  allowSharedStoreOverrides: {
    value: '[true|false]',
    help: 'let a plane on a shared store have custom images and etcd-* arguments',
  },
  allowHostPaths: { value: '<folders>', help: 'where a namespaced resource may mount from the nodes, or *' },
  allowUrls: {
    value: '<prefixes>',
    help: 'the URLs that the operator may contact for a namespaced resource, or *',
  },
  allowSecretNamespaces: {
    value: '<names>',
    help: 'the namespaces whose Secrets a resource of another namespace may use, or *',
  },
} satisfies Record<string, Setting>;

export const OPERATOR_SETTINGS = {
  ...SHARED_SETTINGS,
  metricsAddress: {
    value: '<host:port>',
    help: 'for /metrics, /healthz and /readyz; :8080 in a pod, and 127.0.0.1:8080 elsewhere',
  },
  webhookUrl: {
    value: '<url>',
    help: "where the host's API server reaches this process, as https://HOST:PORT",
  },
  webhookAddress: { value: '<host:port>', help: 'where the webhooks listen' },
  leaseDuration: {
    value: '<duration>',
    help: 'how long a standby waits before it replaces a killed leader; 15s by default',
  },
} satisfies Record<string, Setting>;

export type SettingName = keyof typeof OPERATOR_SETTINGS;

/** Settings as they are typed. */
export type SettingTexts = Partial<Record<SettingName, string>>;

export const POLICY_SETTINGS: Record<keyof Policy, keyof typeof SHARED_SETTINGS> = {
  sharedStoreOverrides: 'allowSharedStoreOverrides',
  hostPaths: 'allowHostPaths',
  urls: 'allowUrls',
  secretNamespaces: 'allowSecretNamespaces',
};

export function flagOf(setting: string): string {
  return `--${setting.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

export function variableOf(setting: string): string {
  return `PLANEYARD_${setting.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}
