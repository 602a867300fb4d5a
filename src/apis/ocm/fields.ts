import * as z from 'zod';
import { type CelRule, int32, int64, keepsValue } from '../../kube/schema-fields.ts';
import { podFields } from '../schema/components.ts';
import type { Column } from '../schema/crd.ts';
import { managedStatusFields } from '../schema/status.ts';

// What ClusterManager and Klusterlet have in common.

export const DEFAULT_GRACE_PERIOD = '5m';

export function duration(): z.ZodString {
  return z.string().regex(/^([0-9]+(s|m|h))+$/);
}

export function image(program: string): z.ZodOptional<z.ZodString> {
  return z.string().optional().describe(`Replaces the image of \`${program}\`.`);
}

export const NOT_SERVED = 'Not served, and named in the condition `Unsupported`.';

export const authType = z.enum(['csr', 'awsirsa', 'grpc']).default('csr').describe('Only `csr` is served.');

const featureGate = z.object({ feature: z.string(), mode: z.enum(['Enable', 'Disable']).default('Disable') });

export type FeatureGate = z.input<typeof featureGate>;

export const featureGates = z
  .array(featureGate)
  .optional()
  .describe('An unknown one is named in the condition `ValidFeatureGates`.');

const word = z.string().optional();
const toleration = z.object({
  key: word,
  operator: word,
  value: word,
  effect: word,
  tolerationSeconds: int64().optional(),
});

export const commonFields = {
  registrationImagePullSpec: image('registration'),
  workImagePullSpec: image('work'),
  nodePlacement: z
    .object({ nodeSelector: podFields.nodeSelector, tolerations: z.array(toleration).optional() })
    .optional(),
  resourceRequirement: z
    .object({
      type: z.enum(['Default', 'BestEffort', 'ResourceRequirement']).default('Default'),
      resourceRequirements: podFields.resources.describe('Used with the type ResourceRequirement.'),
    })
    .optional(),
};

export type CommonSpec = z.input<z.ZodObject<typeof commonFields>>;

const objectName = z
  .string()
  .min(1)
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);

/** Fields of ours under `deployOption`, for what upstream's operator takes as flags. */
export const operatorFields = {
  replicas: int32()
    .min(1)
    .optional()
    .describe("Of each program, on pods. When unset, as OCM's operator would choose."),
  syncLabels: z
    .boolean()
    .optional()
    .describe("Copies the resource's labels to what is made for it. When unset, as OCM's operator was told."),
};

/** Those for another cluster. */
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
    .max(32)
    .optional()
    .describe(
      `How long a deletion waits for a cluster that cannot be used, before it leaves that cluster as it is. ${DEFAULT_GRACE_PERIOD} when unset.`,
    ),
};

const IS_DETACHED = "self.mode in ['Detached', 'Hosted', 'SingletonHosted']";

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
    rule: `(${IS_DETACHED}) == (${IS_DETACHED.replace('self', 'oldSelf')})`,
    fieldPath: '.mode',
    message:
      'cannot be changed between the host and another cluster, which would abandon the first; create a new object',
  },
  ...['namespace', 'name', 'key'].map((field) => keepsValue(`kubeconfigSecretRef.${field}`, '')),
];

/** Its name becomes the start of labels. With a longer one, upstream's operator could make nothing either. */
export function nameRule(longest: number): CelRule {
  return {
    rule: `oldSelf.hasValue() || size(self.metadata.name) <= ${longest}`,
    optionalOldSelf: true,
    fieldPath: '.metadata.name',
    message: `must have at most ${longest} characters`,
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
