import type {
  IContainer,
  INodeSpec,
  INodeStatus,
  IPersistentVolumeClaimSpec,
  IPersistentVolumeClaimStatus,
  IPersistentVolumeSpec,
  IPersistentVolumeStatus,
  IPodSpec,
  IPodStatus,
  IServiceSpec,
  IServiceStatus,
} from 'kubernetes-models/v1';
import type { KubeObject, ObjectMeta } from '../kube/objects.ts';
import { ANNOTATION_PREFIX } from './behaviour.ts';

// The kinds that the simulator watches, and how little it keeps of those that come in numbers.

type Stored<Spec, Status> = KubeObject & { spec: Spec; status: Status };

export type Pod = Stored<IPodSpec, IPodStatus> & { metadata: { deletionGracePeriodSeconds?: number } };
export type Node = Stored<INodeSpec, INodeStatus>;
export type Service = Stored<IServiceSpec, IServiceStatus>;
export type Claim = Stored<IPersistentVolumeClaimSpec, IPersistentVolumeClaimStatus>;
export type Volume = Stored<IPersistentVolumeSpec, IPersistentVolumeStatus>;
/** A Secret or a ConfigMap. */
export type KeyHolder = KubeObject & { data?: Record<string, string>; binaryData?: Record<string, string> };

const HELM_HOOK = 'helm.sh/hook';

function identityOf({ namespace, name, uid, resourceVersion }: ObjectMeta): ObjectMeta {
  return { namespace, name, uid, resourceVersion };
}

/** No value is kept. */
export function trimKeyHolder({ apiVersion, kind, metadata, data, binaryData }: KeyHolder): KeyHolder {
  const keys = (values = {}): Record<string, string> =>
    Object.fromEntries(Object.keys(values).map((key) => [key, '']));
  return { apiVersion, kind, metadata: identityOf(metadata), data: keys(data), binaryData: keys(binaryData) };
}

function trimContainer(container: IContainer, isMounted: boolean): IContainer {
  const { name, image, restartPolicy, resources, envFrom, startupProbe, securityContext } = container;
  const mounts = [...(container.volumeMounts ?? []), ...(container.volumeDevices ?? [])];
  return {
    name,
    image,
    restartPolicy,
    resources,
    envFrom,
    env: container.env?.filter(({ valueFrom }) => valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef),
    startupProbe: startupProbe && {},
    securityContext: securityContext && {
      runAsUser: securityContext.runAsUser,
      runAsNonRoot: securityContext.runAsNonRoot,
    },
    volumeMounts: isMounted ? undefined : mounts.map((mount) => ({ name: mount.name, mountPath: '' })),
  };
}

export function trimPod({ metadata, spec, status }: Pod): Pod {
  const { deletionTimestamp, deletionGracePeriodSeconds, annotations = {}, ownerReferences } = metadata;
  const asked = Object.entries(annotations).filter(
    ([key]) => key.startsWith(ANNOTATION_PREFIX) || key === HELM_HOOK,
  );
  const isMounted = status.podIP !== undefined;
  const trim = (container: IContainer): IContainer => trimContainer(container, isMounted);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      ...identityOf(metadata),
      deletionTimestamp,
      deletionGracePeriodSeconds,
      annotations: asked.length > 0 ? Object.fromEntries(asked) : undefined,
      ownerReferences: ownerReferences?.some(({ kind }) => kind === 'DaemonSet' || kind === 'Job')
        ? ownerReferences
        : undefined,
    },
    spec: {
      nodeName: spec.nodeName,
      restartPolicy: spec.restartPolicy,
      hostNetwork: spec.hostNetwork,
      activeDeadlineSeconds: spec.activeDeadlineSeconds,
      readinessGates: spec.readinessGates,
      securityContext: spec.securityContext,
      volumes: isMounted ? undefined : spec.volumes,
      containers: spec.containers.map(trim),
      initContainers: spec.initContainers?.map(trim),
      ephemeralContainers: spec.ephemeralContainers?.map(trim),
    },
    status,
  };
}

/** Its restart policy does not tell: `kubectl run --restart=Never` often starts a server. */
export function runsToCompletion({ metadata: { ownerReferences = [], annotations = {} } }: Pod): boolean {
  return (
    HELM_HOOK in annotations ||
    ownerReferences.some(({ apiVersion, kind }) => apiVersion === 'batch/v1' && kind === 'Job')
  );
}

export function isFinished({ status }: Pick<Pod, 'status'>): boolean {
  return status.phase === 'Succeeded' || status.phase === 'Failed';
}
