import { posix } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { namespacedBackupProblems } from '../backups.ts';
import { allowsUrl, type Policy } from '../policy.ts';
import { componentProblems, referencesIn } from '../schema/component-checks.ts';
import { whyNotBackedUp } from './backups.ts';
import { honoured } from './honoured.ts';
import { componentsOfKarmada, type Karmada } from './karmada-schema.ts';

// A Karmada is namespaced, so whoever may create one must gain nothing beyond that namespace.

interface Sidecar {
  securityContext?: {
    privileged?: boolean;
    procMount?: string;
    capabilities?: { add?: string[] };
    seccompProfile?: { type?: string };
    appArmorProfile?: { type?: string };
    seLinuxOptions?: { type?: string; user?: string; role?: string };
    windowsOptions?: { hostProcess?: boolean };
  };
  ports?: { hostPort?: number }[];
  livenessProbe?: Action;
  readinessProbe?: Action;
  startupProbe?: Action;
  lifecycle?: { postStart?: Action; preStop?: Action };
}

/** The kubelet makes these requests from the node. */
interface Action {
  httpGet?: { host?: string };
  tcpSocket?: { host?: string };
}

/** The older way to choose a container's AppArmor or seccomp profile. */
const PROFILE_ANNOTATION =
  /^(container\.apparmor\.security\.beta|(container\.)?seccomp\.security\.alpha)\.kubernetes\.io\//;
const CONFINED_PROFILE = /^((runtime|docker)\/default$|localhost\/|$)/;

/** Volumes that lead to nothing but the pod's own namespace. */
const OWN_VOLUMES = [
  'name',
  'configMap',
  'secret',
  'emptyDir',
  'projected',
  'downwardAPI',
  'persistentVolumeClaim',
  'ephemeral',
  'csi',
  'image',
];

export function checkUrl(policy: Policy, url: URL): void {
  if (!allowsUrl(policy, url))
    throw new Error(`the operator may not contact ${url.origin}; add it to its --allow-urls`);
}

function allowsPath({ hostPaths }: Policy, path: unknown): boolean {
  const asFolder = (text: string): string => posix.normalize(`${text}/`);
  return hostPaths.some(
    (folder) => folder === '*' || (typeof path === 'string' && asFolder(path).startsWith(asFolder(folder))),
  );
}

function reachesNode({ securityContext: context, ports }: Sidecar): boolean {
  const capabilities = [context?.capabilities?.add ?? []]
    .flat()
    .filter((name) => name !== 'NET_BIND_SERVICE');
  const hostPorts = [ports ?? []].flat().filter((port) => port?.hostPort);
  const { type, user, role } = context?.seLinuxOptions ?? {};
  const unconfined =
    [context?.seccompProfile?.type, context?.appArmorProfile?.type].includes('Unconfined') ||
    Boolean(type || user || role);
  return (
    Boolean(context?.privileged || context?.windowsOptions?.hostProcess) ||
    context?.procMount === 'Unmasked' ||
    unconfined ||
    capabilities.length > 0 ||
    hostPorts.length > 0
  );
}

function probesAnotherHost({ livenessProbe, readinessProbe, startupProbe, lifecycle }: Sidecar): boolean {
  return [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].some(
    (action) => action?.httpGet?.host || action?.tcpSocket?.host,
  );
}

