import type {
  IContainer,
  IPodSecurityContext,
  IProbe,
  ITopologySpreadConstraint,
  IVolume,
} from 'kubernetes-models/v1';
import { withRegistry } from '../../artifacts/image-reference.ts';
import { digestOf } from '../../base/digest.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { argumentsOf, type Component, filesOf, POD_FILES_FOLDER, startsAmongFiles } from '../component.ts';
import { memberHost, serviceHost, type Site } from './site.ts';

/** A digest of the pod's template and files. A change of it is what rolls a component. */
export const REVISION_ANNOTATION = 'planeyard.dev/revision';
export const COMPONENT_ANNOTATION = 'planeyard.dev/component';

const OWN = 'planeyard';
const COMPANION = 'planeyard-companion';
const NONROOT = 65532;

export interface PodTemplate {
  metadata: { labels: Record<string, string>; annotations: Record<string, string> };
  spec: Record<string, unknown>;
}

export function imageOf({ pod, program }: Component, site: Site): string {
  return withRegistry(pod?.image ?? program.image, site.registry);
}

export function dataVolumeName({ program, storage }: Component): string {
  return (
    (storage?.volume && 'claim' in storage.volume && storage.volume.metadata?.name) || `${program.name}-data`
  );
}

export function podTemplateOf(component: Component, site: Site, asRoot: boolean): PodTemplate {
  const { pod = {}, selector, inCluster } = component;
  const [sidecar] = component.sidecars ?? [];
  const companion = sidecar && {
    ...component,
    files: undefined,
    env: undefined,
    ...sidecar,
    probe: component.probe,
  };
  const sidecars = (pod.sidecars ?? []).map(({ image, ...sidecar }) => ({
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    ...sidecar,
    image: typeof image === 'string' ? withRegistry(image, site.registry) : image,
  }));
  const spec = {
    containers: [
      containerOf(component, site),
      ...(companion ? [companionOf(companion, site)] : []),
      ...sidecars,
    ],
    volumes: [
      ...volumesOf(component),
      ...(companion ? volumesOf(companion, COMPANION) : []),
      ...(pod.volumes ?? []),
    ],
    securityContext: securityContextOf(site, asRoot),
    terminationGracePeriodSeconds: component.stopGraceSeconds,
    serviceAccountName: inCluster?.account,
    automountServiceAccountToken: inCluster !== undefined,
    // A Service named `etcd` would otherwise set ETCD_* variables, which etcd reads as flags.
    enableServiceLinks: false,
    imagePullSecrets: pod.imagePullSecrets,
    nodeSelector: pod.nodeSelector,
    affinity: pod.affinity,
    tolerations: pod.tolerations,
    topologySpreadConstraints: pod.topologySpreadConstraints ?? spreadOf(selector),
    priorityClassName: pod.priorityClassName,
    hostAliases: pod.hostAliases,
    hostNetwork: pod.hostNetwork,
    dnsPolicy: pod.hostNetwork ? 'ClusterFirstWithHostNet' : undefined,
  };
  const labels = { ...pod.labels, ...selector, [OWNER_LABEL]: site.id };
  const revision = digestOf([
    spec,
    labels,
    pod.annotations,
    [component, companion ?? []]
      .flat()
      .flatMap(filesOf)
      .filter(({ reread }) => !reread),
  ]);
  const annotations = {
    ...pod.annotations,
    [REVISION_ANNOTATION]: revision,
    [COMPONENT_ANNOTATION]: component.name,
  };
  return { metadata: { labels, annotations }, spec };
}

/** The main container's probe speaks for both. */
function companionOf(companion: Component, site: Site): IContainer {
  const { readinessProbe, livenessProbe, ports, ...container } = containerOf(
    { ...companion, pod: undefined, requests: undefined, subcommand: undefined },
    site,
    COMPANION,
  );
  return container;
}

