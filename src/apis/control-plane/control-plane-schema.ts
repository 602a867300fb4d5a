import * as z from 'zod';
import type { KubeObject } from '../../kube/objects.ts';
import { type CelRule, int64, keepsValue, withRules } from '../../kube/schema-fields.ts';
import { DEFAULT_VERSION, VERSION_PATTERN, VERSION_RULE } from '../../plane/kubernetes/versions.ts';
import { DEFAULT_STORE, STORE_NAME_PATTERN } from '../data-store/names.ts';
import { karmadaPlaneFields } from '../karmada/plane-fields.ts';
import { ocmPlaneFields } from '../ocm/plane-fields.ts';
import { backupFields } from '../schema/backups.ts';
import { asComponent, componentsIn, type FoundComponent } from '../schema/component-checks.ts';
import {
  certificateNames,
  componentFields,
  imageField,
  imageReference,
  podFields,
  programFields,
  restartField,
  strings,
} from '../schema/components.ts';
import type { ResourceDefinition } from '../schema/crd.ts';
import { certificateFields, duration, sleepField } from '../schema/day-two.ts';
import { ownEtcdSchema } from '../schema/etcd.ts';
import { exposure } from '../schema/exposure.ts';
import { planeStatusFields } from '../schema/status.ts';
import { hookFields, hookStatusFields } from './hooks/plane-fields.ts';
import {
  KUBEFLEX_GROUP,
  NAME_PATTERN,
  NAME_RULE,
  POOL_NAME_PATTERN,
  RESERVED_NAMES,
  RESERVED_RULE,
} from './names.ts';
import { nodeFields } from './nodes.ts';
import { PLANE_TYPES } from './types.ts';
import { networkFields, nodeCountsField } from './workers.ts';

export const DEFAULT_TOKEN_SECONDS = 31_536_000;
const IS_SHARED = "self.?backend.orValue('') == 'shared'";
const IS_ADOPTED = "self.type in ['host', 'external']";
export const ONLY_IF_WE_RUN_IT = [
  'dataStore',
  'version',
  'certSANs',
  'certificates',
  'sleep',
  'sleepAfter',
  'restart',
  'backup',
  'restore',
  'requests',
  'pool',
  'exposure',
  'dataRetention',
  'components',
];
const OWN_ADDRESS_FLAGS = ['bind-address', 'secure-port'];
const OTHER_CERTIFICATE = 'give your certificate in tls-sni-cert-key, or add names to spec.certSANs';

const component = asComponent(z.object({ ...componentFields, image: imageField }), {
  reserved: OWN_ADDRESS_FLAGS,
  breaking: { 'authorization-always-allow-paths': 'add /healthz, which its health check calls' },
  harmless: { 'authorization-always-allow-paths': /(^|,)\/?(healthz\*?|\*)(,|$)/ },
});
const apiServer = asComponent(z.object(component.shape), {
  reserved: [...OWN_ADDRESS_FLAGS, 'etcd-servers', 'etcd-prefix', 'encryption-provider-config'],
  breaking: {
    'tls-cert-file': OTHER_CERTIFICATE,
    'tls-private-key-file': OTHER_CERTIFICATE,
    'client-ca-file': "give your CAs as file:NAME, which adds them to the plane's own",
  },
});
const syncer = asComponent(z.object({ ...programFields, image: imageField }), { reserved: ['config'] });

const vclusterFields = withRules(
  z.object({
    dnsImage: imageReference().optional().describe("Replaces the image of the vcluster's CoreDNS."),
    rewriteHosts: z
      .boolean()
      .optional()
      .describe(
        "Gives pods with a subdomain, such as a StatefulSet's, their full host name, through an init container. When unset it is on, except in a plane that is older than this field.",
      ),
    hostsImage: withRules(imageReference(), {
      rule: "self.startsWith('docker.io/') || !self.matches('^[^/]*[.:][^/]*/[^/]*$')",
      message:
        'must have a folder after its registry, as in registry.example/library/alpine:3.20, or vcluster puts one in',
    })
      .optional()
      .describe("Replaces that init container's image. It needs Alpine's `sh` and `sed`."),
  }),
  {
    rule: '!has(self.hostsImage) || self.?rewriteHosts.orValue(true)',
    fieldPath: '.hostsImage',
    message: 'is not used while spec.vcluster.rewriteHosts is false; remove one of them',
  },
);

function onlyFor(field: string, type: string): CelRule {
  return {
    rule: `!has(self.${field}) || self.type == '${type}'`,
    fieldPath: `.${field}`,
    message: `applies only to type ${type}; remove it`,
  };
}

/** For a rule on changes of the plane's own etcd, whose settings come and go with it. */
function unlessMoving({ rule, ...rest }: CelRule): CelRule {
  return { ...rest, rule: `(${IS_SHARED}) != (${IS_SHARED.replace('self', 'oldSelf')}) || ${rule}` };
}

