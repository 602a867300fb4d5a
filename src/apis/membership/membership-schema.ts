import * as z from 'zod';
import { LABEL_KEY, LABEL_VALUE } from '../../kube/labels.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { immutable, keepsValue, listMap, withRules } from '../../kube/schema-fields.ts';
import { PLANEYARD_GROUP } from '../data-store/names.ts';
import type { ResourceDefinition } from '../schema/crd.ts';
import { duration } from '../schema/day-two.ts';
import { managedStatusFields } from '../schema/status.ts';
import { MEMBERSHIP, MODES } from './names.ts';

const objectName = (): z.ZodString =>
  z
    .string()
    .max(253)
    .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);
const labelKey = (): z.ZodString => z.string().max(316).regex(LABEL_KEY);
const labelValue = (): z.ZodString => z.string().max(63).regex(LABEL_VALUE);
const server = (): z.ZodString =>
  withRules(z.string().max(2048), {
    rule: "isURL(self) && url(self).getScheme() == 'https'",
    message: 'must be an address such as https://HOST:PORT',
  });

const hub = withRules(
  z.object({
    name: immutable(objectName()),
    kind: z
      .enum(['ControlPlane', 'Karmada', 'ClusterManager'])
      .optional()
      .describe('ControlPlane when unset.'),
    namespace: objectName().optional().describe('Of a Karmada.'),
    server: server()
      .optional()
      .describe("Where the member's agents reach the hub, if not at the address that it has for them."),
  }),
  keepsValue('kind', 'ControlPlane'),
  keepsValue('namespace', ''),
  {
    rule: "has(self.__namespace__) == (has(self.kind) && self.kind == 'Karmada')",
    fieldPath: '.namespace',
    message: 'is needed for kind Karmada, and for no other',
  },
);

const selector = z.object({
  matchLabels: z.record(z.string(), labelValue()).optional(),
  matchExpressions: z
    .array(
      withRules(
        z.object({
          key: labelKey(),
          operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: z.array(labelValue()).min(1).optional(),
        }),
        {
          rule: "has(self.values) == (self.operator in ['In', 'NotIn'])",
          fieldPath: '.values',
          message: 'is needed for In and NotIn, and for no other',
        },
      ),
    )
    .max(64)
    .optional(),
});

const member = withRules(
  z.object({
    name: objectName().optional().describe('A ControlPlane of this host. An adopted one will do.'),
    selector: selector
      .optional()
      .describe(
        'Every ControlPlane with these labels, now and later, but for the hub. Each gets a Membership of its own.',
      ),
    kubeconfigSecretRef: z
      .object({
        namespace: objectName(),
        name: objectName(),
        key: z.string().min(1).optional().describe('`kubeconfig` when unset.'),
      })
      .optional()
      .describe("Any cluster, by a cluster-admin's kubeconfig with everything embedded."),
    server: server()
      .optional()
      .describe('Where the hub or its agents reach the member, if not as in its kubeconfig.'),
  }),
  {
    rule: '[has(self.name), has(self.selector), has(self.kubeconfigSecretRef)].exists_one(it, it)',
    message: 'needs exactly one of name, selector and kubeconfigSecretRef',
  },
  keepsValue('name', ''),
  {
    rule: 'has(self.selector) == has(oldSelf.selector)',
    fieldPath: '.selector',
    message: 'cannot be added or removed; create a new Membership',
  },
  {
    rule: '!(has(self.selector) && has(self.server))',
    fieldPath: '.server',
    message: 'would be the address of every member; remove it',
  },
);

const spec = withRules(
  z.object({
    hub: hub.describe('A Karmada or OCM hub of this host.'),
    member,
    clusterName: z
      .string()
      .max(63)
      .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/)
      .optional()
      .describe("The member's name in the hub. When unset: the plane's, or else this Membership's."),
    mode: z
      .enum([...MODES.karmada, ...MODES.ocm])
      .optional()
      .describe(
        'Karmada: `Push`, the default, or `Pull`, with karmada-agent. OCM: agents run in the host (`Detached`) or in the member (`Default`).',
      ),
    labels: z
      .record(z.string(), labelValue())
      .optional()
      .describe("For the member's Cluster or ManagedCluster."),
    region: labelValue().optional().describe('Karmada only.'),
    zones: z.array(labelValue().min(1)).optional().describe('Karmada only.'),
    taints: listMap(
      z.object({
        key: labelKey(),
        value: labelValue().optional(),
        effect: z
          .enum(['NoSchedule', 'NoExecute', 'NoSelect', 'PreferNoSelect', 'NoSelectIfNew'])
          .describe("The first two are Karmada's, and the others OCM's."),
      }),
      'key',
      'effect',
    ).optional(),
    onRemoval: z
      .enum(['Delete', 'Keep'])
      .optional()
      .describe(
        'What happens to the workloads on the member when this, the hub, or the ControlPlane of an adopted member is deleted. `Delete` when unset.',
      ),
    deletionGracePeriod: duration('0s', '8760h')
      .optional()
      .describe(
        'How long a removal waits for a side that does not answer. With `0s` the member is not waited for. `5m` when unset.',
      ),
  }),
  keepsValue('clusterName', ''),
  keepsValue('mode', ''),
  {
    rule: '!(has(self.member.selector) && has(self.clusterName))',
    fieldPath: '.clusterName',
    message: 'would be the name of every member; remove it',
  },
);

const status = z.object({
  ...managedStatusFields,
  members: z.array(z.string()).optional().describe('With a selector: the planes that it has chosen.'),
});

export type MembershipSpec = z.input<typeof spec>;

export interface Membership extends KubeObject {
  spec: MembershipSpec;
  status?: z.output<typeof status>;
}

/** A schema cannot check the keys of a map. */
export function labelProblems({ labels = {}, member: { selector: chosen } }: MembershipSpec): string[] {
  const maps = { 'spec.labels': labels, 'spec.member.selector.matchLabels': chosen?.matchLabels ?? {} };
  return Object.entries(maps).flatMap(([path, map]) =>
    Object.keys(map).flatMap((key) =>
      LABEL_KEY.test(key) ? [] : `${path}.${key}: is not the name of a label`,
    ),
  );
}

const ready = (field: string): string => `.status.conditions[?(@.type=='Ready')].${field}`;

export const membershipDefinition: ResourceDefinition = {
  group: PLANEYARD_GROUP,
  version: 'v1alpha1',
  kind: MEMBERSHIP.kind,
  plural: 'memberships',
  scope: 'Cluster',
  description: 'Makes clusters members of a Karmada or OCM hub, and keeps them joined.',
  spec,
  specRequired: true,
  status,
  columns: [
    { name: 'HUB', type: 'string', jsonPath: '.spec.hub.name' },
    { name: 'MEMBER', type: 'string', jsonPath: '.spec.member.name' },
    { name: 'READY', type: 'string', jsonPath: ready('status') },
    { name: 'AGE', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    { name: 'MESSAGE', type: 'string', jsonPath: ready('message'), priority: 1 },
  ],
};
