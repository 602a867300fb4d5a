import { httpsUrl } from '../../base/address.ts';
import { messageOf } from '../../base/errors.ts';
import { Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import { PLANE } from '../../engine/targets/targets.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { ApiServerParts, PlaneApi } from './parts.ts';

const ANSWER_TIMEOUT_MS = 10_000;

export function addApiAccess(
  graph: PlaneGraph,
  { endpoint, certificates, apiServer }: ApiServerParts,
): Part<PlaneApi> {
  return graph.add({
    name: 'api',
    summary: 'an answer to an authenticated request',
    needs: [endpoint, certificates, apiServer],
    async converge({ use, env, signal }) {
      const { address, dial } = await env.runtime.route(use(endpoint));
      const files = use(certificates);
      const plane = env.targets.connect(PLANE, {
        server: httpsUrl(address),
        dial,
        tlsServerName: 'kubernetes',
        ca: files.text('ca.crt'),
        cert: files.text('operator.crt'),
        key: files.text('operator.key'),
      });
      try {
        const limits = { timeoutMs: ANSWER_TIMEOUT_MS, signal };
        // Anyone may read /readyz. This takes an identity, a right and the store.
        await plane.client.request({ path: '/api/v1/namespaces', query: { limit: '1' }, ...limits });
        const { gitVersion } = await plane.client.request<{ gitVersion: string }>({
          path: '/version',
          ...limits,
        });
        return { plane, version: gitVersion.replace(/^v/, '') };
      } catch (error) {
        throw new Error(`the API does not answer: ${messageOf(error)}`, { cause: error });
      }
    },
  });
}

/** The controller manager passes its probe before its controllers start, and until they have, no pod is admitted. */
export function addDefaultAccountWait(graph: PlaneGraph, api: Part<PlaneApi>, controllerManager: Part): Part {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', namespace: 'default', name: 'default' };
  return graph.add({
    name: 'controllers',
    summary: 'the default ServiceAccount, which shows that the controllers work',
    needs: [api],
    overlaps: [controllerManager],
    async converge({ use }) {
      const { plane } = use(api);
      if (!(await plane.client.get(account)) && !(await plane.watch(account))) {
        throw new Waiting('Starting', 'waits for the controllers to make ServiceAccount default/default');
      }
      plane.unwatch(account);
    },
  });
}
