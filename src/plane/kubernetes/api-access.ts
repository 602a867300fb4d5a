import { IDENTITY_FACT } from '../../backup/take.ts';
import { httpsUrl } from '../../base/address.ts';
import { messageOf } from '../../base/errors.ts';
import { Stalled } from '../../engine/errors.ts';
import type { Part, PartScope } from '../../engine/graph.ts';
import { PLANE } from '../../engine/targets/targets.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { ACCEPT_DATA_ANNOTATION } from '../../runtime/contract.ts';
import type { ApiServerParts, PlaneApi } from './parts.ts';

const ANSWER_TIMEOUT_MS = 10_000;

/** `ephemeral` is for a store that was asked to keep nothing, and may come back empty. */
export function addApiAccess(
  graph: PlaneGraph,
  { endpoint, certificates, apiServer }: ApiServerParts,
  ephemeral = false,
): Part<PlaneApi> {
  return graph.add({
    name: 'api',
    summary: 'an answer to an authenticated request',
    needs: [endpoint, certificates, apiServer],
    async converge(context) {
      const { use, env, signal } = context;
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
      const ask = <T>(path: string): Promise<T> =>
        plane.client.request<T>({ path, timeoutMs: ANSWER_TIMEOUT_MS, signal }).catch((error: unknown) => {
          throw new Error(`the API does not answer: ${messageOf(error)}`, { cause: error });
        });
      // Anyone may read /readyz. This takes an identity, a right and the store.
      const system = await ask<KubeObject>('/api/v1/namespaces/kube-system');
      await requireSameData(context, system, ephemeral);
      const { gitVersion } = await ask<{ gitVersion: string }>('/version');
      return { plane, version: gitVersion.replace(/^v/, '') };
    },
  });
}

/** An API server that finds its store empty makes this namespace anew, whatever emptied or replaced the store. */
async function requireSameData(
  scope: PartScope,
  { metadata: { uid = '', annotations } }: KubeObject,
  ephemeral: boolean,
): Promise<void> {
  const known = scope.recall(IDENTITY_FACT);
  if (known !== undefined && known !== uid && annotations?.[ACCEPT_DATA_ANNOTATION] !== 'true') {
    // It serves on. The earlier identity stays, so that no backup of the empty store pushes the good ones out.
    if (ephemeral) return;
    throw new Stalled(
      'DataMissing',
      `it serves other data than before: its store was emptied or replaced. Put the earlier store back, or to go on with this data, annotate the plane's namespace kube-system with ${ACCEPT_DATA_ANNOTATION}=true.`,
    );
  }
  await scope.remember(IDENTITY_FACT, uid);
}

/** No pod is admitted without it, and the controller manager makes it only some time after it passes its probe. */
export function addDefaultAccount(graph: PlaneGraph, api: Part<PlaneApi>): Part {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', namespace: 'default', name: 'default' };
  return graph.add({
    name: 'default-account',
    summary: 'ServiceAccount default/default, inside the plane',
    needs: [api],
    converge: ({ use }) => use(api).plane.provide(account),
  });
}
