import * as z from 'zod';
import type { KubeObject } from '../../kube/objects.ts';
import { int32, keepsValue, UNCHANGED, withRules } from '../../kube/schema-fields.ts';
import { backupFields } from '../schema/backups.ts';
import { componentsIn, type FoundComponent } from '../schema/component-checks.ts';
import { restartField } from '../schema/components.ts';
import type { ResourceDefinition } from '../schema/crd.ts';
import { certificateFields, sleepField } from '../schema/day-two.ts';
import { planeStatusFields } from '../schema/status.ts';
import { components, featureGates, namedSecret, secretReference } from './component-schema.ts';
import { KARMADA_GROUP } from './names.ts';
import { fleetFields } from './plane-fields.ts';

/** CEL parses it with the function that karmada-operator uses. */
const url = (): z.ZodString =>
  withRules(z.string(), { rule: 'isURL(self)', message: 'must be a URL, such as https://example.com/a' });

const hostCluster = z.object({
  apiEndpoint: z
    .string()
    .optional()
    .describe("An `https://` URL that replaces the server in the Secret's kubeconfig."),
  secretRef: secretReference
    .optional()
    .describe('Runs the instance on another cluster, whose kubeconfig is in the key `kubeconfig`.'),
  networking: z
    .object({ dnsDomain: z.string().optional().describe("The host's own when unset.") })
    .optional(),
});

const crdTarball = withRules(
  z.object({
    httpSource: z.object({ url: url(), proxy: z.object({ proxyURL: url() }).optional() }).optional(),
    crdDownloadPolicy: z
      .enum(['Always', 'IfNotPresent'])
      .default('IfNotPresent')
      .describe('`Always` downloads again for each change of the spec.'),
    configMapRef: z
      .object({ name: z.string(), key: z.string().default('crds.tar.gz') })
      .optional()
      .describe('A ConfigMap beside the resource, with the tarball in its `binaryData`.'),
    sha256: z
      .string()
      .regex(/^[0-9a-fA-F]{64}$/)
      .optional()
      .describe('A tarball with another checksum is refused.'),
  }),
  {
    rule: '!(has(self.httpSource) && has(self.configMapRef))',
    message: 'set either httpSource or configMapRef, not both',
  },
).describe("When unset, the release of the components' version.");

const hasExternalEtcd = (root: string): string =>
  `(has(${root}.components) && has(${root}.components.etcd) && has(${root}.components.etcd.external))`;

const spec = withRules(
  z.object({
    hostCluster: hostCluster.optional(),
    privateRegistry: z
      .object({ registry: z.string() })
      .optional()
      .describe('Replaces the registry of every image of this instance.'),
    components: components.optional(),
    featureGates: featureGates.describe(
      "For the aggregated API server, controller manager, scheduler, descheduler and webhook. A component's own come first.",
    ),
    ...fleetFields,
    crdTarball: crdTarball.optional(),
    customCertificate: z
      .object({
        apiServerCACert: namedSecret(
          'The cluster CA, in the keys `tls.crt` and `tls.key`. It is read once, at creation.',
        ).optional(),
        leafCertValidityDays: int32()
          .min(1)
          .optional()
          .describe('365 when unset. A certificate is renewed at two thirds of its life.'),
      })
      .optional(),
    certificates: z.object(certificateFields).optional(),
    sleep: sleepField,
    restart: restartField,
    ...backupFields,
    suspend: z.boolean().optional().describe('While true, nothing is changed, renewed or removed.'),
    dataRetention: z
      .enum(['Delete', 'Retain'])
      .optional()
      .describe(
        "`Retain` keeps etcd's claims and the root keys on deletion, for the next instance of this name. `Delete` when unset.",
      ),
  }),
  {
    rule: "self.?hostCluster.?secretRef.?name.orValue('') == '' || self.?components.?karmadaAPIServer.?serviceType.orValue('ClusterIP') != 'ClusterIP'",
    fieldPath: '.components.karmadaAPIServer.serviceType',
    message: 'must be NodePort or LoadBalancer on a remote host, as a ClusterIP cannot be reached from here',
  },
  keepsValue('hostCluster.secretRef.name', ''),
  keepsValue('hostCluster.secretRef.namespace', ''),
  {
    rule: '!(has(self.certificates) && has(self.certificates.lifetime) && has(self.customCertificate) && has(self.customCertificate.leafCertValidityDays))',
    fieldPath: '.certificates.lifetime',
    message: 'says the same as customCertificate.leafCertValidityDays; remove one',
  },
  {
    rule: "self.?certificates.?caGeneration.orValue(0) == 0 || self.?customCertificate.?apiServerCACert.?name.orValue('') == ''",
    fieldPath: '.certificates.caGeneration',
    message: 'would replace the CA that you brought in customCertificate.apiServerCACert; remove it',
  },
  {
    rule: "self.?requests.?ca.orValue(0) == 0 || self.?customCertificate.?apiServerCACert.?name.orValue('') == ''",
    fieldPath: '.requests.ca',
    message: 'would replace the CA that you brought in customCertificate.apiServerCACert; remove it',
  },
  {
    rule: '!(self.?sleep.orValue(false) && self.?components.?etcd.?local.?volumeData.?emptyDir.hasValue())',
    fieldPath: '.sleep',
    message: 'an etcd with an emptyDir would lose its data when it is stopped; remove this',
  },
  {
    rule: `${hasExternalEtcd('self')} == ${hasExternalEtcd('oldSelf')}`,
    fieldPath: '.components.etcd.external',
    message: UNCHANGED.message,
  },
);

const status = z.object({
  ...planeStatusFields,
  secretRef: secretReference
    .optional()
    .describe('The Secret with the admin kubeconfig, in the key `karmada.config`.'),
  karmadaVersion: z.string().optional().describe("The tag of the controller manager's image."),
  kubernetesVersion: z.string().optional().describe('As the API server gives it.'),
});

export type KarmadaResourceSpec = z.input<typeof spec>;

export function componentsOfKarmada(karmada: KarmadaResourceSpec): FoundComponent[] {
  return componentsIn(spec, karmada);
}

export interface Karmada extends KubeObject {
  spec?: KarmadaResourceSpec;
  status?: z.output<typeof status>;
}

export const karmadaDefinition: ResourceDefinition = {
  group: KARMADA_GROUP,
  version: 'v1alpha1',
  kind: 'Karmada',
  plural: 'karmadas',
  categories: ['karmada-io'],
  scope: 'Namespaced',
  description: 'A Karmada control plane, with its objects in the same namespace.',
  // Without a default, its rules would not see a manifest that drops the whole spec.
  spec: spec.prefault({}),
  specRequired: false,
  status,
  rules: [
    {
      // The longest name that is made of it is that of the Service `<prefix>-aggregated-apiserver`.
      rule: "oldSelf.hasValue() || (self.metadata.name.matches('^[-a-z0-9]*$') && size(self.metadata.name) <= (self.metadata.name.contains('karmada') ? 42 : 34))",
      optionalOldSelf: true,
      fieldPath: '.metadata.name',
      message: 'must hold no dot, and be at most 34 characters long, or 42 if it contains "karmada"',
    },
  ],
  columns: [
    { name: 'READY', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: 'AGE', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    { name: 'URL', type: 'string', jsonPath: '.status.url', priority: 1 },
    {
      name: 'MESSAGE',
      type: 'string',
      jsonPath: '.status.conditions[?(@.type=="Ready")].message',
      priority: 1,
    },
  ],
};
