import type { IContainer } from 'kubernetes-models/v1';
import { inSeconds } from '../engine/conditions.ts';
import { ApiError } from '../kube/api-error.ts';
import { holds } from '../kube/conditions.ts';
import { keyOf, type KubeObject, type ObjectMeta } from '../kube/objects.ts';
import { collectionPath } from '../kube/paths.ts';
import { amountOf } from '../kube/quantity.ts';
import type { Cluster } from './cluster.ts';
import type { Pod } from './kinds.ts';
import { METRICS_API } from './names.ts';
import { behaviourOf } from './pod-status.ts';

// The Resource Metrics API, which `kubectl top` and autoscalers read.

const API_VERSION = `${METRICS_API.group}/${METRICS_API.version}`;
export const METRICS_PATH = `/apis/${API_VERSION}`;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
const KINDS = { nodes: 'NodeMetrics', pods: 'PodMetrics' };

type Resource = 'cpu' | 'memory';
type Usage = Record<Resource, number>;

/** With no annotation, a container uses so little of its request that no autoscaler grows. */
const SHARE_OF_REQUEST = 0.1;
const LEAST: Usage = { cpu: 0.001, memory: 2 ** 20 };

function usageOf(pod: Pod): { name: string; usage: Usage }[] {
  const { containers, initContainers = [] } = pod.spec;
  const { containerStatuses = [], initContainerStatuses = [] } = pod.status;
  const behaviour = behaviourOf(pod);
  const runs = ({ name }: IContainer): boolean =>
    [...containerStatuses, ...initContainerStatuses].some((it) => it.name === name && it.state?.running);
  return [...initContainers, ...containers].filter(runs).map((container) => {
    const { name, resources: { requests = {}, limits = {} } = {} } = container;
    const asked = behaviour.of(name, containers.includes(container));
    const used = (resource: Resource): number => {
      const usual = Math.max(amountOf(requests[resource] ?? 0) * SHARE_OF_REQUEST, LEAST[resource]);
      return Math.min(asked[resource] ?? usual, amountOf(limits[resource] ?? Infinity));
    };
    return { name, usage: { cpu: used('cpu'), memory: used('memory') } };
  });
}

function asQuantities({ cpu, memory }: Usage): Record<Resource, string> {
  return { cpu: `${Math.round(cpu * 1000)}m`, memory: `${Math.round(memory / 1024)}Ki` };
}

/** Undefined for what is not simulated, or does not run. */
function figuresOf(cluster: Cluster, plural: keyof typeof KINDS, metadata: ObjectMeta): object | undefined {
  const pod = plural === 'pods' ? cluster.pods.get(keyOf(metadata)) : undefined;
  const node = plural === 'nodes' ? metadata.name : pod?.spec.nodeName;
  if (!node || !holds(cluster.nodes.get(node), 'Ready')) return undefined;
  if (pod) {
    const containers = usageOf(pod).map(({ name, usage }) => ({ name, usage: asQuantities(usage) }));
    return containers.length > 0 ? { containers } : undefined;
  }
  const all = cluster.podsOn(node).flatMap(usageOf);
  const sum = (resource: Resource): number => all.reduce((total, { usage }) => total + usage[resource], 0);
  return { usage: asQuantities({ cpu: sum('cpu'), memory: sum('memory') }) };
}

/** Throws an `ApiError` for what does not exist. */
export async function answerMetrics(cluster: Cluster, { pathname, searchParams }: URL): Promise<object> {
  const path = pathname.slice(METRICS_PATH.length).replace(/\/$/, '');
  if (path === '') {
    const resources = Object.entries(KINDS).map(([name, kind]) => ({
      name,
      singularName: '',
      kind,
      namespaced: name === 'pods',
      verbs: ['get', 'list'],
    }));
    return { apiVersion: 'v1', kind: 'APIResourceList', groupVersion: API_VERSION, resources };
  }
  const [, namespace, found, name] =
    /^(?:\/namespaces\/([\w-]+))?\/(pods|nodes)(?:\/([\w.-]+))?$/.exec(path) ?? [];
  const notFound = (message: string): ApiError => new ApiError({ code: 404, reason: 'NotFound', message });
  if (!found) throw notFound('the server could not find the requested resource');
  if (['true', '1'].includes(searchParams.get('watch') ?? ''))
    throw new ApiError({ code: 405, reason: 'MethodNotAllowed', message: 'metrics cannot be watched' });
  const plural = found as keyof typeof KINDS;
  const kind = KINDS[plural];
  // The API server applies the selectors, so that none is parsed here and no label is kept.
  const { items } = await cluster.client.request<{ items: KubeObject[] | null }>({
    path: collectionPath({ apiVersion: 'v1', plural, namespace }),
    accept: METADATA_ONLY,
    query: {
      resourceVersion: '0',
      labelSelector: searchParams.get('labelSelector') ?? undefined,
      fieldSelector: name ? `metadata.name=${name}` : (searchParams.get('fieldSelector') ?? undefined),
    },
  });
  const timestamp = inSeconds(new Date());
  const metrics = (items ?? []).flatMap(({ metadata: whole }) => {
    const figures = figuresOf(cluster, plural, whole);
    const metadata = {
      namespace: whole.namespace,
      name: whole.name,
      labels: whole.labels,
      creationTimestamp: timestamp,
    };
    // An autoscaler passes over a pod that has not been ready for a whole window.
    return figures ? [{ apiVersion: API_VERSION, kind, metadata, timestamp, window: '1s', ...figures }] : [];
  });
  if (!name) return { apiVersion: API_VERSION, kind: `${kind}List`, metadata: {}, items: metrics };
  if (!metrics[0])
    throw notFound(`${kind.toLowerCase()}.${METRICS_API.group} "${keyOf({ namespace, name })}" not found`);
  return metrics[0];
}
