import type {
  IDeploymentSpec,
  IDeploymentStatus,
  IStatefulSetSpec,
  IStatefulSetStatus,
} from 'kubernetes-models/apps/v1';
import type { IEndpoint, IEndpointPort } from 'kubernetes-models/discovery.k8s.io/v1';
import type {
  IContainerStatus,
  INodeStatus,
  IPersistentVolumeClaimSpec,
  IPersistentVolumeClaimStatus,
  IPodSpec,
  IPodStatus,
  IServiceSpec,
  IServiceStatus,
} from 'kubernetes-models/v1';
import { holds } from '../../kube/conditions.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { type Component, containerNameOf } from '../component.ts';

type Stored<Spec, Status> = KubeObject & { spec: Spec; status?: Status };

export type Pod = Stored<IPodSpec, IPodStatus>;
export type Service = Stored<IServiceSpec, IServiceStatus>;
export type Claim = Stored<IPersistentVolumeClaimSpec, IPersistentVolumeClaimStatus>;
export type Node = Stored<unknown, INodeStatus>;
export type Deployment = Stored<IDeploymentSpec, IDeploymentStatus>;
export type StatefulSet = Stored<IStatefulSetSpec, IStatefulSetStatus>;
export type EndpointSlice = KubeObject & { endpoints?: IEndpoint[] | null; ports?: IEndpointPort[] | null };

export const POD = { apiVersion: 'v1', kind: 'Pod' };
export const SERVICE = { apiVersion: 'v1', kind: 'Service' };
export const CLAIM = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
export const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };
export const STATEFUL_SET = { apiVersion: 'apps/v1', kind: 'StatefulSet' };
export const ENDPOINT_SLICE = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' };

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';
/** No pod has it, so a Service that selects by it leads to none. */
export const CLOSED_LABEL = 'planeyard.dev/closed';
/** On the Secret and the EndpointSlices of a plane's door. */
export const DOOR_LABEL = 'planeyard.dev/door';

/** A kubelet lists containers by name, so a sidecar may come first. */
export function mainStatusOf(
  pod: Pod | undefined,
  component: Component | undefined,
): IContainerStatus | undefined {
  return pod?.status?.containerStatuses?.find(
    ({ name }) => name === (component && containerNameOf(component)),
  );
}

/** In milliseconds since the epoch, and 0 while the component's container does not run. */
export function startOf(pod: Pod | undefined, component: Component | undefined): number {
  return Date.parse(mainStatusOf(pod, component)?.state?.running?.startedAt ?? '') || 0;
}

export function isServing(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && holds(pod, 'Ready');
}
