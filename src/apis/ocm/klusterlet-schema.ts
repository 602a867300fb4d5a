import * as z from 'zod';
import type { KubeObject } from '../../kube/objects.ts';
import { int32, int64, openObject, withRules } from '../../kube/schema-fields.ts';
import { DEFAULT_AGENT_NAMESPACE } from '../../plane/features/ocm/kinds.ts';
import { HOSTNAME, podFields, strings } from '../schema/components.ts';
import type { ResourceDefinition } from '../schema/crd.ts';
import {
  authType,
  COLUMNS,
  commonFields,
  DEPLOY_RULES,
  detachedFields,
  duration,
  featureGates,
  image,
  nameRule,
  NOT_SERVED,
  operatorFields,
  status,
} from './fields.ts';
import { OCM_GROUP } from './names.ts';

const rate = (): z.ZodOptional<z.ZodInt32> => int32().optional();
const rates = {
  kubeAPIQPS: rate().describe('50 when unset.'),
  kubeAPIBurst: rate().describe('100 when unset.'),
};

const deployOption = withRules(
  z.object({
    mode: z
      .string()
      .default('Default')
      .describe(
        '`Default` registers the host. `Detached`, or `Hosted`, runs the agents here for another cluster. `Singleton` and `SingletonHosted` do the same with one process. Any other is taken for `Default`.',
      ),
    ...operatorFields,
    ...detachedFields('the managed cluster', 'external-managed-kubeconfig'),
  }),
  ...DEPLOY_RULES,
);

const bootstrapKubeConfigs = z
  .object({
    type: z.enum(['None', 'LocalSecrets']).default('None'),
    localSecretsConfig: z
      .object({
        kubeConfigSecrets: z
          .array(z.object({ name: z.string() }))
          .describe(
            "Two or more Secrets in the agents' namespace, each with the key `kubeconfig`, in order of preference.",
          ),
        hubConnectionTimeoutSeconds: int32().min(180).default(600),
      })
      .optional(),
  })
  .describe('Several hubs, of which the agent uses one at a time. It goes with the gate MultipleHubs.');

const registrationConfiguration = z.object({
  featureGates,
  ...rates,
  clientCertExpirationSeconds: int32().optional().describe('3600 or more.'),
  clusterAnnotations: strings()
    .optional()
    .describe(
      'For the ManagedCluster, if the agent is the one to create it. Only keys that start with `agent.open-cluster-management.io` count.',
    ),
  clusterLabels: strings().optional().describe(NOT_SERVED),
  bootstrapKubeConfigs: bootstrapKubeConfigs.optional(),
  registrationDriver: z
    .object({ authType, awsIrsa: openObject().optional().describe(NOT_SERVED) })
    .optional(),
  addOnKubeClientRegistrationDriver: z
    .object({
      authType: z.enum(['csr', 'token']).optional(),
      token: z.object({ expirationSeconds: int64().optional() }).optional(),
    })
    .optional(),
  clusterClaimConfiguration: z
    .object({
      maxCustomClusterClaims: int32().default(20).describe('0 stands for the default.'),
      reservedClusterClaimSuffixes: z.array(z.string().min(1).max(64)).max(10).optional(),
    })
    .optional(),
});

const externalServerUrl = z.object({
  url: z.string().describe('Left out unless it starts with `https://`.'),
  caBundle: z.string().optional().describe(NOT_SERVED),
});

const spec = z.object({
  deployOption: deployOption.prefault({ mode: 'Default' }),
  clusterName: z
    .string()
    .max(63)
    .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/)
    .optional()
    .describe("The name of its ManagedCluster on the hub. The Klusterlet's UID when unset."),
  namespace: z
    .string()
    .max(57)
    .regex(/^open-cluster-management-[-a-z0-9]*[a-z0-9]$/)
    .optional()
    .describe(`The agents' namespace in the managed cluster. \`${DEFAULT_AGENT_NAMESPACE}\` when unset.`),
  ...commonFields,
  imagePullSpec: image('registration-operator').describe(
    'Replaces the image of the singleton modes, which use no other.',
  ),
  externalServerURLs: z
    .array(externalServerUrl)
    .optional()
    .describe('Addresses of the managed cluster, to tell the hub.'),
  priorityClassName: podFields.priorityClassName,
  hubApiServerHostAlias: z
    .object({
      ip: z
        .string()
        .max(15)
        .regex(/^([0-9]{1,3}\.){3}[0-9]{1,3}$/),
      hostname: z.string().regex(HOSTNAME),
    })
    .optional()
    .describe("An entry in the hosts file of the agents' pods."),
  registrationConfiguration: registrationConfiguration.optional(),
  workConfiguration: z
    .object({
      featureGates,
      ...rates,
      hubKubeAPIQPS: rates.kubeAPIQPS,
      hubKubeAPIBurst: rates.kubeAPIBurst,
      appliedManifestWorkEvictionGracePeriod: duration().optional().describe('60m when unset.'),
      statusSyncInterval: duration()
        .optional()
        .describe('When unset, 60s for a lone pod, and otherwise 10s.'),
    })
    .optional(),
});

export interface Klusterlet extends KubeObject {
  spec?: z.input<typeof spec>;
  status?: z.output<typeof status>;
}

export const klusterletDefinition: ResourceDefinition = {
  group: OCM_GROUP,
  version: 'v1',
  kind: 'Klusterlet',
  plural: 'klusterlets',
  scope: 'Cluster',
  description:
    "Runs Open Cluster Management's agents, which make the host, or another cluster, a member of a hub.",
  spec: spec.prefault({}),
  specRequired: false,
  status,
  rules: [nameRule(63)],
  columns: [{ name: 'CLUSTER', type: 'string', jsonPath: '.spec.clusterName' }, ...COLUMNS],
};