function failure(check: () => unknown): string | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** What CEL cannot check, as it depends on the operator's settings or on the resource's namespace. */
export function problemsOf(karmada: Karmada, policy: Policy): string[] {
  const [{ metadata }, { spec }] = [karmada, honoured(karmada)];
  const { etcd, karmadaAPIServer: api, ...others } = spec.components ?? {};
  const { hostPath } = etcd?.local?.volumeData ?? {};
  const problems: Record<string, string | false | undefined> = {};
  const notAllowedPath = "is not under a folder that the operator's --allow-host-paths names";
  const needsNode = (what: string): string | false =>
    !policy.hostPaths.includes('*') && `${what}, which takes the operator's --allow-host-paths '*'`;

  const components = componentsOfKarmada(spec);
  const references = referencesIn(components).map(
    ([path, ref]) => [path.replace(/^spec\./, ''), ref] as const,
  );
  const secrets = {
    ...Object.fromEntries(references),
    'hostCluster.secretRef': spec.hostCluster?.secretRef,
    'customCertificate.apiServerCACert': spec.customCertificate?.apiServerCACert,
    'components.etcd.external.secretRef': etcd?.external?.secretRef,
  };
  for (const [path, { namespace } = {}] of Object.entries(secrets)) {
    problems[`${path}.namespace`] =
      !!namespace &&
      namespace !== metadata.namespace &&
      !policy.secretNamespaces.some((allowed) => allowed === '*' || allowed === namespace) &&
      "is another namespace; move the Secret beside the resource, or add it to the operator's --allow-secret-namespaces";
  }

  // The operator, which every tenant shares, works out addresses and certificate names for each member.
  problems['components.etcd.local.replicas'] =
    (etcd?.local?.replicas ?? 1) > 9 && 'is more than 9; use 3 or 5';
  problems['components.etcd.local.volumeData.hostPath.path'] =
    hostPath && !allowsPath(policy, hostPath.path) && notAllowedPath;
  api?.extraVolumes?.forEach((volume, index) => {
    const path = (volume.hostPath as { path?: unknown } | undefined)?.path;
    const foreign = Object.keys(volume).find(
      (source) => !OWN_VOLUMES.includes(source) && !allowsPath(policy, source === 'hostPath' && path),
    );
    problems[`components.karmadaAPIServer.extraVolumes[${index}].${foreign}`] =
      foreign &&
      (foreign === 'hostPath'
        ? notAllowedPath
        : "reaches outside the namespace, which takes the operator's --allow-host-paths '*'");
  });
  api?.sidecarContainers?.forEach((sidecar, index) => {
    problems[`components.karmadaAPIServer.sidecarContainers[${index}]`] =
      (reachesNode(sidecar) &&
        needsNode('is privileged or unconfined, adds capabilities or takes a host port')) ||
      (probesAnotherHost(sidecar) && needsNode('names a host in a probe or a lifecycle hook'));
  });
  const pods = { ...others, karmadaAPIServer: api, 'etcd.local': etcd?.local };
  for (const [name, settings] of Object.entries(pods)) {
    for (const [key, profile] of Object.entries(settings?.annotations ?? {})) {
      problems[`components.${name}.annotations[${JSON.stringify(key)}]`] =
        PROFILE_ANNOTATION.test(key) &&
        !CONFINED_PROFILE.test(profile) &&
        needsNode('leaves a container unconfined');
    }
  }

  const { apiEndpoint } = spec.hostCluster ?? {};
  const proxy = URL.parse(spec.crdTarball?.httpSource?.proxy?.proxyURL ?? '');
  problems['hostCluster.apiEndpoint'] = apiEndpoint && failure(() => checkUrl(policy, new URL(apiEndpoint)));
  // One of another kind is never contacted.
  problems['crdTarball.httpSource.proxy.proxyURL'] =
    !!proxy && /^https?:$/.test(proxy.protocol) && failure(() => checkUrl(policy, proxy));

  const cause = whyNotBackedUp(spec);
  const { backup, restore, requests } = spec;
  const asked = {
    backup,
    restore,
    'requests.backup': requests?.backup,
    'requests.restore': requests?.restore,
  };
  for (const [field, value] of Object.entries(asked))
    problems[field] = !!value && cause && `does not apply, since this instance ${cause}; remove it`;

  return [
    ...Object.entries(problems).flatMap(([path, problem]) => (problem ? [`spec.${path}: ${problem}`] : [])),
    ...componentProblems(components),
    ...namespacedBackupProblems(metadata.namespace, spec, policy),
  ];
}
