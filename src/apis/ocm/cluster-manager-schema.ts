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
  IS_DETACHED,
  nameRule,
  ONLY_CSR,
  onlyDetached,
  refused,
  status,
} from './fields.ts';
import { OCM_GROUP } from './names.ts';

const portNumber = (lowest = 1): z.ZodInt32 => int32().min(lowest).max(65535);

const bindConfiguration = z
  .object({
    port: portNumber().default(9443),
    healthProbePort: portNumber().default(8000),
    metricsPort: portNumber(0).default(8080).describe('0 turns metrics off.'),
    hostNetwork: z.boolean().optional(),
  })
  .optional()
  .describe("The pod's own ports. A process gets free ones. Without this, no metrics are served.");

const detachedWebhook = z.object({
  address: z
    .string()
    .max(253)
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
    ...detachedFields('the hub', 'external-hub-kubeconfig'),
  }),
  ...DEPLOY_RULES,
  onlyDetached('hosted'),
  onlyDetached('detached'),
  {
    rule: `!(has(self.default) && ${IS_DETACHED})`,
    fieldPath: '.default',
    message: 'applies only to the mode Default; put these settings under hosted',
  },
  {
    rule: '!(has(self.hosted) && has(self.detached))',
    fieldPath: '.detached',
    message: 'is another name for hosted; keep one of the two',
  },
);

const users = z.array(z.string().max(512)).max(256).optional();

const registrationDriver = withRules(
  z.object({
    authType,
    csr: z.object({ autoApprovedIdentities: users.describe('Added to `autoApproveUsers`.') }).optional(),
    awsirsa: openObject().optional().describe('Refused.'),
    grpc: openObject().optional().describe('Refused.'),
  }),
  ONLY_CSR,
  refused('awsirsa', 'the awsirsa driver is not served'),
  refused('grpc', 'the grpc driver is not served'),
);

const registrationConfiguration = withRules(
  z.object({
    featureGates,
    autoApproveUsers: users.describe('Users whose clusters are accepted and approved unasked.'),
    registrationDrivers: z.array(registrationDriver).max(3).optional(),
    importerConfiguration: openObject().optional().describe('Refused.'),
  }),
  refused('importerConfiguration', 'the cluster importer is not served'),
);

const workConfiguration = withRules(
  z.object({
    featureGates,
    workDriver: z.enum(['kube', 'mqtt', 'grpc']).default('kube').describe('Only `kube` is served.'),
  }),
  {
    rule: "self.workDriver == 'kube'",
    fieldPath: '.workDriver',
    message: 'mqtt and grpc are not served; use kube',
  },
);

const spec = withRules(
  z.object({
    deployOption: deployOption.prefault({ mode: 'Default' }),
    ...commonFields,
    placementImagePullSpec: image('placement'),
    addOnManagerImagePullSpec: image('addon'),
    registrationConfiguration: registrationConfiguration.optional(),
    workConfiguration: workConfiguration.optional(),
    addOnManagerConfiguration: z.object({ featureGates }).optional(),
    placementConfiguration: z.object({ featureGates }).optional(),
    serverConfiguration: openObject().optional().describe('Refused.'),
  }),
  refused('serverConfiguration', 'the gRPC server is not served'),
);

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
