import * as z from 'zod';
import {
  int32,
  listMap,
  openObject,
  quantity,
  scalarOrList,
  timestamp,
  withRules,
} from '../../kube/schema-fields.ts';

export const strings = (): z.ZodRecord<z.ZodString, z.ZodString> => z.record(z.string(), z.string());

const LABEL = '[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?';
export const HOSTNAME = new RegExp(`^${LABEL}(\\.${LABEL})*$`);
const SUBJECT_NAME = new RegExp(`^((\\*\\.)?${LABEL}(\\.${LABEL})*|[0-9a-fA-F.]*:[0-9a-fA-F:.]+)$`);

export function certificateNames(): z.ZodArray<z.ZodString> {
  return z.array(z.string().max(253).regex(SUBJECT_NAME)).max(100);
}

export function imageReference(): z.ZodString {
  return z
    .string()
    .max(512)
    .regex(/^[a-zA-Z0-9[][^\s]*$/);
}

export function featureGates(): z.ZodType<Record<string, boolean>, Record<string, boolean>> {
  return withRules(z.record(z.string(), z.boolean()).meta({ maxProperties: 256 }), {
    rule: "self.all(name, name.matches('^[A-Za-z0-9]+$'))",
    message: 'each key must be the name of one feature gate, such as MutatingAdmissionPolicy',
  }).describe('Feature gates to turn on or off.');
}

const keySelector = z.object({
  namespace: z
    .string()
    .regex(/^[a-z0-9][-a-z0-9]*$/)
    .optional()
    .describe("The plane's own when unset."),
  name: z.string().regex(/^[a-z0-9][-.a-z0-9]*$/),
  key: z.string().min(1),
});
const source = { configMapKeyRef: keySelector.optional(), secretKeyRef: keySelector.optional() };

/** What every kind offers beside `extraArgs`. */
export const inputFields = {
  omitArgs: z.array(z.string()).optional().describe('Default flags to leave out.'),
  files: z
    .record(z.string(), z.object({ text: z.string().optional(), ...source }))
    // Server-side apply turns a map that it has emptied key by key into a null, which is then refused.
    .meta({ 'x-kubernetes-map-type': 'atomic' })
    .optional()
    .describe(
      'Files by name, which a flag names as `file:NAME`. A change of content restarts the component.',
    ),
  env: listMap(
    z.object({
      name: z.string().regex(/^[A-Za-z_]\w*$/),
      value: z.string().optional(),
      valueFrom: z.object(source).optional(),
    }),
    'name',
  )
    .optional()
    .describe('Environment variables. A change of a value restarts the component.'),
};

export const volumeFields = {
  extraVolumes: z.array(openObject()).optional().describe("A pod's `volumes`."),
  extraVolumeMounts: z.array(openObject()).optional().describe("A container's `volumeMounts`."),
};

const amounts = (): z.ZodType<Record<string, string | number>> => z.record(z.string(), quantity());

const toleration = z.object({
  key: z.string().optional(),
  operator: z.enum(['Exists', 'Equal']).optional(),
  value: z.string().optional(),
  effect: z.enum(['', 'NoSchedule', 'PreferNoSchedule', 'NoExecute']).optional(),
  tolerationSeconds: z.int().optional(),
});

/** What `PodSettings` takes from a user, but for the image, which each API spells in its own way. */
export const podFields = {
  imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional(),
  imagePullSecrets: z
    .array(z.object({ name: z.string() }))
    .optional()
    .describe("Secrets in the plane's namespace."),
  resources: z
    .object({
      requests: amounts().optional(),
      limits: amounts().optional(),
      claims: z.array(z.object({ name: z.string(), request: z.string().optional() })).optional(),
    })
    .optional()
    .describe("The container's resources. They replace the default requests."),
  nodeSelector: strings().optional(),
  affinity: openObject().optional().describe("A pod's `affinity`."),
  tolerations: z.array(toleration).optional(),
  topologySpreadConstraints: z
    .array(openObject())
    .optional()
    .describe('They replace the default, which spreads replicas over nodes where it can.'),
  priorityClassName: z.string().optional(),
  labels: strings().optional().describe('For the workload and its pods.'),
  annotations: strings().optional().describe('For the workload and its pods.'),
};

/** What every component of our own kinds takes. */
export const programFields = {
  extraArgs: z
    .record(z.string(), scalarOrList())
    .meta({ maxProperties: 256 })
    .optional()
    .describe('Flags to add or override, named without dashes. A list repeats the flag.'),
  ...inputFields,
  ...podFields,
  ...volumeFields,
  sidecars: z.array(openObject()).optional().describe('More `containers` for its pods.'),
};

export const componentFields = {
  replicas: int32().min(1).max(9).optional().describe('One when unset.'),
  featureGates: featureGates().optional(),
  ...programFields,
};

export const imageField = imageReference().optional().describe('Replaces the default image.');

export const restartField = z
  .record(z.string(), timestamp())
  .optional()
  .describe("A time for a component's name, or for `all`. Each later time restarts it once.");
