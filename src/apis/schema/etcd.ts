import * as z from 'zod';
import { findCondition } from '../../engine/conditions.ts';
import type { Managed } from '../../engine/managed.ts';
import { DEFAULT_QUOTA, parseQuota, QUOTA_FLAG, QUOTA_PATTERN, QUOTA_RULE } from '../../etcd/quota.ts';
import { amountOf } from '../../kube/quantity.ts';
import { int32, withRules } from '../../kube/schema-fields.ts';
import { componentSpecOf } from '../../parts/settings.ts';
import type { EtcdSpec } from '../../plane/stores/etcd.ts';
import { DEFAULT_CLAIM_SIZE, SIZE_PATTERN } from '../../runtime/component.ts';
import { CLAIM_RESIZE } from '../../runtime/contract.ts';
import { asComponent } from './component-checks.ts';
import { featureGates, imageField, programFields } from './components.ts';

const OWN_FLAGS = [
  'name',
  'data-dir',
  'wal-dir',
  'config-file',
  'initial-cluster',
  'listen-client-urls',
  'listen-peer-urls',
  'listen-metrics-urls',
];
const OWN_CERTIFICATES = ['', 'peer-'].flatMap((side) =>
  ['cert-file', 'key-file', 'trusted-ca-file'].map((flag) => side + flag),
);
const BREAKING_FLAGS = Object.fromEntries(
  [...OWN_CERTIFICATES, 'advertise-client-urls', 'initial-advertise-peer-urls'].map((flag) => [
    flag,
    'remove it',
  ]),
);

export const quotaField = withRules(z.string().max(16), {
  rule: `self.matches('${QUOTA_PATTERN}')`,
  message: QUOTA_RULE,
}).optional();

export const ownQuotaField = quotaField.describe(
  `The most that etcd may store, history included; ${DEFAULT_QUOTA} when unset. A change restarts it.`,
);

const etcdFields = {
  ...programFields,
  replicas: withRules(int32(), {
    rule: 'self in [1, 3, 5]',
    message: 'must be 1, 3 or 5, so that there is a majority',
  })
    .optional()
    .describe('The number of members. One when unset.'),
  featureGates: featureGates().optional().describe('Feature gates to turn on or off, from etcd 3.6.'),
  image: imageField,
  storage: z
    .object({
      size: z
        .string()
        .max(16)
        .regex(SIZE_PATTERN)
        .optional()
        .describe(
          `${DEFAULT_CLAIM_SIZE} when unset. It can be raised, if the class allows volume expansion.`,
        ),
      storageClassName: z.string().max(253).optional().describe("The cluster's default class when unset."),
    })
    .optional()
    .describe("Each member's claim."),
};

const ownEtcdFields = { ...etcdFields, quota: ownQuotaField };
type EtcdFields = z.input<z.ZodObject<typeof ownEtcdFields>>;

/** A DataStore's, whose quota is a field of the store. */
export function storeEtcdSchema(alsoReserved: string[]): z.ZodObject<typeof etcdFields> {
  const reserved = [...OWN_FLAGS, QUOTA_FLAG, ...alsoReserved];
  return asComponent(z.object(etcdFields), { reserved, breaking: BREAKING_FLAGS });
}

export const ownEtcdSchema = asComponent(z.object(ownEtcdFields), ({ quota }) => ({
  reserved: quota === undefined ? OWN_FLAGS : [...OWN_FLAGS, QUOTA_FLAG],
  breaking: BREAKING_FLAGS,
}));

export function etcdSpecOf({ storage, quota, ...rest }: EtcdFields = {}): EtcdSpec {
  const resources = storage?.size === undefined ? undefined : { requests: { storage: storage.size } };
  return {
    ...componentSpecOf(rest),
    quota: quota === undefined ? undefined : parseQuota(quota),
    volume: storage && { claim: { storageClassName: storage.storageClassName, resources } },
  };
}

/** Not a CEL rule, since a size to which the claims could not be grown may be taken back. */
export function shrinkProblems(
  path: string,
  etcd: EtcdFields | undefined,
  previous: { etcd?: EtcdFields; status: Managed['status'] } | undefined,
): string[] {
  const [asked, had] = [etcd, previous?.etcd].map((it) => it?.storage?.size ?? DEFAULT_CLAIM_SIZE) as [
    string,
    string,
  ];
  if (!previous?.status || amountOf(asked) >= amountOf(had)) return [];
  if (findCondition(previous.status?.conditions, CLAIM_RESIZE)?.reason === 'CannotGrow') return [];
  return [
    `${path}.storage.size: is ${had}, and a volume cannot shrink to ${asked}; keep the size, or raise it`,
  ];
}