export const controlPlaneFields = {
  type: z
    .enum([...PLANE_TYPES.map(({ name }) => name), 'host', 'external', 'k3s'])
    .describe('What kind of control plane this is.'),
  backend: z
    .enum(['shared', 'dedicated'])
    .optional()
    .describe(
      '`dedicated`, the default, gives the plane an etcd of its own. `shared` makes it a tenant of a DataStore. A change moves the plane, with its objects.',
    ),
  dataStore: z
    .string()
    .max(47)
    .regex(new RegExp(STORE_NAME_PATTERN))
    .optional()
    .describe(
      `The DataStore of a plane with \`backend: shared\`. When unset it is \`${DEFAULT_STORE}\`, which is made on first use. A change moves the plane, with its objects.`,
    ),
  version: withRules(z.string().max(16), {
    rule: `self.matches('${VERSION_PATTERN}')`,
    message: VERSION_RULE,
  })
    .optional()
    .describe(`The Kubernetes version. When unset, a new plane gets ${DEFAULT_VERSION} and keeps it.`),
  workloads: z
    .boolean()
    .optional()
    .describe(
      'Runs the scheduler and all controllers, so that Deployments and Jobs make pods. When unset, it is on only for a plane with nodes.',
    ),
  nodes: nodeFields.optional().describe('For `type: k8s`.'),
  network: networkFields
    .optional()
    .describe('For a plane with `nodes.workers`. It cannot change while there are nodes.'),
  karmada: karmadaPlaneFields.optional().describe('For `type: karmada`.'),
  ocm: ocmPlaneFields.optional().describe('For `type: ocm`. The ClusterManager kind has more settings.'),
  vcluster: vclusterFields.optional().describe('For `type: vcluster`.'),
  certSANs: certificateNames()
    .optional()
    .describe("More names and addresses for the API server's certificate."),
  certificates: z
    .object({
      keyAlgorithm: z
        .enum(['ECDSA-P256', 'RSA-2048', 'RSA-3072', 'RSA-4096'])
        .optional()
        .describe('ECDSA-P256 when unset.'),
      ...certificateFields,
    })
    .optional(),
  sleep: sleepField,
  sleepAfter: duration('1s', '8760h')
    .optional()
    .describe(
      'The plane goes idle after this long with no request: nothing runs until the next one, which wakes it. Setting or removing it restarts the API server.',
    ),
  restart: restartField,
  ...backupFields,
  exposure: exposure.optional(),
  dataRetention: z
    .enum(['Delete', 'Retain'])
    .optional()
    .describe(
      '`Retain` keeps the namespace, root keys and data when the plane is deleted, and the next plane of this name reuses them. `Delete` when unset.',
    ),
  components: z
    .object({
      etcd: ownEtcdSchema.optional().describe("The plane's own etcd."),
      apiServer: apiServer.optional(),
      controllerManager: component.optional(),
      scheduler: component.optional(),
      syncer: syncer.optional().describe("vcluster's own program."),
      simulator: z
        .object({ ...podFields, image: imageField })
        .optional()
        .describe(
          'The pod of the program behind `nodes.simulated`. Its image needs Node 20.19 or later at `/usr/local/bin/node`.',
        ),
    })
    .optional(),
  bootstrapSecretRef: z
    .object({ namespace: z.string(), name: z.string(), inClusterKey: z.string() })
    .optional()
    .describe(
      'For `type: external`: an admin kubeconfig of the cluster. The Secret is deleted once it has been used.',
    ),
  tokenExpirationSeconds: int64()
    .default(DEFAULT_TOKEN_SECONDS)
    .describe(
      'For the types `host` and `external`: the life of each token, which is renewed after two thirds of it. Kubernetes grants from 600 to 2^32.',
    ),
  pool: z
    .string()
    .max(47)
    .regex(new RegExp(POOL_NAME_PATTERN))
    .optional()
    .describe(
      'A PlanePool to take the plane from, whose template this spec must agree with. If it is empty, a new plane is started.',
    ),
  migrateTo: z
    .enum(['etcd', 'postgresql'])
    .optional()
    .describe(
      'For a `k8s` plane that KubeFlex made. `etcd` moves it out of its database, and `postgresql` returns it to the database as the migration left it. Removing the field afterwards changes nothing.',
    ),
  ttl: duration('1s', '87600h')
    .optional()
    .describe('The plane is deleted this long after its creation. It can be changed until then.'),
  ...hookFields,
};

