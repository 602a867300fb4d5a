import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { IContainer } from 'kubernetes-models/v1';
import { tagOf } from '../../../artifacts/image-reference.ts';
import { messageOf } from '../../../base/errors.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { connectionFromSecret } from '../../../kube/kubeconfig.ts';
import { describeRef, type Manifest, type ObjectRef, refOf } from '../../../kube/objects.ts';
import { secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { type ComponentFields, flagName } from '../../../parts/settings.ts';
import { checkAuthority } from '../../../pki/certificates.ts';
import { namesOf } from '../../../pki/renewal.ts';
import {
  OLDEST_MINOR,
  skewProblem,
  VERSION_PATTERN,
  wantedVersion,
} from '../../../plane/kubernetes/versions.ts';
import { DEPLOYMENT, type Deployment, SERVICE, type Service } from '../../../runtime/pods/kinds.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { ADMIN_SECRET, SECRETS } from '../layout.ts';
import { namespaceOf } from '../names.ts';
import type { Traits } from './record.ts';

// Reads a `type: k8s` plane as KubeFlex left it, and says if ours could not take its place.

export interface Survey {
  traits: Traits;
  database: URL;
  /** The root keys that carry over. */
  roots: Record<string, string>;
  /** Every object that a migration changes or removes. */
  originals: Manifest[];
}

export const PROGRAMS = ['kube-apiserver', 'kube-controller-manager'] as const;

export const CONTROLLERS = [
  'csrapproving',
  'csrcleaner',
  'csrsigning',
  'namespace',
  'root-ca-cert-publisher',
  'serviceaccount',
  'serviceaccount-token',
  'bootstrapsigner',
  'tokencleaner',
  'garbagecollector',
  'pv-protection',
  'pvc-protection',
];

/** By KubeFlex's flags, the value that ours stands for, or `true` where any will do. */
const FLAGS: Record<(typeof PROGRAMS)[number], Record<string, string | true>> = {
  'kube-apiserver': {
    ...anyValue('etcd-servers client-ca-file tls-cert-file tls-private-key-file'),
    ...anyValue('kubelet-client-certificate kubelet-client-key kubelet-preferred-address-types'),
    ...anyValue('proxy-client-cert-file proxy-client-key-file requestheader-allowed-names'),
    ...anyValue('requestheader-client-ca-file requestheader-extra-headers-prefix'),
    ...anyValue('requestheader-group-headers requestheader-username-headers'),
    ...anyValue('service-account-key-file service-account-signing-key-file'),
    'allow-privileged': 'true',
    'authorization-mode': 'Node,RBAC',
    'enable-admission-plugins': 'NodeRestriction',
    'enable-bootstrap-token-auth': 'true',
    'secure-port': '9444',
    'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
    'service-cluster-ip-range': '10.96.0.0/12',
  },
  'kube-controller-manager': {
    ...anyValue('master kubeconfig authentication-kubeconfig authorization-kubeconfig bind-address'),
    ...anyValue('client-ca-file cluster-name cluster-signing-cert-file cluster-signing-key-file'),
    ...anyValue('leader-elect requestheader-client-ca-file root-ca-file service-account-private-key-file'),
    'use-service-account-credentials': 'true',
    controllers: CONTROLLERS.join(','),
  },
};

/** With these, the stored keys or values are not the ones that our API server would look for. */
const CHANGE_THE_DATA = ['encryption-provider-config', 'etcd-prefix', 'etcd-servers-overrides'];

function anyValue(flags: string): Record<string, true> {
  return Object.fromEntries(flags.split(' ').map((flag) => [flag, true]));
}

/** The objects that KubeFlex makes for a plane of this name, of which the last two stand in for each other. */
export function originalRefs(name: string): ObjectRef[] {
  const namespace = namespaceOf(name);
  return [
    ...PROGRAMS.map((program) => ({ ...DEPLOYMENT, namespace, name: program })),
    ...[SECRETS.certificates, ADMIN_SECRET.name, 'cm-kubeconfig'].map((it) => secretRef(namespace, it)),
    { ...SERVICE, namespace, name },
    { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', namespace, name },
    { apiVersion: 'route.openshift.io/v1', kind: 'Route', namespace, name },
  ];
}

/** Only reads. Throws the reason why the plane cannot be migrated. */
export async function survey(client: KubeClient, plane: ControlPlane): Promise<Survey> {
  const { name } = plane.metadata;
  const found = await Promise.all(
    originalRefs(name).map(async (ref) => {
      const object = (await client.discovery.serves(ref)) ? await client.get<Manifest>(ref) : undefined;
      if (object || ['Ingress', 'Route'].includes(ref.kind)) return object ?? [];
      throw new Error(`${describeRef(ref)} is gone. Restore it, or have KubeFlex's operator make it again`);
    }),
  );
  const originals = found.flat();
  const original = <T = Manifest>(kind: string, itsName = name): T =>
    originals.find((it) => it.kind === kind && it.metadata.name === itsName) as T;

  const apiServer = original<Deployment>('Deployment', 'kube-apiserver');
  const { apiServer: apiSettings, controllerManager } = plane.spec.components ?? {};
  requireSameSettings(apiServer, 'kube-apiserver', 'apiServer', apiSettings);
  const controllers = original<Deployment>('Deployment', 'kube-controller-manager');
  requireSameSettings(controllers, 'kube-controller-manager', 'controllerManager', controllerManager);

  const { roots, names } = keysIn(original('Secret', SECRETS.certificates));
  const kubeconfig = textOfSecret(original('Secret', ADMIN_SECRET.name))[ADMIN_SECRET.key] ?? '';
  const server = new URL(connectionFromSecret(kubeconfig, `Secret ${ADMIN_SECRET.name}`).server);
  const exposure = exposureOf(server, original('Service'), original('Ingress'), original('Route'));
  return {
    traits: { version: versionOf(apiServer, plane.spec.version), names, exposure },
    database: databaseOf(apiServer),
    roots,
    originals,
  };
}

function containerOf(deployment: Deployment, name: string): IContainer {
  const container = deployment.spec.template.spec?.containers.find((it) => it.name === name);
  if (container) return container;
  throw new Error(`${describeRef(refOf(deployment))} has no container ${name}, so it is not KubeFlex's`);
}

/** Both `--flag=value` and `--flag value`. */
function flagsOf({ command = [], args = [] }: IContainer): [name: string, value: string][] {
  const words = [...command, ...args];
  return words.flatMap((word, index): [string, string][] => {
    const [, name, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    const next = words[index + 1];
    return name ? [[flagName(name), value ?? (next && !next.startsWith('-') ? next : 'true')]] : [];
  });
}

/** KubeFlex never updates a Deployment, so people edit it. What they added must not vanish unasked. */
function requireSameSettings(
  deployment: Deployment,
  program: (typeof PROGRAMS)[number],
  field: string,
  { extraArgs = {}, omitArgs = [], sidecars = [] }: ComponentFields = {},
): void {
  const theirs = describeRef(refOf(deployment));
  const decided = [...Object.keys(extraArgs), ...omitArgs].map(flagName);
  const flags = flagsOf(containerOf(deployment, program));
  const [unreadable] = flags.find(([name]) => CHANGE_THE_DATA.includes(name)) ?? [];
  if (unreadable)
    throw new Error(`${theirs} has --${unreadable}, so planeyard's API server could not read its data`);
  const lost = flags.flatMap(([name, value]) =>
    [true, value].includes(FLAGS[program][name] ?? false) || decided.includes(name) ? [] : `--${name}`,
  );
  if (lost.length > 0) {
    throw new Error(
      `${theirs} has its own ${lost.join(', ')}. Put each in spec.components.${field}.extraArgs, or take it off the Deployment`,
    );
  }
  const known: unknown[] = [program, 'kine', ...sidecars.map(({ name }) => name)];
  const sidecar = deployment.spec.template.spec?.containers.find(({ name }) => !known.includes(name));
  if (sidecar) {
    throw new Error(
      `${theirs} has its own container ${sidecar.name}. Put it in spec.components.${field}.sidecars, or take it off the Deployment`,
    );
  }
}

/** Ours starts at the version that wrote the data. One that the spec asks for is an upgrade afterwards. */
function versionOf(apiServer: Deployment, asked: string | undefined): string {
  const { image = '' } = containerOf(apiServer, 'kube-apiserver');
  const [, version] = /^v(\d+\.\d+\.\d+)$/.exec(tagOf(image) ?? '') ?? [];
  if (!version) throw new Error(`the tag of image ${image} does not say which Kubernetes wrote the data`);
  if (!new RegExp(VERSION_PATTERN).test(version)) {
    throw new Error(
      `it runs Kubernetes ${version}, which planeyard does not. For one before ${OLDEST_MINOR}, raise the images of its two Deployments a minor at a time`,
    );
  }
  const problem = skewProblem(version, wantedVersion(asked, version));
  if (problem) throw new Error(`spec.version: ${problem}`);
  return version;
}

export function databaseOf(apiServer: Deployment): URL {
  const [, endpoint = ''] =
    flagsOf(containerOf(apiServer, 'kine')).find(([name]) => name === 'endpoint') ?? [];
  const url = URL.parse(endpoint);
  if (!url || !/^postgres(ql)?:$/.test(url.protocol))
    throw new Error(`the --endpoint of kine in ${describeRef(refOf(apiServer))} is not a PostgreSQL URL`);
  // pg would read files of the operator's for `sslcert` and its like.
  const mode = url.searchParams.get('sslmode');
  url.search = mode ? new URLSearchParams({ sslmode: mode, uselibpqcompat: 'true' }).toString() : '';
  return url;
}

function keysIn(secret: Manifest): Pick<Survey, 'roots'> & Pick<Traits, 'names'> {
  const texts = textOfSecret(secret);
  const { 'ca.crt': cert = '', 'ca.key': key = '', 'sa.key': signing = '' } = texts;
  try {
    checkAuthority({ cert, key });
    createPrivateKey(signing);
    const names = namesOf(new X509Certificate(texts['apiserver.crt'] ?? ''));
    return { roots: { 'ca.crt': cert, 'ca.key': key, 'sa.key': signing }, names };
  } catch (cause) {
    throw new Error(
      `${describeRef(refOf(secret))} lacks a usable CA, sa.key or apiserver.crt: ${messageOf(cause)}`,
      {
        cause,
      },
    );
  }
}

function exposureOf(
  { hostname, port }: URL,
  service: Service,
  ingress: { spec?: { ingressClassName?: string } } | undefined,
  route: object | undefined,
): Traits['exposure'] {
  const { type: serviceType = 'ClusterIP' } = service.spec;
  const way = { serviceType, hostname, port: Number(port || 443) };
  if (route) return { type: 'Route', ...way };
  if (ingress) return { type: 'Ingress', ...way, ingressClassName: ingress.spec?.ingressClassName };
  return { type: serviceType as 'NodePort' | 'LoadBalancer' | 'ClusterIP', serviceType };
}
