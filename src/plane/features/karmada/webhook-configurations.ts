import type { Manifest } from '../../../kube/objects.ts';

interface Hook {
  /** The end of the handler's path, and the start of the hook's name unless `name` is given. */
  kind: string;
  group: string;
  resource: string;
  name?: string;
  operations?: string[];
  overrides?: object;
  /** The first minor of Karmada 1 whose webhook has the handler. */
  since?: number;
}

function hook(group: string, kind: string, more: Partial<Hook> = {}): Hook {
  const resource = kind.replace(/y$/, 'ie').replace(/s$/, 'se');
  return { kind, group: `${group}.karmada.io`, resource: `${resource}s`, ...more };
}

const MUTATING = [
  hook('policy', 'propagationpolicy'),
  hook('policy', 'clusterpropagationpolicy'),
  hook('policy', 'overridepolicy'),
  hook('work', 'resourcebinding', { operations: ['CREATE'] }),
  hook('work', 'clusterresourcebinding', { operations: ['CREATE'] }),
  hook('work', 'work'),
  hook('autoscaling', 'federatedhpa', { name: 'autoscaling' }),
  hook('networking', 'multiclusterservice'),
];

const PROTECTED = { key: 'resourcetemplate.karmada.io/deletion-protected', operator: 'Exists' };

const VALIDATING = [
  hook('policy', 'propagationpolicy'),
  hook('policy', 'clusterpropagationpolicy'),
  hook('policy', 'overridepolicy'),
  hook('policy', 'clusteroverridepolicy'),
  hook('policy', 'federatedresourcequota'),
  hook('policy', 'clustertaintpolicy', { since: 14 }),
  hook('config', 'resourceinterpreterwebhookconfiguration', { name: 'config' }),
  hook('config', 'resourceinterpretercustomization', { overrides: { timeoutSeconds: 10 } }),
  hook('networking', 'multiclusteringress'),
  hook('networking', 'multiclusterservice'),
  hook('autoscaling', 'federatedhpa'),
  hook('autoscaling', 'cronfederatedhpa'),
  hook('work', 'resourcebinding', { since: 14, overrides: { sideEffects: 'NoneOnDryRun' } }),
  {
    kind: 'resourcedeletionprotection',
    group: '*',
    resource: '*',
    operations: ['DELETE'],
    overrides: { objectSelector: { matchExpressions: [PROTECTED] } },
  },
];

export interface WebhookServer {
  url: string;
  /** In base64. */
  caBundle: string;
}

export function webhookConfigurations({ url, caBundle }: WebhookServer, version: string): Manifest[] {
  const minor = Number(version.split('.')[1]);
  const configuration = (kind: string, name: string, verb: string, hooks: Hook[]): Manifest => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name, labels: { app: 'karmada-webhook' } },
    webhooks: hooks
      .filter(({ since = 0 }) => minor >= since)
      .map(({ group, resource, operations = ['CREATE', 'UPDATE'], ...own }) => ({
        name: `${own.name ?? own.kind}.karmada.io`,
        clientConfig: { url: `${url}/${verb}-${own.kind}`, caBundle },
        rules: [{ operations, apiGroups: [group], apiVersions: ['*'], resources: [resource], scope: '*' }],
        failurePolicy: 'Fail',
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
        timeoutSeconds: 3,
        ...own.overrides,
      })),
  });
  return [
    configuration('MutatingWebhookConfiguration', 'mutating-config', 'mutate', MUTATING),
    configuration('ValidatingWebhookConfiguration', 'validating-config', 'validate', VALIDATING),
  ];
}
