import * as z from 'zod';
import { withRules } from '../../kube/schema-fields.ts';
import { HUB_GATES, UNSERVED_GATES, withDefaults } from '../../plane/features/ocm/feature-gates.ts';
import { DEFAULT_OCM_VERSION } from '../../plane/features/ocm/programs.ts';

const served = Object.keys(withDefaults(HUB_GATES)).filter((gate) => !UNSERVED_GATES.includes(gate));

/** `spec.ocm` of a ControlPlane. */
export const ocmPlaneFields = z.object({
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
});