const spec = withRules(
  z.object(controlPlaneFields),
  onlyFor('migrateTo', 'k8s'),
  onlyFor('nodes', 'k8s'),
  {
    rule: '!self.?components.?simulator.hasValue() || self.?nodes.?simulated.hasValue()',
    fieldPath: '.components.simulator',
    message: 'no simulator runs without spec.nodes.simulated; set that, or remove this',
  },
  ...PLANE_TYPES.flatMap(({ name }) => (name in controlPlaneFields ? [onlyFor(name, name)] : [])),
  {
    rule: "!self.?components.?syncer.hasValue() || self.type == 'vcluster'",
    fieldPath: '.components.syncer',
    message: 'applies only to type vcluster; remove it',
  },
  ...ONLY_IF_WE_RUN_IT.map((field) => ({
    rule: `!(${IS_ADOPTED} && has(self.${field}))`,
    fieldPath: `.${field}`,
    message: 'does not apply to a cluster that planeyard does not run; remove it',
  })),
  {
    rule: `!has(self.dataStore) || ${IS_SHARED}`,
    fieldPath: '.dataStore',
    message: 'only a plane with backend: shared uses a DataStore; set that, or remove this',
  },
  {
    rule: `!(${IS_SHARED} && self.?components.?etcd.hasValue())`,
    fieldPath: '.components.etcd',
    message:
      'a plane with backend: shared has no etcd of its own; remove this, as planeyard move does, and set it on its DataStore instead',
  },
  {
    rule: "!self.?workloads.orValue(false) || self.type == 'k8s'",
    fieldPath: '.workloads',
    message: 'applies only to type k8s; remove it',
  },
  {
    rule: "!has(self.sleepAfter) || self.type != 'vcluster'",
    fieldPath: '.sleepAfter',
    message:
      'does not apply to a vcluster, whose pods would be stopped with it; remove it, or use spec.sleep',
  },
  keepsValue('type', 'k8s'),
  keepsValue('pool', ''),
  keepsValue('certificates.keyAlgorithm', 'ECDSA-P256'),
  unlessMoving(keepsValue('components.etcd.storage.storageClassName', '-')),
  {
    rule: '!self.?components.?scheduler.hasValue() || self.?workloads.orValue(self.?nodes.?simulated.hasValue() || self.?nodes.?workers.hasValue())',
    fieldPath: '.components.scheduler',
    message: 'no scheduler runs unless spec.workloads is true; set that, or remove this',
  },
);

const status = z.object({
  ...planeStatusFields,
  secretRef: z
    .object({ namespace: z.string(), name: z.string(), key: z.string().optional(), inClusterKey: z.string() })
    .optional()
    .describe(
      'The Secret with the admin kubeconfig: `key` for use from outside the host, `inClusterKey` for its pods.',
    ),
  versions: strings().optional().describe('The versions that really run, by program.'),
  nodes: nodeCountsField,
  ...hookStatusFields,
});

export type ControlPlaneSpec = z.input<typeof spec>;

export function componentsOfPlane(plane: ControlPlaneSpec): FoundComponent[] {
  return componentsIn(spec, plane);
}

export interface ControlPlane extends KubeObject {
  spec: ControlPlaneSpec;
  status?: z.output<typeof status>;
}

export const controlPlaneDefinition: ResourceDefinition = {
  group: KUBEFLEX_GROUP,
  version: 'v1alpha1',
  kind: 'ControlPlane',
  plural: 'controlplanes',
  shortNames: ['cp', 'cps'],
  scope: 'Cluster',
  description: 'A control plane, with its objects in the namespace `<name>-system`.',
  spec,
  specRequired: true,
  status,
  // A plane that KubeFlex made under another rule can still have its status written, and be deleted.
  rules: [
    { rule: `self.metadata.name.matches('${NAME_PATTERN}')`, message: NAME_RULE },
    {
      rule: "!has(self.spec.pool) || self.metadata.name.matches('^[a-z]')",
      message: 'must start with a letter in a plane from a pool, since it becomes the name of a Service',
    },
    {
      rule: "self.spec.type != 'karmada' || !self.metadata.name.matches('^karmada-(webhook|aggregated-apiserver|metrics-adapter|search)$')",
      message: "must not be the name of one of a Karmada hub's own Services",
    },
    {
      rule: "self.spec.type != 'ocm' || !self.metadata.name.matches('^cluster-manager-(registration|work|addon)-webhook$')",
      message: "must not be the name of one of an OCM hub's own Services",
    },
    { rule: `!(self.metadata.name in ${JSON.stringify(RESERVED_NAMES)})`, message: RESERVED_RULE },
  ].map(({ rule, message }) => ({
    rule: `oldSelf.hasValue() || ${rule}`,
    optionalOldSelf: true,
    message,
    fieldPath: '.metadata.name',
  })),
  columns: [
    { name: 'SYNCED', type: 'string', jsonPath: ".status.conditions[?(@.type=='Synced')].status" },
    { name: 'READY', type: 'string', jsonPath: ".status.conditions[?(@.type=='Ready')].status" },
    { name: 'TYPE', type: 'string', jsonPath: '.spec.type' },
    { name: 'AGE', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    { name: 'REASON', type: 'string', jsonPath: ".status.conditions[?(@.type=='Ready')].reason" },
    { name: 'URL', type: 'string', jsonPath: '.status.url', priority: 1 },
    {
      name: 'MESSAGE',
      type: 'string',
      jsonPath: ".status.conditions[?(@.type=='Ready')].message",
      priority: 1,
    },
  ],
};
