import * as z from 'zod';
import { withRules } from '../../kube/schema-fields.ts';
import { DEFAULT_KARMADA_VERSION, ON_REQUEST } from '../../plane/features/karmada/spec.ts';
import { oldestOf } from '../oldest-versions.ts';
import { asComponent } from '../schema/component-checks.ts';
import { componentFields } from '../schema/components.ts';

export const KARMADA_OWN_FLAGS = [
  'kubeconfig',
  'bind-address',
  'secure-port',
  'health-probe-bind-address',
  'metrics-bind-address',
  'cert-dir',
  'tls-cert-file',
  'tls-private-key-file',
  'etcd-servers',
  'etcd-prefix',
];

const component = asComponent(z.object(componentFields), { reserved: KARMADA_OWN_FLAGS }).optional();

/** Of both kinds of hub. */
export const fleetFields = {
  failover: z
    .boolean()
    .optional()
    .describe(
      'Moves workloads off a member that is not Ready. It sets the gate, the flags and the ClusterTaintPolicy that this takes.',
    ),
  estimators: z
    .boolean()
    .optional()
    .describe('Runs a scheduler estimator for each member, which counts how many replicas fit on its nodes.'),
};

/** `spec.karmada` of a ControlPlane. */
export const karmadaPlaneFields = withRules(
  z.object({
    version: z
      .string()
      .regex(/^v?[0-9]+\.[0-9]+\.[0-9]+(-[a-z]+\.[0-9]+)?$/)
      .optional()
      .describe(
        `From v${oldestOf('Karmada')} on. When unset, a new plane gets v${DEFAULT_KARMADA_VERSION} and keeps it.`,
      ),
    descheduler: z.boolean().optional(),
    search: z.boolean().optional(),
    ...fleetFields,
    components: z
      .object({
        controllerManager: component,
        scheduler: component,
        webhook: component,
        aggregatedApiServer: component,
        metricsAdapter: component,
        descheduler: component,
        search: component,
      })
      .optional()
      .describe("Karmada's own programs."),
  }),
  ...ON_REQUEST.map((name) => ({
    rule: `!self.?components.?${name}.hasValue() || self.?${name}.orValue(false)`,
    fieldPath: `.components.${name}`,
    message: `it runs only if spec.karmada.${name} is true; set that, or remove this`,
  })),
);
