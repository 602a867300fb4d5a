import * as z from 'zod';
import { type CelRule, withRules } from '../../kube/schema-fields.ts';
import { HUB_GATES, UNSERVED_GATES, withDefaults } from '../../plane/features/ocm/feature-gates.ts';
import { DEFAULT_OCM_VERSION } from '../../plane/features/ocm/programs.ts';
import { asComponent } from '../schema/component-checks.ts';
import { componentFields } from '../schema/components.ts';

const served = Object.keys(withDefaults(HUB_GATES)).filter((gate) => !UNSERVED_GATES.includes(gate));

const component = asComponent(z.object(componentFields), {
  reserved: ['kubeconfig', 'config', 'listen', 'port', 'certdir', 'health-probe-port', 'metrics-port'],
}).optional();

const gate = (name: string, whenUnset: boolean): string =>
  `self.?featureGates[?'${name}'].orValue(${whenUnset})`;

function runsOnlyWith(field: string, gates: string[]): CelRule {
  const defaults = withDefaults(HUB_GATES);
  return {
    rule: [
      `!self.?components.?${field}.hasValue()`,
      ...gates.map((name) => gate(name, defaults[name] ?? false)),
    ].join(' || '),
    fieldPath: `.components.${field}`,
    message: `it runs only with the gate ${gates.join(' or ')}; turn that on, or remove this`,
  };
}

const fields = z.object({
  version: withRules(z.string().max(16), {
    rule: "self.matches('^v?1[.]([3-9]|[1-9][0-9])[.][0-9]+$')",
    message: 'must be a release of OCM from v1.3.0 on',
  })
    .optional()
    .describe(`v${DEFAULT_OCM_VERSION} when unset.`),
  featureGates: withRules(z.record(z.string(), z.boolean()).meta({ maxProperties: 32 }), {
    rule: `self.all(gate, gate in ${JSON.stringify(served)})`,
    message: `may hold only these gates: ${served.join(', ')}`,
  })
    .optional()
    .describe("The hub's gates, each true or false."),
  components: z
    .object({
      registrationController: component,
      placementController: component,
      addonManagerController: component,
      workController: component,
      registrationWebhook: component,
      workWebhook: component,
      addonWebhook: component,
    })
    .optional()
    .describe("OCM's own programs."),
});

/** `spec.ocm` of a ControlPlane. */
export const ocmPlaneFields = withRules(
  fields,
  runsOnlyWith('addonManagerController', ['AddonManagement']),
  runsOnlyWith('workController', ['ManifestWorkReplicaSet', 'CleanUpCompletedManifestWork']),
);
