import * as z from 'zod';
import type { KubeObject } from '../../kube/objects.ts';
import { int32, int64, keepsValue, openObject, withRules } from '../../kube/schema-fields.ts';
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
  ONLY_CSR,
  refused,
  status,
} from './fields.ts';
import { OCM_GROUP } from './names.ts';

const rate = (): z.ZodOptional<z.ZodInt32> => int32().min(0).optional();
const rates = {
  kubeAPIQPS: rate().describe('50 when unset.'),
  kubeAPIBurst: rate().describe('100 when unset.'),
};

const deployOption = withRules(
  z.object({
    mode: z
      .enum(['', 'Default', 'Detached', 'Hosted', 'Singleton', 'SingletonHosted'])
      .default('Default')
      .describe(
        '`Default` registers the host. `Detached`, or `Hosted`, runs the agents here for another cluster. `Singleton` and `SingletonHosted` do the same with one process.',
      ),
    ...detachedFields('the managed cluster', 'external-managed-kubeconfig'),
  }),
  ...DEPLOY_RULES,
);

const bootstrapKubeConfigs = withRules(
  z.object({
    type: z.enum(['None', 'LocalSecrets']).default('None'),
    localSecretsConfig: z
      .object({
        kubeConfigSecrets: z
          .array(
            z.object({
              name: z
                .string()
                .max(253)
                .regex(/^[a-z0-9][-a-z0-9.]*$/),
            }),
          )
          .min(2)
          .max(16)
          .describe(
            "Secrets in the agents' namespace, each with the key `kubeconfig`, in order of preference.",
          ),
        hubConnectionTimeoutSeconds: int32().min(180).default(600),
      })
      .optional(),
  }),
  {
    rule: "has(self.localSecretsConfig) == (self.type == 'LocalSecrets')",
    fieldPath: '.localSecretsConfig',
    message: 'goes with type LocalSecrets; set both or neither',
  },
).describe('Several hubs, of which the agent uses one at a time. It turns the gate MultipleHubs on.');

const registrationConfiguration = withRules(
  z.object({
    featureGates,
    ...rates,
    clientCertExpirationSeconds: withRules(int32(), {
      rule: 'self == 0 || self >= 3600',
      message: 'must be 3600 or more',
    }).optional(),
    clusterAnnotations: withRules(strings().meta({ maxProperties: 64 }), {
      rule: "self.all(key, key.startsWith('agent.open-cluster-management.io'))",
      message:
        'the agent passes on only keys that start with agent.open-cluster-management.io; remove the others',
    })
      .optional()
      .describe('For the ManagedCluster, if the agent is the one to create it.'),
    clusterLabels: strings().optional().describe('Refused.'),
    bootstrapKubeConfigs: bootstrapKubeConfigs.optional(),
    registrationDriver: withRules(
      z.object({ authType, awsIrsa: openObject().optional().describe('Refused.') }),
      ONLY_CSR,
      refused('awsIrsa', 'the awsirsa driver is not served'),
    ).optional(),
    addOnKubeClientRegistrationDriver: z
      .object({
        authType: z.enum(['csr', 'token']).optional(),
        token: z.object({ expirationSeconds: int64().min(0).optional() }).optional(),
      })
      .optional(),
    clusterClaimConfiguration: z
      .object({
        maxCustomClusterClaims: int32().min(0).default(20),
        reservedClusterClaimSuffixes: z.array(z.string().min(1).max(64)).max(10).optional(),
      })
      .optional(),
  }),
  refused('clusterLabels', "OCM's agent has no flag for it, so label the ManagedCluster on the hub"),
  {
    rule: "!has(self.featureGates) || !self.featureGates.exists(gate, gate.feature == 'MultipleHubs' && (gate.mode == 'Enable') != (has(self.bootstrapKubeConfigs) && self.bootstrapKubeConfigs.type == 'LocalSecrets'))",
    fieldPath: '.featureGates',
    message: 'MultipleHubs goes with bootstrapKubeConfigs of type LocalSecrets; set both or neither',
  },
);

const externalServerUrl = withRules(
  z.object({
    url: z
      .string()
      .max(2048)
      .regex(/^https:\/\/\S+$/),
    caBundle: z.string().optional().describe('Refused.'),
  }),
  refused('caBundle', "OCM's agent always reports the CA that it uses itself"),
);

const spec = withRules(
  z.object({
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
      .max(32)
      .optional()
      .describe('Addresses of the managed cluster, to tell the hub.'),
    priorityClassName: podFields.priorityClassName,
    hubApiServerHostAlias: z
      .object({
        ip: z
          .string()
          .max(15)
          .regex(/^([0-9]{1,3}\.){3}[0-9]{1,3}$/),
        hostname: z.string().max(253).regex(HOSTNAME),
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
        statusSyncInterval: duration().optional().describe('10s when unset.'),
      })
      .optional(),
  }),
  keepsValue('namespace', DEFAULT_AGENT_NAMESPACE),
);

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
