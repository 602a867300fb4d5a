import * as z from 'zod';
import type { KubeObject } from '../../kube/objects.ts';
import { int32, openObject, withRules } from '../../kube/schema-fields.ts';
import { HOSTNAME } from '../schema/components.ts';
import type { ResourceDefinition } from '../schema/crd.ts';
import {
  authType,
  COLUMNS,
  commonFields,
  DEPLOY_RULES,
  detachedFields,
  featureGates,
  image,
  nameRule,
  NOT_SERVED,
  onlyDetached,
  operatorFields,
  status,
} from './fields.ts';
import { OCM_GROUP } from './names.ts';

const portNumber = (): z.ZodInt32 => int32().max(65535);

const bindConfiguration = z
  .object({
    port: portNumber().default(9443),
    healthProbePort: portNumber().default(8000).describe('With 0, a pod is ready when its own port is open.'),
    metricsPort: portNumber().default(8080).describe('0 turns metrics off.'),
    hostNetwork: z.boolean().optional(),
  })
  .optional()
  .describe("The pod's own ports. A process gets free ones. Without this, it serves no metrics.");

const detachedWebhook = z.object({
  address: z
    .string()
    .regex(HOSTNAME)
    .optional()
    .describe(
      "A name or an IPv4 address at which the hub's API server reaches it. Its Service's DNS name when unset.",
    ),
  port: portNumber().default(443).describe('At that address, or else of its Service.'),
  bindConfiguration,
});

function webhooks<Settings extends z.ZodType>(
  settings: Settings,
): z.ZodOptional<
  z.ZodObject<Record<`${'registration' | 'work' | 'addon'}WebhookConfiguration`, z.ZodOptional<Settings>>>
> {
  return z
    .object({
      registrationWebhookConfiguration: settings.optional(),
      workWebhookConfiguration: settings.optional(),
      addonWebhookConfiguration: settings.optional(),
    })
    .optional();
}

const deployOption = withRules(
  z.object({
    mode: z
      .enum(['Default', 'Detached', 'Hosted'])
      .default('Default')
      .describe(
        '`Default` makes the host a hub. `Detached`, or `Hosted`, runs the programs here for another cluster.',
      ),
    default: webhooks(z.object({ bindConfiguration })),
    hosted: webhooks(detachedWebhook),
    detached: webhooks(detachedWebhook).describe('The earlier name of `hosted`.'),
    ...operatorFields,
    ...detachedFields('the hub', 'external-hub-kubeconfig'),
  }),
  ...DEPLOY_RULES,
  onlyDetached('detached'),
  {
    rule: '!(has(self.hosted) && has(self.detached))',
    fieldPath: '.detached',
    message: 'is another name for hosted; keep one of the two',
  },
);

const users = z.array(z.string()).optional();

const registrationDriver = z.object({
  authType,
  csr: z.object({ autoApprovedIdentities: users.describe('They replace `autoApproveUsers`.') }).optional(),
  awsirsa: openObject().optional().describe(NOT_SERVED),
  grpc: openObject().optional().describe(NOT_SERVED),
});

const registrationConfiguration = z.object({
  featureGates,
  autoApproveUsers: users.describe(
    'Users whose clusters are accepted and approved automatically, with the gate ManagedClusterAutoApproval.',
  ),
  registrationDrivers: z.array(registrationDriver).optional(),
  importerConfiguration: openObject().optional().describe(NOT_SERVED),
});

const workConfiguration = z.object({
  featureGates,
  workDriver: z.enum(['kube', 'mqtt', 'grpc']).default('kube').describe('Only `kube` is served.'),
});

const spec = z.object({
  deployOption: deployOption.prefault({ mode: 'Default' }),
  ...commonFields,
  placementImagePullSpec: image('placement'),
  addOnManagerImagePullSpec: image('addon'),
  registrationConfiguration: registrationConfiguration.optional(),
  workConfiguration: workConfiguration.optional(),
  addOnManagerConfiguration: z.object({ featureGates }).optional(),
  placementConfiguration: z.object({ featureGates }).optional(),
  serverConfiguration: openObject().optional().describe(NOT_SERVED),
});

export interface ClusterManager extends KubeObject {
  spec?: z.input<typeof spec>;
  status?: z.output<typeof status>;
}

export const clusterManagerDefinition: ResourceDefinition = {
  group: OCM_GROUP,
  version: 'v1',
  kind: 'ClusterManager',
  plural: 'clustermanagers',
  scope: 'Cluster',
  description: 'Makes the host, or another cluster, an Open Cluster Management hub.',
  spec: spec.prefault({}),
  specRequired: false,
  status,
  rules: [nameRule(38)],
  columns: COLUMNS,
};
