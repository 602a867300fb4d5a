import * as z from 'zod';
import { type CelRule, int64, keepsValue, UNCHANGED, withRules } from '../../kube/schema-fields.ts';
import { UNSERVED_GATES } from '../../plane/features/ocm/feature-gates.ts';
import { imageReference, podFields } from '../schema/components.ts';
import type { Column } from '../schema/crd.ts';
import { managedStatusFields } from '../schema/status.ts';

// What ClusterManager and Klusterlet have in common.

export const DEFAULT_GRACE_PERIOD = '5m';

export function duration(): z.ZodString {
  return z
    .string()
    .max(32)
    .regex(/^([0-9]+(s|m|h))+$/);
}

export function image(program: string): z.ZodOptional<z.ZodString> {
  // Go clients write an empty string for none.
  const { pattern = '' } = z.toJSONSchema(imageReference());
  return z
    .string()
    .max(512)
    .regex(new RegExp(`^$|${pattern}`))
    .optional()
    .describe(`Replaces the image of \`${program}\`.`);
}

export function refused(field: string, why: string): CelRule {
  return { rule: `!has(self.${field})`, fieldPath: `.${field}`, message: `${why}; remove it` };
}

export const ONLY_CSR: CelRule = {
  rule: "self.authType == 'csr'",
  fieldPath: '.authType',
  message: 'the awsirsa and grpc drivers are not served; use csr',
};

export const authType = z.enum(['csr', 'awsirsa', 'grpc']).default('csr').describe('Only `csr` is served.');

const featureGate = withRules(
  z.object({ feature: z.string().max(128), mode: z.enum(['Enable', 'Disable']).default('Disable') }),
  {
    rule: `self.mode != 'Enable' || !(self.feature in ${JSON.stringify(UNSERVED_GATES)})`,
    fieldPath: '.feature',
    message: `${UNSERVED_GATES.join(' and ')} are not served; leave them off`,
  },
);

export type FeatureGate = z.input<typeof featureGate>;

export const featureGates = z
  .array(featureGate)
  .max(64)
  .optional()
  .describe('An unknown one is named in the condition `ValidFeatureGates`.');

export const commonFields = {
  registrationImagePullSpec: image('registration'),
  workImagePullSpec: image('work'),
  nodePlacement: z
    .object({ nodeSelector: podFields.nodeSelector, tolerations: podFields.tolerations })
    .optional(),
  resourceRequirement: withRules(
    z.object({
      type: z.enum(['Default', 'BestEffort', 'ResourceRequirement']).default('Default'),
      resourceRequirements: podFields.resources,
    }),
    {
      rule: "has(self.resourceRequirements) == (self.type == 'ResourceRequirement')",
      fieldPath: '.resourceRequirements',
      message: 'goes with type ResourceRequirement; set both or neither',
    },
  ).optional(),
};

export type CommonSpec = z.input<z.ZodObject<typeof commonFields>>;

const objectName = z
  .string()
  .min(1)
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);

/** Fields of ours under `deployOption`. */
export function detachedFields(cluster: string, secret: string): typeof DETACHED_FIELDS {
  return {
    ...DETACHED_FIELDS,
    kubeconfigSecretRef: DETACHED_FIELDS.kubeconfigSecretRef.describe(
      `Where an admin kubeconfig of ${cluster} is, in place of \`${secret}\` in the namespace of the resource's name.`,
    ),
  };
}

const DETACHED_FIELDS = {
  kubeconfigSecretRef: z
    .object({
      namespace: objectName,
      name: objectName,
      key: z
        .string()
        .max(253)
        .regex(/^[-._a-zA-Z0-9]+$/)
        .default('kubeconfig'),
    })
    .optional(),
  deletionGracePeriod: duration()
    .optional()
    .describe(
      `How long a deletion waits for a cluster that cannot be used, before it leaves that cluster as it is. ${DEFAULT_GRACE_PERIOD} when unset.`,
    ),
};

export const IS_DETACHED = "self.mode in ['Detached', 'Hosted', 'SingletonHosted']";

export function onlyDetached(field: string): CelRule {
  return {
    rule: `!has(self.${field}) || ${IS_DETACHED}`,
    fieldPath: `.${field}`,
    message: 'applies only to a Detached or Hosted mode; remove it',
  };
}

export const DEPLOY_RULES: CelRule[] = [
  ...Object.keys(DETACHED_FIELDS).map(onlyDetached),
  {
    rule: "self.mode == oldSelf.mode || [['Detached', 'Hosted'], ['Default', '']].exists(same, self.mode in same && oldSelf.mode in same)",
    fieldPath: '.mode',
    message: UNCHANGED.message,
  },
  ...['namespace', 'name', 'key'].map((field) => keepsValue(`kubeconfigSecretRef.${field}`, '')),
];

/** Its name becomes a namespace's, and the start of labels. */
export function nameRule(longest: number): CelRule {
  return {
    rule: `oldSelf.hasValue() || self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,${longest - 2}}[a-z0-9])?$')`,
    optionalOldSelf: true,
    fieldPath: '.metadata.name',
    message: `must be 1 to ${longest} lower-case letters, digits and dashes, with no dash at either end`,
  };
}

const related = {
  group: z.string(),
  version: z.string(),
  resource: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
};

export const status = z.object({
  ...managedStatusFields,
  conditions: managedStatusFields.conditions.describe(
    "`Ready`, `Synced` and `Stalled`, upstream's conditions, and warnings.",
  ),
  generations: z
    .array(z.object({ ...related, lastGeneration: int64() }))
    .optional()
    .describe('The generation of each Deployment.'),
  relatedResources: z
    .array(z.object(related))
    .optional()
    .describe('The objects that it uses, in either cluster.'),
  versions: z.record(z.string(), z.string()).optional().describe('The version of OCM that runs.'),
});

export const COLUMNS: Column[] = [
  { name: 'MODE', type: 'string', jsonPath: '.spec.deployOption.mode' },
  { name: 'READY', type: 'string', jsonPath: ".status.conditions[?(@.type=='Ready')].status" },
  { name: 'AGE', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  {
    name: 'MESSAGE',
    type: 'string',
    jsonPath: ".status.conditions[?(@.type=='Ready')].message",
    priority: 1,
  },
];
