import type { Duplex } from 'node:stream';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import type { KubeClient } from '../../kube/client.ts';
import { dialPod, type PodPort } from '../../kube/port-forward.ts';
import type { LogSource } from '../contract.ts';
import { ownContainerIn } from './containers.ts';
import {
  DOOR_LABEL,
  ENDPOINT_SLICE,
  type EndpointSlice,
  isServing,
  POD,
  type Pod,
  SERVICE,
  type Service,
  SERVICE_NAME_LABEL,
} from './kinds.ts';
import { COMPONENT_ANNOTATION } from './pod-template.ts';

/** Connects through the host's API server to one of these pods: a ready one if there is any. */
export function dialAny(client: KubeClient, pods: Pod[], port: number, what: string): Promise<Duplex> {
  const pod = pods.find(isServing) ?? pods.find(({ status }) => status?.phase === 'Running');
  if (!pod) return Promise.reject(new Error(`${what} has no running pod`));
  return dialPod(client, { namespace: pod.metadata.namespace ?? '', name: pod.metadata.name, port });
}

/** Connects to a port of a Service, or to its first, from outside its cluster. */
export async function dialService(
  client: KubeClient,
  namespace: string,
  name: string,
  port?: number,
): Promise<Duplex> {
  const service = await client.get<Service>({ ...SERVICE, namespace, name });
  if (!service) throw new Error(`Service ${namespace}/${name} does not exist`);
  const labelSelector = Object.entries(service.spec.selector ?? {})
    .map((pair) => pair.join('='))
    .join(',');
  const pods = await client.list<Pod>(POD, { namespace, labelSelector });
  const door = pods.some(isServing) ? undefined : await doorOf(client, namespace, name);
  if (door) return dialPod(client, door);
  const { targetPort } = service.spec.ports?.find((it) => it.port === (port ?? it.port)) ?? {};
  const named = pods
    .flatMap(({ spec }) => spec.containers.flatMap(({ ports = [] }) => ports))
    .find((it) => it.name !== undefined && it.name === targetPort);
  return dialAny(client, pods, Number(named?.containerPort ?? targetPort), `Service ${namespace}/${name}`);
}

/** The replica of the operator that answers for an idle plane. */
async function doorOf(client: KubeClient, namespace: string, service: string): Promise<PodPort | undefined> {
  const labelSelector = `${SERVICE_NAME_LABEL}=${service},${DOOR_LABEL}`;
  // A user who may not read them gets the error about the plane's own pods.
  const [slice] = await client
    .list<EndpointSlice>(ENDPOINT_SLICE, { namespace, labelSelector })
    .catch(() => []);
  const [pod, port] = [slice?.endpoints?.[0]?.targetRef, slice?.ports?.[0]?.port];
  return pod?.namespace && pod.name && port ? { namespace: pod.namespace, name: pod.name, port } : undefined;
}

export async function podLogs(client: KubeClient, namespace: string, id: string): Promise<LogSource[]> {
  const pods = await client.list<Pod>(POD, { namespace, labelSelector: `${OWNER_LABEL}=${id}` });
  return pods.flatMap(({ metadata, spec }) =>
    spec.containers.map(({ name: container }): LogSource => {
      const suffix = container === ownContainerIn(spec.containers)?.name ? '' : `-${container}`;
      return {
        component: (metadata.annotations?.[COMPONENT_ANNOTATION] ?? metadata.name) + suffix,
        replica: metadata.name + suffix,
        open: async ({ follow, tail, signal }) =>
          client.stream({
            path: `${await client.pathOf(POD, metadata.namespace)}/${metadata.name}/log`,
            query: { container, follow, tailLines: tail },
            signal,
          }),
      };
    }),
  );
}
