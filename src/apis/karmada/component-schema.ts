import * as z from 'zod';
import { int32, intOrString, openObject, quantity, withRules } from '../../kube/schema-fields.ts';
import { asComponent } from '../schema/component-checks.ts';
import {
  certificateNames,
  featureGates,
  inputFields,
  podFields,
  stringArgs,
  strings,
  volumeFields,
} from '../schema/components.ts';
import { KARMADA_OWN_FLAGS } from './plane-fields.ts';

export const DEFAULT_PRIORITY_CLASS = 'system-node-critical';

export const secretReference = z.object({
  namespace: z.string().max(63).optional().describe("The resource's own when unset."),
  name: z.string().max(253).optional(),
});

export function namedSecret(description: string): typeof secretReference {
  const rule = {
    rule: "has(self.name) && self.name != ''",
    fieldPath: '.name',
    message: 'is required: name the Secret',
  };
  return withRules(secretReference, rule).describe(description);
}

const disruptionBudget = withRules(
  z.object({ minAvailable: intOrString().optional(), maxUnavailable: intOrString().optional() }),
  {
    rule: 'has(self.minAvailable) || has(self.maxUnavailable)',
    message: 'either minAvailable or maxUnavailable must be set',
  },
  {
    rule: '!(has(self.minAvailable) && has(self.maxUnavailable))',
    message: 'minAvailable and maxUnavailable are mutually exclusive',
  },
);

const common = {
  imageRepository: z
    .string()
    .max(400)
    .regex(/^([a-zA-Z0-9[][^\s@]*)?$/)
    .optional(),
  imageTag: z
    .string()
    .max(256)
    .regex(/^(\w[\w.-]*(@sha256:[0-9a-f]{64})?)?$/)
    .optional(),
  replicas: int32().min(0).optional().describe('One when unset; two for the metrics adapter on pods.'),
  podDisruptionBudgetConfig: disruptionBudget
    .optional()
    .describe('When unset, a replicated component gets `maxUnavailable: 1`.'),
  ...podFields,
  priorityClassName: z.string().default(DEFAULT_PRIORITY_CLASS),
};

const withArgs = { ...common, extraArgs: stringArgs().optional(), ...inputFields };
const component = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> =>
  asComponent(z.object(shape), {
    reserved: [...KARMADA_OWN_FLAGS, 'encryption-provider-config'],
    anyArgs: true,
  });
const gated = { ...withArgs, featureGates: featureGates().optional() };
const controllers = z.array(z.string().regex(/^(\*|-?[a-zA-Z][-a-zA-Z0-9]*)$/)).optional();

const volumeData = withRules(
  z.object({
    emptyDir: z
      .object({ medium: z.string().optional(), sizeLimit: quantity().optional() })
      .optional()
      .describe('The data is lost with the pod, so the pod is never replaced for an update.'),
    hostPath: z
      .object({ path: z.string(), type: z.string().optional() })
      .optional()
      .describe("Needs the operator's `--allow-host-paths`. etcd then runs as root."),
    volumeClaim: z
      .object({
        metadata: z
          .object({
            name: z.string().optional().describe("The start of the claims' names. `etcd-data` when unset."),
            namespace: z.string().optional().describe("If set, it must be the resource's own."),
            labels: strings().optional(),
            annotations: strings().optional(),
            finalizers: z.array(z.string()).optional(),
          })
          .optional(),
        spec: openObject().describe("A PersistentVolumeClaim's `spec`."),
      })
      .optional(),
  }),
  {
    rule: '(has(self.emptyDir) ? 1 : 0) + (has(self.hostPath) ? 1 : 0) + (has(self.volumeClaim) ? 1 : 0) <= 1',
    message: 'set only one of emptyDir, hostPath and volumeClaim',
  },
).describe('A claim of 8Gi from the default class when unset.');

const etcd = withRules(
  z.object({
    local: z
      .object({
        ...common,
        replicas: int32().min(1).max(9).optional().describe('The number of members. One when unset.'),
        serverCertSANs: certificateNames().optional(),
        peerCertSANs: certificateNames().optional(),
        volumeData: volumeData.optional(),
      })
      .optional(),
    external: z
      .object({
        endpoints: z
          .array(
            z
              .string()
              .max(512)
              .regex(/^https:\/\/[^\s,/]+\/?$/),
          )
          .min(1),
        secretRef: namedSecret('With the keys `ca.crt`, `tls.crt` and `tls.key`.'),
      })
      .optional(),
  }),
  { rule: '!(has(self.local) && has(self.external))', message: 'set either local or external, not both' },
);

const apiServer = withRules(
  component({
    ...gated,
    serviceSubnet: z
      .string()
      .max(100)
      .regex(/^[0-9a-fA-F.:]+\/\d+(,[0-9a-fA-F.:]+\/\d+)?$/)
      .optional()
      .describe('10.96.0.0/12 when unset.'),
    serviceType: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']).default('ClusterIP'),
    serviceAnnotations: strings().optional(),
    loadBalancerClass: z.string().optional(),
    certSANs: certificateNames().optional(),
    ...volumeFields,
    sidecarContainers: z.array(openObject()).optional().describe("A pod's `containers`."),
  }),
  {
    rule: "!has(self.loadBalancerClass) || self.serviceType == 'LoadBalancer'",
    fieldPath: '.loadBalancerClass',
    message: 'applies only to serviceType LoadBalancer; remove it or change the type',
  },
);

const plain = component(withArgs);

export const components = z.object({
  etcd,
  karmadaAPIServer: apiServer.optional(),
  karmadaAggregatedAPIServer: component({ ...gated, certSANs: certificateNames().optional() }).optional(),
  kubeControllerManager: component({
    ...gated,
    controllers: controllers.describe(
      "`*` stands for Karmada's usual set, `name` adds one and `-name` takes one away.",
    ),
  }).optional(),
  karmadaControllerManager: component({
    ...gated,
    controllers: controllers.describe('Its `--controllers`.'),
  }).optional(),
  karmadaScheduler: component(gated).optional(),
  karmadaWebhook: plain.optional(),
  karmadaMetricsAdapter: plain.optional(),
  karmadaDescheduler: plain.optional().describe('Runs when present, even as `{}`.'),
  karmadaSearch: plain.optional().describe('Runs when present, even as `{}`.'),
});

export type CommonSettings = Partial<z.input<z.ZodObject<typeof gated>>>;
