import * as z from 'zod';
import { DEFAULT_QUOTA, parseQuota } from '../../etcd/quota.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { int32, keepsValue, timestamp, UNCHANGED, withRules } from '../../kube/schema-fields.ts';
import { componentsIn, type FoundComponent } from '../schema/component-checks.ts';
import { strings } from '../schema/components.ts';
import type { ResourceDefinition } from '../schema/crd.ts';
import { expiryStatusFields } from '../schema/day-two.ts';
import { quotaField, storeEtcdSchema } from '../schema/etcd.ts';
import { managedStatusFields, usageField } from '../schema/status.ts';
import { PLANEYARD_GROUP, STORE_NAME_PATTERN } from './names.ts';
import { resetStatusSchema } from './reset.ts';

const ISOLATION_FLAGS = ['client-cert-auth', 'peer-client-cert-auth', 'peer-cert-allowed-cn'];

const secretReference = z.object({ namespace: z.string().min(1).max(63), name: z.string().min(1).max(253) });

const external = z.object({
  endpoints: z
    .array(
      withRules(z.string().max(300), {
        rule: "self.matches('^https://[^/@?#, ]+:[0-9]+$') && isURL(self)",
        message: 'must be https://HOST:PORT, since etcd knows a tenant by its certificate',
      }),
    )
    .min(1)
    .max(9)
    .describe('One URL for each member. The operator and the API servers must both reach them.'),
  clientSecretRef: secretReference.describe(
    "A Secret with `ca.crt`, the CA of etcd's serving certificate, and `tls.crt` and `tls.key` of a user with etcd's root role.",
  ),
  signerSecretRef: secretReference.describe(
    "A Secret with `tls.crt` and `tls.key` of a CA that etcd trusts for clients. It signs the tenants' certificates.",
  ),
});

const spec = withRules(
  z.object({
    etcd: storeEtcdSchema(ISOLATION_FLAGS)
      .optional()
      .describe('The etcd that planeyard runs, unless `external` is set.'),
    external: external.optional().describe('An etcd that you run, with authentication on.'),
    quota: quotaField.describe(
      `The most that all tenants may store together; ${DEFAULT_QUOTA} when unset. For an external etcd before 3.6, which does not report it, give its \`--quota-backend-bytes\`.`,
    ),
    reset: timestamp()
      .optional()
      .describe(
        'Each later time starts an etcd that has lost its data, or cannot read it, empty beside its files. One that works is left alone.',
      ),
  }),
  {
    rule: '!(has(self.reset) && has(self.external))',
    fieldPath: '.reset',
    message: 'planeyard runs no etcd for an external store; remove this, and empty that etcd yourself',
  },
  {
    rule: '!(has(self.etcd) && has(self.external))',
    fieldPath: '.etcd',
    message: 'planeyard runs no etcd for an external store; remove this, or spec.external',
  },
  { rule: 'has(self.external) == has(oldSelf.external)', fieldPath: '.external', message: UNCHANGED.message },
  keepsValue('etcd.storage.storageClassName', '-'),
);

const status = z.object({
  ...managedStatusFields,
  ...expiryStatusFields,
  versions: strings()
    .optional()
    .describe('The version that etcd reports; the oldest, if its members differ.'),
  tenants: int32()
    .optional()
    .describe('How many planes have data here, deleted ones that retain it included.'),
  usage: usageField,
  reset: resetStatusSchema.optional().describe('What has become of the last `spec.reset`.'),
});

export type DataStoreSpec = z.input<typeof spec>;
export type ExternalEtcd = z.input<typeof external>;

export interface DataStore extends KubeObject {
  spec?: DataStoreSpec;
  status?: z.output<typeof status>;
}

export function componentsOfStore(store: DataStoreSpec = {}): FoundComponent[] {
  return componentsIn(spec, store);
}

export function quotaBytesOf({ quota }: DataStoreSpec = {}): number {
  return parseQuota(quota);
}

export const dataStoreDefinition: ResourceDefinition = {
  group: PLANEYARD_GROUP,
  version: 'v1alpha1',
  kind: 'DataStore',
  plural: 'datastores',
  scope: 'Cluster',
  description: 'An etcd that planes with `backend: shared` use, each with its own user and key prefix.',
  spec: spec.prefault({}),
  specRequired: false,
  status,
  rules: [
    {
      rule: `self.metadata.name.matches('${STORE_NAME_PATTERN}')`,
      message: 'must be 1 to 47 lower-case letters, digits and dashes, with no dash at either end',
    },
    {
      rule: "self.metadata.name != 'system' && !self.metadata.name.endsWith('-system')",
      message: "must not end in the word system, as the store's namespace could then be a plane's",
    },
  ].map((rule) => ({ ...rule, fieldPath: '.metadata.name' })),
  columns: [
    { name: 'READY', type: 'string', jsonPath: ".status.conditions[?(@.type=='Ready')].status" },
    { name: 'TENANTS', type: 'integer', jsonPath: '.status.tenants' },
    { name: 'USED%', type: 'integer', jsonPath: '.status.usage.percent' },
    { name: 'QUOTA', type: 'string', jsonPath: '.status.usage.quota' },
    { name: 'VERSION', type: 'string', jsonPath: '.status.versions.etcd' },
    { name: 'AGE', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    {
      name: 'MESSAGE',
      type: 'string',
      jsonPath: ".status.conditions[?(@.type=='Ready')].message",
      priority: 1,
    },
  ],
};
