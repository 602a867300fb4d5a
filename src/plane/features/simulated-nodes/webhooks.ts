import type { KubeClient } from '../../../kube/client.ts';
import type { CallOptions } from '../../../kube/deadline.ts';
import { keyOf, type Kind, type KubeObject, type ObjectRef } from '../../../kube/objects.ts';
import { collectionPath } from '../../../kube/paths.ts';
import { ANSWER_TIMEOUT_MS } from '../../../parts/checks.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { nodeNumber } from '../../../simulator/names.ts';
import type { Plane } from '../../feature.ts';
import { METRICS_SERVICE } from './objects.ts';

// A webhook that is installed as pods looks Ready on a simulated node and never answers. It may block the simulator's own
// writes, so the operator looks for it, and only reads.

type ServiceName = Required<Pick<ObjectRef, 'namespace' | 'name'>>;

interface Caller extends KubeObject {
  webhooks?: { clientConfig: { service?: ServiceName } }[];
  spec?: {
    service?: ServiceName | null;
    conversion?: { webhook?: { clientConfig?: { service?: ServiceName } } };
  };
  /** All that is kept of the above. */
  services?: ServiceName[];
}

const CALLERS: Kind[] = [
  { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'MutatingWebhookConfiguration' },
  { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' },
  { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' },
  { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' },
];

/** A webhook's pods come with it or soon after, and nothing here watches pods. */
const YOUNG_MS = 60_000;
const LOOK_AGAIN_MS = 2000;
const MOST_SERVICES = 50;
const MOST_NAMED = 5;

function trim({ apiVersion, kind, metadata, webhooks = [], spec }: Caller): Caller {
  const { name, uid, resourceVersion, creationTimestamp } = metadata;
  const named = [
    ...webhooks.map((it) => it.clientConfig.service),
    spec?.service,
    spec?.conversion?.webhook?.clientConfig?.service,
  ];
  const services = named.flatMap((it) => (it ? [{ namespace: it.namespace, name: it.name }] : []));
  return { apiVersion, kind, metadata: { name, uid, resourceVersion, creationTimestamp }, services };
}

async function leadsToSimulatedPod(
  client: KubeClient,
  service: ServiceName,
  limits: CallOptions,
): Promise<boolean> {
  const found = await client.get<KubeObject & { spec: { selector?: object } }>(
    { apiVersion: 'v1', kind: 'Service', ...service },
    limits,
  );
  const labelSelector = Object.entries(found?.spec.selector ?? {})
    .map((pair) => pair.join('='))
    .join(',');
  if (!labelSelector) return false;
  const { items } = await client.request<{ items: { spec: { nodeName?: string } }[] }>({
    path: collectionPath({ apiVersion: 'v1', plural: 'pods', namespace: service.namespace }),
    query: { labelSelector, limit: 20 },
    ...limits,
  });
  return items.some(({ spec }) => nodeNumber(spec.nodeName ?? ''));
}

export function addWebhookWarning(graph: PlaneGraph, { api }: Plane): void {
  graph.add({
    name: 'simulated-webhooks',
    summary: 'a warning of webhooks that point at simulated pods',
    needs: [api],
    async converge(context) {
      const { plane } = context.use(api);
      const limits = { signal: context.signal, timeoutMs: ANSWER_TIMEOUT_MS };
      // What cannot be read gets no warning, and does not keep the plane from being Ready.
      const lists = CALLERS.map((kind) => plane.watchAll(kind, trim).catch(() => []));
      const callers = (await Promise.all(lists)).flat().filter(({ services }) => services?.length);
      const services = new Map(callers.flatMap(({ services: own = [] }) => own.map((it) => [keyOf(it), it])));
      const dead = new Set<string>();
      const looks = [...services].slice(0, MOST_SERVICES).map(async ([key, service]) => {
        if (await leadsToSimulatedPod(plane.client, service, limits).catch(() => false)) dead.add(key);
      });
      await Promise.all(looks);

      const names = callers.flatMap(({ kind, metadata, services: own = [] }) => {
        const service = own.map(keyOf).find((key) => dead.has(key));
        const isYoung = Date.now() - Date.parse(metadata.creationTimestamp ?? '') < YOUNG_MS;
        if (!service && isYoung && own.some((it) => keyOf(it) !== keyOf(METRICS_SERVICE)))
          context.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
        return service ? `${kind} ${metadata.name} (Service ${service})` : [];
      });
      if (names.length === 0) return;
      const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
      context.notice({
        type: 'SimulatedWebhook',
        reason: 'NothingRuns',
        message: `These point at simulated pods, which never answer, so requests that need them fail or wait: ${names.sort().slice(0, MOST_NAMED).join(', ')}${more}. Turn them off, or serve them from outside the plane.`,
      });
    },
  });
}
