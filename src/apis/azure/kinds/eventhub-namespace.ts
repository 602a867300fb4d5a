import * as z from 'zod';
import { int32 } from '../../../kube/schema-fields.ts';
import { inProperties } from '../compare.ts';
import { actionOf, defaultAction, location, NAMES, resourceGroup } from '../fields.ts';
import { azureKind, type Piece } from '../kind.ts';
import { eventhubNamespacePath } from '../paths.ts';

const KEPT = [
  'identity',
  ...inProperties('encryption', 'clusterArmId', 'zoneRedundant', 'alternateName'),
  ...inProperties('disableLocalAuth', 'minimumTlsVersion', 'publicNetworkAccess'),
];
const AUTO_INFLATE = inProperties('isAutoInflateEnabled', 'maximumThroughputUnits');
const DENY_IGNORED =
  'spec.networkRule: Azure ignores Deny with no rule, so the namespace is open to all. Add an entry to ipRules or virtualNetworkRules, or remove networkRule and disable public access in Azure.';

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
  const deniesAll = properties.defaultAction === 'Deny' && virtualNetworkRules.length + ipRules.length === 0;
  return {
    path: '/networkRuleSets/default',
    body: { properties },
    keeps: () => inProperties('publicNetworkAccess', 'trustedServiceAccessEnabled'),
    ifIgnored: deniesAll ? DENY_IGNORED : undefined,
    // With no public access, all are denied whatever the default action says.
    normalize: (observed) =>
      deniesAll && observed.properties?.publicNetworkAccess === 'Disabled'
        ? { properties: { ...observed.properties, defaultAction: 'Deny' } }
        : observed,
  };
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
  // Older versions hide `publicNetworkAccess`, and let TLS 1.0 into a new namespace.
  apiVersion: '2024-01-01',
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
        return { ...body, sku: { name, tier: name, capacity: observed?.sku?.capacity, ...sku } };
      },
      // Only the Standard tier inflates, and a limit goes only with auto-inflate.
      keeps: () =>
        inflates === false || !/^standard$/i.test(sku?.name ?? sku?.tier ?? 'Standard')
          ? KEPT
          : [...KEPT, ...AUTO_INFLATE],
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
