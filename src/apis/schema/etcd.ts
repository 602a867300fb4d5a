import * as z from 'zod';
import { int32, withRules } from '../../kube/schema-fields.ts';
import { componentSpecOf } from '../../parts/settings.ts';
import type { EtcdSpec } from '../../plane/stores/etcd.ts';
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
        .regex(/^[0-9]+(\.[0-9]+)?[MGT]i?$/)
        .optional()
        .describe('8Gi when unset.'),
      storageClassName: z.string().max(253).optional().describe("The cluster's default class when unset."),
    })
    .optional()
    .describe("Each member's claim."),
};

/** An etcd that we run, for one plane or as a DataStore. */
export function etcdSchema(alsoReserved: string[] = []): z.ZodObject<typeof etcdFields> {
  return asComponent(z.object(etcdFields), {
    reserved: [...OWN_FLAGS, ...alsoReserved],
    breaking: BREAKING_FLAGS,
  });
}

export function etcdSpecOf({ storage, ...rest }: z.input<z.ZodObject<typeof etcdFields>> = {}): EtcdSpec {
  const resources = storage?.size === undefined ? undefined : { requests: { storage: storage.size } };
  return {
    ...componentSpecOf(rest),
    volume: storage && { claim: { storageClassName: storage.storageClassName, resources } },
  };
}
