import * as z from 'zod';
import { int32, withRules } from '../../kube/schema-fields.ts';
import type { ComponentSpec } from '../../plane/spec.ts';
import type { EtcdSpec } from '../../plane/stores/etcd.ts';
import type { PodSettings } from '../../runtime/component.ts';
import { extraArgs, featureGates, imageReference, podFields } from './components.ts';

export const OWN_ETCD_FLAGS = [
  'name',
  'data-dir',
  'wal-dir',
  'config-file',
  'initial-cluster',
  'listen-client-urls',
  'listen-peer-urls',
  'listen-metrics-urls',
];

/** An etcd that we run, for one plane or as a DataStore. */
export const etcdFields = {
  replicas: withRules(int32(), {
    rule: 'self in [1, 3, 5]',
    message: 'must be 1, 3 or 5, so that there is a majority',
  })
    .optional()
    .describe('The number of members. One when unset.'),
  extraArgs: extraArgs(OWN_ETCD_FLAGS).optional(),
  featureGates: featureGates().optional().describe('Feature gates to turn on or off, from etcd 3.6.'),
  image: imageReference().optional().describe('Replaces the default image.'),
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
  ...podFields,
};

type Flat = Omit<ComponentSpec, 'pod'> & PodSettings;

/** Our APIs give a component's settings side by side, and a blueprint takes those for pods apart. */
export function componentSpecOf({
  replicas,
  extraArgs: args,
  featureGates: gates,
  ...pod
}: Flat = {}): ComponentSpec {
  return { replicas, extraArgs: args, featureGates: gates, pod };
}

export function etcdSpecOf({ storage, ...rest }: z.input<z.ZodObject<typeof etcdFields>> = {}): EtcdSpec {
  const resources = storage?.size === undefined ? undefined : { requests: { storage: storage.size } };
  return {
    ...componentSpecOf(rest),
    volume: storage && { claim: { storageClassName: storage.storageClassName, resources } },
  };
}
