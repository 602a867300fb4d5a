import * as z from 'zod';
import { int32 } from '../../../kube/schema-fields.ts';
import { actionOf, defaultAction, location, NAMES, resourceGroup } from '../fields.ts';
import { azureKind, type Piece } from '../kind.ts';
import { eventhubNamespacePath } from '../paths.ts';

const networkRule = z.object({
  defaultAction,
  virtualNetworkRules: z
    .array(z.object({ subnetId: z.string(), ignoreMissingServiceEndpoint: z.boolean().optional() }))
    .optional(),
  ipRules: z.array(z.object({ ipMask: z.string() })).optional(),
});

function ruleSet(rule: z.output<typeof networkRule>): Piece {
  const { virtualNetworkRules = [], ipRules = [] } = rule;
  const properties = {
    defaultAction: actionOf(rule.defaultAction),
    virtualNetworkRules: virtualNetworkRules.map((it) => ({
      subnet: { id: it.subnetId },
      ignoreMissingVnetServiceEndpoint: it.ignoreMissingServiceEndpoint,
    })),
    ipRules: ipRules.map(({ ipMask }) => ({ ipMask, action: 'Allow' })),
  };
  return { path: '/networkRuleSets/default', body: { properties } };
}

export const eventhubNamespace = azureKind({
  kind: 'EventhubNamespace',
  description: 'An Event Hubs namespace. Its name must be unique in all of Azure.',
  spec: z.object({
    location,
    resourceGroup,
    sku: z
      .object({ name: z.string().optional(), tier: z.string().optional(), capacity: int32().optional() })
      .optional()
      .describe('`Standard` by default. `capacity` is in throughput units.'),
    properties: z
      .object({
        isAutoInflateEnabled: z.boolean().optional(),
        maximumThroughputUnits: int32().min(0).optional().describe('The limit of auto-inflate.'),
        kafkaEnabled: z.boolean().optional().describe('Azure turns it on in every tier above Basic.'),
      })
      .optional(),
    networkRule: networkRule.optional().describe('Who may connect.'),
  }),
  nameRule: NAMES.eventhubNamespace,
  apiVersion: '2021-11-01',
  tagged: true,
  path: (spec, name) => eventhubNamespacePath(spec.resourceGroup, name),
  pieces(context) {
    const { sku, properties, ...spec } = context.spec;
    const inflates = context.managed('autoInflate', properties?.isAutoInflateEnabled, false);
    const body = {
      location: spec.location,
      sku,
      properties: { ...properties, isAutoInflateEnabled: inflates },
    };
    const network = context.managed('networkRule', spec.networkRule, { defaultAction: 'Allow' });
    const namespace: Piece = {
      body,
      send: (observed) => {
        const name = sku?.name ?? sku?.tier ?? observed?.sku?.name ?? 'Standard';
        // A PUT resets what it leaves out, which would let keys back into a namespace that refuses them.
        const { disableLocalAuth, zoneRedundant } = observed?.properties ?? {};
        return {
          ...body,
          sku: { name, tier: name, capacity: observed?.sku?.capacity, ...sku },
          properties: { disableLocalAuth, zoneRedundant, ...body.properties },
        };
      },
      // Azure decides these two for itself.
      normalize: (observed) => ({
        ...observed,
        sku: { ...observed.sku, ...(inflates && { capacity: sku?.capacity }) },
        properties: { ...observed.properties, kafkaEnabled: properties?.kafkaEnabled },
      }),
    };
    return network ? [namespace, ruleSet(network)] : [namespace];
  },
});
