import * as z from 'zod';
import { type CelRule, int32, openObject, quantity, withRules } from '../../kube/schema-fields.ts';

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

/** `reserved` are flags that would move a component's data or address from where the plane has them. */
export function extraArgs(
  reserved: string[] = [],
): z.ZodType<Record<string, string>, Record<string, string>> {
  const rules: CelRule[] = [
    {
      rule: "self.all(name, name.matches('^[a-zA-Z0-9][-a-zA-Z0-9_.]*$'))",
      message: 'write each key as the name of a flag without its dashes, as in `v: "2"`',
    },
  ];
  if (reserved.length > 0) {
    rules.push({
      // Kubernetes programs read an underscore in a flag's name as a dash.
      rule: `!self.exists(name, name.matches('^(${reserved.join('|').replaceAll('-', '[-_]')})$'))`,
      message: `planeyard sets these flags, so remove them: ${reserved.join(', ')}`,
    });
  }
  return withRules(strings().meta({ maxProperties: 256 }), ...rules).describe(
    'Flags to add or override, named without dashes.',
  );
}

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

export function replicas(): z.ZodOptional<z.ZodInt32> {
  return int32().min(1).max(9).optional().describe('One when unset.');
}
