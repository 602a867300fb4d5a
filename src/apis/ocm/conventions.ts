import { parseArgs } from 'node:util';
import { Stalled } from '../../engine/errors.ts';
import { factsOf } from '../../engine/facts.ts';
import type { KubeClient } from '../../kube/client.ts';
import { describeRef, type Manifest, type ObjectRef, refOf } from '../../kube/objects.ts';
import { makerLabel } from '../../plane/features/ocm/kinds.ts';
import type { TlsProfile } from '../../plane/features/ocm/serving.ts';
import type { Deployment } from '../../runtime/pods/kinds.ts';
import { OPERATOR_FLAGS, type OperatorFlags, RELEASED_GENERATION } from './facts.ts';
import { kubeconfigOf } from './names.ts';
import { type Conventions, isKlusterlet, type OcmResource } from './translate.ts';

// What upstream's operator takes from elsewhere than the resource: its own flags, its namespace, and the nodes.

/** Where upstream's installers put it. A tenant's Deployment of the same name must have no say. */
const OPERATOR_NAMESPACE = 'open-cluster-management';
export const PULL_SECRET = 'open-cluster-management-image-pull-credentials';
export const TLS_PROFILE = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  namespace: OPERATOR_NAMESPACE,
  name: 'ocm-tls-profile',
};

const DEFAULT_NODE_SELECTOR = 'node-role.kubernetes.io/master=';
const REPLICAS_FOR_SEVERAL_NODES = 3;

export interface Surroundings {
  flags?: OperatorFlags;
  tlsProfile?: Manifest;
  pullSecret?: Manifest;
}

export async function readSurroundings(
  resource: OcmResource,
  read: (ref: ObjectRef) => Promise<Manifest | undefined>,
): Promise<Surroundings> {
  const namespace = OPERATOR_NAMESPACE;
  const name = isKlusterlet(resource) ? 'klusterlet' : 'cluster-manager';
  const [operator, tlsProfile, pullSecret] = await Promise.all([
    read({ apiVersion: 'apps/v1', kind: 'Deployment', namespace, name }),
    read(TLS_PROFILE),
    read({ apiVersion: 'v1', kind: 'Secret', namespace, name: PULL_SECRET }),
  ]);
  const flags = operator ? flagsOf(operator as unknown as Deployment) : OPERATOR_FLAGS.get(factsOf(resource));
  return { flags, tlsProfile, pullSecret };
}

export function argumentsIn({ spec }: Deployment): Record<string, string | boolean | undefined> {
  // Of every container, since another may have been put first.
  const args =
    spec.template.spec?.containers.flatMap((it) => [...(it.command ?? []), ...(it.args ?? [])]) ?? [];
  const options = {
    'deployment-replicas': { type: 'string' },
    'control-plane-node-label-selector': { type: 'string' },
  } as const;
  return parseArgs({ args, options, strict: false }).values;
}

function flagsOf(operator: Deployment): OperatorFlags {
  const values = argumentsIn(operator);
  const replicas = Number(values['deployment-replicas']);
  return {
    replicas: Number.isInteger(replicas) && replicas > 0 ? replicas : undefined,
    syncLabels: /^(true|t|1)$/i.test(String(values['enable-sync-labels'])),
    nodeSelector: values['control-plane-node-label-selector']?.toString(),
  };
}

export function ownLabelsOf({ metadata }: OcmResource): Record<string, string> {
  const reserved = /^(app$|open-cluster-management\.io|planeyard\.dev\/)/;
  return Object.fromEntries(Object.entries(metadata.labels ?? {}).filter(([key]) => !reserved.test(key)));
}

/** An upgrade of planeyard restarts nothing, so a resource keeps the pods of an earlier release until its spec changes. */
export function keepsReleasedPods(resource: OcmResource): boolean {
  const { generation } = resource.metadata;
  return (
    resource.status?.id !== undefined &&
    (RELEASED_GENERATION.get(factsOf(resource)) ?? generation) === generation
  );
}

/** As far as they are known with no host at hand. */
export function conventionsOf(
  resource: OcmResource,
  { flags, tlsProfile }: Surroundings = {},
): Conventions | undefined {
  if (keepsReleasedPods(resource)) return undefined;
  const { replicas = flags?.replicas ?? 1, syncLabels = flags?.syncLabels } =
    resource.spec?.deployOption ?? {};
  const syncedLabels = syncLabels ? ownLabelsOf(resource) : {};
  return {
    labels: { ...syncedLabels, [makerLabel(resource.kind)]: resource.metadata.name },
    syncedLabels,
    tls: isKlusterlet(resource) ? undefined : tlsProfileIn(tlsProfile),
    pods: { replicas },
  };
}

export async function replicasOf(
  client: KubeClient,
  resource: OcmResource,
  flags: OperatorFlags = {},
): Promise<number> {
  const asked = resource.spec?.deployOption?.replicas ?? flags.replicas;
  if (asked !== undefined || kubeconfigOf(resource)) return asked ?? 1;
  const labelSelector = flags.nodeSelector ?? DEFAULT_NODE_SELECTOR;
  const nodes = await client.list({ apiVersion: 'v1', kind: 'Node' }, { labelSelector });
  return nodes.length > 1 ? REPLICAS_FOR_SEVERAL_NODES : 1;
}

/** Those that Go knows. A program exits at any other. */
const CIPHER_SUITE = new RegExp(
  `^TLS_(${[
    'AES_128_GCM_SHA256|AES_256_GCM_SHA384|CHACHA20_POLY1305_SHA256',
    '(RSA|ECDHE_RSA|ECDHE_ECDSA)_WITH_(AES_128_(CBC_SHA|CBC_SHA256|GCM_SHA256)|AES_256_(CBC_SHA|GCM_SHA384)|RC4_128_SHA)',
    'ECDHE_(RSA|ECDSA)_WITH_CHACHA20_POLY1305_SHA256',
    '(ECDHE_)?RSA_WITH_3DES_EDE_CBC_SHA',
  ].join('|')})$`,
);

export const DEFAULT_TLS_VERSION = 'VersionTLS12';

function tlsProfileIn(profile: Manifest | undefined): TlsProfile {
  if (!profile) return { minTLSVersion: DEFAULT_TLS_VERSION };
  const { minTLSVersion = '', cipherSuites = '' } = (profile.data ?? {}) as Record<string, string>;
  const invalid = (problem: string): Stalled =>
    new Stalled(
      'TlsProfileInvalid',
      `${describeRef(refOf(profile))}: ${problem}. The programs stay as they are until it is fixed.`,
    );
  const [, minor] =
    /^(?:VersionTLS1|TLSv1\.)([0-3])$/.exec(minTLSVersion.trim() || DEFAULT_TLS_VERSION) ?? [];
  if (!minor) throw invalid('minTLSVersion must be one of VersionTLS10 to VersionTLS13');
  const asked = cipherSuites.split(',').flatMap((name) => name.trim() || []);
  const known = asked.filter((name) => CIPHER_SUITE.test(name));
  if (asked.length > 0 && known.length === 0)
    throw invalid('cipherSuites has no name that Go knows, such as TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256');
  return { minTLSVersion: `VersionTLS1${minor}`, cipherSuites: known.length > 0 ? known : undefined };
}