function containerOf(component: Component, site: Site, volumes = OWN): IContainer {
  const { program, probe, ports, storage, pod = {} } = component;
  const dataFolder = storage ? `/var/lib/${program.name}` : '/tmp/data';
  const portOf = (name: string): number => {
    if (ports[name] === undefined) throw new Error(`${component.name} declares no port named ${name}.`);
    return ports[name];
  };
  const args = argumentsOf(component, {
    filesFolder: POD_FILES_FOLDER,
    dataFolder,
    // Go takes this for IPv6 as well. A port-forward arrives on loopback, so the pod's own address would not do.
    bindHost: '0.0.0.0',
    memberName: '$(POD_NAME)',
    port: portOf,
    memberUrl(port, index) {
      const service = storage?.service ?? component.name;
      const host =
        index === undefined
          ? `$(POD_NAME).${serviceHost(site, service)}`
          : memberHost(site, service, component.name, index);
      return `https://${host}:${portOf(port)}`;
    },
  });
  const check = (path: string): IProbe => ({
    httpGet: { path, port: probe.port, scheme: probe.scheme === 'https' ? 'HTTPS' : 'HTTP' },
    timeoutSeconds: 5,
  });
  return {
    name: program.name,
    image: imageOf(component, site),
    imagePullPolicy: (pod.imagePullPolicy as IContainer['imagePullPolicy']) ?? 'IfNotPresent',
    command: [program.pathInImage, ...args],
    workingDir: startsAmongFiles(component) ? POD_FILES_FOLDER : undefined,
    env: [
      { name: 'POD_NAME', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } } },
      { name: 'POD_IP', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'status.podIP' } } },
      ...Object.entries(component.env ?? {}).flatMap(([name, value]) =>
        typeof value === 'string' ? { name, value } : [],
      ),
    ],
    ports: Object.entries(ports).map(([name, containerPort]) => ({ name, containerPort, protocol: 'TCP' })),
    resources: pod.resources ?? { requests: component.requests ?? { cpu: '10m', memory: '64Mi' } },
    // No delay and the shortest period: every second here is a second until Ready.
    readinessProbe: { ...check(probe.path), periodSeconds: 1, failureThreshold: probe.patienceSeconds ?? 3 },
    livenessProbe: probe.livenessPath
      ? { ...check(probe.livenessPath), initialDelaySeconds: 60, periodSeconds: 10, failureThreshold: 12 }
      : undefined,
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [
      { name: `${volumes}-files`, mountPath: POD_FILES_FOLDER, readOnly: true },
      { name: `${volumes}-tmp`, mountPath: '/tmp' },
      ...(storage ? [{ name: dataVolumeName(component), mountPath: dataFolder }] : []),
      ...((pod.volumeMounts ?? []) as unknown as NonNullable<IContainer['volumeMounts']>),
    ],
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'], add: component.holdsBindCapability ? ['NET_BIND_SERVICE'] : undefined },
    },
  };
}

function volumesOf(component: Component, volumes = OWN): IVolume[] {
  const files = filesOf(component);
  const sources = [...new Set(files.map(({ secret }) => secret))].map((name) => ({
    secret: {
      name,
      items: files
        .filter(({ secret }) => secret === name)
        .map(({ key }) => ({ key, path: `${name}/${key}` })),
    },
  }));
  const volume = component.storage?.volume;
  return [
    { name: `${volumes}-files`, projected: { defaultMode: 0o440, sources } },
    { name: `${volumes}-tmp`, emptyDir: {} },
    ...(volume && !('claim' in volume) ? [{ name: dataVolumeName(component), ...volume } as IVolume] : []),
  ];
}

function securityContextOf(site: Site, asRoot: boolean): IPodSecurityContext {
  const seccompProfile = { type: 'RuntimeDefault' } as const;
  if (asRoot) return { runAsUser: 0, runAsGroup: 0, seccompProfile };
  if (site.assignsUserIds) return { runAsNonRoot: true, seccompProfile };
  const ids = { runAsUser: NONROOT, runAsGroup: NONROOT, fsGroup: NONROOT };
  return { runAsNonRoot: true, ...ids, fsGroupChangePolicy: 'OnRootMismatch', seccompProfile };
}

/** A preference, so that one node is still enough. It is there for one replica too, so that scaling rolls nothing. */
function spreadOf(selector: Record<string, string>): ITopologySpreadConstraint[] {
  // The scheduler gives no score to a node that lacks the key of any constraint, and many clusters have no zones.
  return [
    {
      topologyKey: 'kubernetes.io/hostname',
      maxSkew: 1,
      whenUnsatisfiable: 'ScheduleAnyway',
      labelSelector: { matchLabels: selector },
    },
  ];
}
