import type { IPodSecurityContext, ITopologySpreadConstraint } from 'kubernetes-models/v1';
import { withRegistry } from '../../artifacts/image-reference.ts';
import { digestOf } from '../../base/digest.ts';
import { Stalled } from '../../engine/errors.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { type Component, type FileReference, filesOf, POD_FILES_FOLDER, type Sidecar } from '../component.ts';
import { containersOf, type ContainerWithVolumes, dataMountPath, dataVolumeName } from './containers.ts';
import type { Site } from './site.ts';

/** A digest of the pod's template and files. A change of it is what rolls a component. */
export const REVISION_ANNOTATION = 'planeyard.dev/revision';
export const COMPONENT_ANNOTATION = 'planeyard.dev/component';
const RESTARTED_ANNOTATION = 'kubectl.kubernetes.io/restartedAt';

const NONROOT = 65532;

export interface PodTemplate {
  metadata: { labels: Record<string, string>; annotations: Record<string, string> };
  spec: Record<string, unknown>;
}

export function podTemplateOf(component: Component, site: Site, asRoot: boolean): PodTemplate {
  const { pod = {}, selector, inCluster, restartedAt } = component;
  const ours = containersOf(component, site);
  requireFreeNames(component, ours);
  const sidecars = (pod.sidecars ?? []).map(({ image, ...sidecar }) => ({
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    ...sidecar,
    image: typeof image === 'string' ? withRegistry(image, site.registry) : image,
  }));
  const spec = {
    containers: [...ours.map(({ container }) => container), ...sidecars],
    volumes: [...ours.flatMap(({ volumes }) => volumes), ...(pod.volumes ?? [])],
    securityContext: { ...securityContextOf(site, asRoot), ...lowPortsOf(component) },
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
  const asked = restartedAt ? { ...pod.annotations, [RESTARTED_ANNOTATION]: restartedAt } : pod.annotations;
  const contents = [component, ...(component.sidecars ?? [])].flatMap(readAtStart);
  const revision = digestOf([spec, labels, asked, contents]);
  const annotations = {
    ...asked,
    [REVISION_ANNOTATION]: revision,
    [COMPONENT_ANNOTATION]: component.name,
  };
  return { metadata: { labels, annotations }, spec };
}

function readAtStart(own: Sidecar): FileReference[] {
  const variables = Object.values(own.env ?? {}).filter((value) => typeof value !== 'string');
  return [...filesOf(own).filter(({ reread }) => !reread), ...variables];
}

/** The API's own refusal names no field of the user's, and a claim would silently win over a volume of its name. */
function requireFreeNames(component: Component, ours: ContainerWithVolumes[]): void {
  const { pod = {}, program, storage } = component;
  const refuse = (
    field: string,
    key: string,
    asked: Record<string, unknown>[] = [],
    taken: string[],
  ): void => {
    const clash = taken.find((name) => asked.some((entry) => entry[key] === name));
    if (clash)
      throw new Stalled(
        'NameTaken',
        `${field} has the ${key} "${clash}", which planeyard uses. Choose another.`,
      );
  };
  const volumes = ours.flatMap((it) => it.volumes.map(({ name }) => name));
  const paths = [POD_FILES_FOLDER];
  if (storage) {
    volumes.push(dataVolumeName(component));
    paths.push(dataMountPath(program.name));
  }
  refuse(
    'sidecars',
    'name',
    pod.sidecars,
    ours.map(({ container }) => container.name),
  );
  refuse('extraVolumes', 'name', pod.volumes, volumes);
  refuse('extraVolumeMounts', 'mountPath', pod.volumeMounts, paths);
}

function securityContextOf(site: Site, asRoot: boolean): IPodSecurityContext {
  const seccompProfile = { type: 'RuntimeDefault' } as const;
  if (asRoot) return { runAsUser: 0, runAsGroup: 0, seccompProfile };
  if (site.assignsUserIds) return { runAsNonRoot: true, seccompProfile };
  const ids = { runAsUser: NONROOT, runAsGroup: NONROOT, fsGroup: NONROOT };
  return { runAsNonRoot: true, ...ids, fsGroupChangePolicy: 'OnRootMismatch', seccompProfile };
}

/** A capability would not do, since a program that is not root loses it at its start. `restricted` allows this. */
function lowPortsOf({ ports, pod }: Component): IPodSecurityContext {
  const lowest = Math.min(...Object.values(ports));
  return lowest < 1024 && !pod?.hostNetwork
    ? { sysctls: [{ name: 'net.ipv4.ip_unprivileged_port_start', value: String(lowest) }] }
    : {};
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
