import * as z from 'zod';
import { int32, intOrString, openObject, quantity, withRules } from '../../kube/schema-fields.ts';
import { asComponent } from '../schema/component-checks.ts';
import { inputFields, podFields, strings, volumeFields } from '../schema/components.ts';
import { ownQuotaField } from '../schema/etcd.ts';
import { KARMADA_OWN_FLAGS } from './plane-fields.ts';

// karmada-operator's fields are no stricter here than there. `honoured.ts` deals with what cannot be used.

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
  imageRepository: z.string().optional(),
  imageTag: z.string().optional(),
  replicas: int32().min(0).optional().describe('One when unset; two for the metrics adapter on pods.'),
  podDisruptionBudgetConfig: disruptionBudget
    .optional()
    .describe('When unset, a replicated component gets `maxUnavailable: 1`.'),
  ...podFields,
  // The host judges these, and a later Kubernetes knows more values.
  imagePullPolicy: z.string().optional(),
  tolerations: z
    .array(podFields.tolerations.unwrap().element.extend({ operator: z.string().optional() }))
    .optional(),
  priorityClassName: z.string().default(DEFAULT_PRIORITY_CLASS),
};

export const featureGates = z.record(z.string(), z.boolean()).optional();
const names = z.array(z.string()).optional();

const withArgs = {
  ...common,
  extraArgs: strings().optional().describe('Flags to add or override, named without dashes.'),
  ...inputFields,
};
const component = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> =>
  asComponent(z.object(shape), {
    reserved: [...KARMADA_OWN_FLAGS, 'encryption-provider-config'],
    anyArgs: true,
  });
const gated = { ...withArgs, featureGates: featureGates.describe('Feature gates to turn on or off.') };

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
            namespace: z.string().optional().describe("The claims are always in the resource's own."),
            labels: strings().optional(),
            annotations: strings().optional(),
            finalizers: z.array(z.string()).optional(),
          })
          .optional(),
        spec: openObject().describe("A PersistentVolumeClaim's `spec`."),
      })
      .optional()
      .describe('It comes before the other two.'),
  }),
  {
    rule: 'has(self.volumeClaim) || !(has(self.emptyDir) && has(self.hostPath))',
    message: 'set either emptyDir or hostPath, not both',
  },
).describe('A claim of 8Gi from the default class when unset.');

const etcd = z.object({
  local: z
    .object({
      ...common,
      replicas: int32().min(0).optional().describe('The number of members. One when unset.'),
      quota: ownQuotaField,
      serverCertSANs: names,
      peerCertSANs: names,
      volumeData: volumeData.optional(),
    })
    .optional(),
  external: z
    .object({
      endpoints: z.array(z.string()),
      secretRef: namedSecret('With the keys `ca.crt`, `tls.crt` and `tls.key`.'),
    })
    .optional()
    .describe('It comes before `local`.'),
});

const apiServer = component({
  ...gated,
  serviceSubnet: z.string().optional().describe('10.96.0.0/12 when unset.'),
  serviceType: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']).default('ClusterIP'),
  serviceAnnotations: strings().optional(),
  loadBalancerClass: z.string().optional(),
  certSANs: names,
  ...volumeFields,
  sidecarContainers: z.array(openObject()).optional().describe("A pod's `containers`."),
});

const plain = component(withArgs);

export const components = z.object({
  etcd: etcd.optional().describe('A local one when unset.'),
  karmadaAPIServer: apiServer.optional(),
  karmadaAggregatedAPIServer: component({ ...gated, certSANs: names }).optional(),
  kubeControllerManager: component({
    ...gated,
    controllers: names.describe(
      "`*` stands for Karmada's usual set, `name` adds one and `-name` takes one away.",
    ),
  }).optional(),
  karmadaControllerManager: component({
    ...gated,
    controllers: names.describe('Its `--controllers`.'),
  }).optional(),
  karmadaScheduler: component(gated).optional(),
  karmadaWebhook: plain.optional(),
  karmadaMetricsAdapter: plain.optional(),
  karmadaDescheduler: plain.optional().describe('Runs when present, even as `{}`.'),
  karmadaSearch: plain.optional().describe('Runs when present, even as `{}`.'),
});

export type CommonSettings = Partial<z.input<z.ZodObject<typeof gated>>>;
