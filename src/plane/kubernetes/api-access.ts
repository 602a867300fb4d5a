import { httpsUrl } from '../../base/address.ts';
import { digestOf } from '../../base/digest.ts';
import { messageOf } from '../../base/errors.ts';
import { inSeconds } from '../../engine/conditions.ts';
import { Stalled } from '../../engine/errors.ts';
import type { Part, PartScope } from '../../engine/graph.ts';
import { PLANE } from '../../engine/targets/targets.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { ACCEPT_DATA_ANNOTATION } from '../../runtime/contract.ts';
import { DATA_OLDER_THAN, RESTORED_PREFIX, STORE_IDENTITY } from '../facts.ts';
import type { Plane, PlaneApi } from '../feature.ts';
import { requireBootstrapObjects } from '../prepared/bootstrap.ts';
import { aggregatesRoles } from './controllers.ts';

const ANSWER_TIMEOUT_MS = 10_000;
/** Nothing watches the plane for its user's annotation. */
const LOOK_AGAIN_MS = 3000;
const FIRST_START_MS = 60_000;
const FOUND_EMPTY = 'empty-store';

export function addApiAccess(
  graph: PlaneGraph,
  parts: Pick<Plane, 'spec' | 'endpoint' | 'certificates' | 'apiServer' | 'store' | 'prepared'>,
): Part<PlaneApi> {
  const { spec, endpoint, certificates, apiServer, store, prepared } = parts;
  return graph.add({
    name: 'api',
    summary: 'an answer to an authenticated request',
    needs: [endpoint, certificates, apiServer, prepared ?? []].flat(),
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
      const system = await ask<KubeObject>('/api/v1/namespaces/kube-system').catch((error: Error) => {
        const hadData = (STORE_IDENTITY.get(context) ?? DATA_OLDER_THAN.get(context)) !== undefined;
        if (!hadData || store.ephemeral || !isApiError(error.cause, 404)) throw error;
        throw new Stalled(
          'DataMissing',
          'its store was emptied while the API server ran. Put the earlier store back or restore a backup. To go on empty, restart the plane, and follow the message that comes then.',
        );
      });
      const { live } = use(apiServer);
      const isNew = (STORE_IDENTITY.get(context) ?? RESTORED_PREFIX.get(context)) === undefined;
      if (live && isNew && isYoung(system)) env.seenStarts.set(FOUND_EMPTY, live.startedAt);
      const isFirstStart =
        live !== undefined && env.seenStarts.get(FOUND_EMPTY) === live.startedAt && isYoung(system);
      const [{ gitVersion, gitCommit, buildDate }] = await Promise.all([
        ask<Record<string, string>>('/version'),
        requireSameData(context, system, store.ephemeral),
      ]);
      const build = digestOf([gitVersion, gitCommit, buildDate]);
      if (prepared && live) {
        const server = { client: plane.client, live, build, aggregates: aggregatesRoles(spec) };
        await requireBootstrapObjects(context, use(prepared), { ...server, isFirstStart });
      }
      return { plane, version: gitVersion?.replace(/^v/, '') ?? '', build, isFirstStart };
    },
  });
}

function isYoung({ metadata }: KubeObject): boolean {
  return Date.now() - Date.parse(metadata.creationTimestamp ?? '') < FIRST_START_MS;
}

/** An API server that finds its store empty makes this namespace anew, whatever emptied or replaced the store. */
async function requireSameData(
  scope: PartScope,
  { metadata: { uid = '', annotations, creationTimestamp = '' } }: KubeObject,
  ephemeral = false,
): Promise<void> {
  const [known, olderThan] = [STORE_IDENTITY.get(scope), DATA_OLDER_THAN.get(scope)];
  // Creation times are in whole seconds.
  const isNewer = olderThan !== undefined && creationTimestamp >= inSeconds(olderThan);
  if ((known === undefined ? isNewer : known !== uid) && annotations?.[ACCEPT_DATA_ANNOTATION] !== 'true') {
    // It serves on. The earlier identity stays, so that no backup of the empty store pushes the good ones out.
    if (ephemeral) return;
    scope.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
    throw new Stalled(
      'DataMissing',
      `it serves other data than before: its store was emptied or replaced. Put the earlier store back, or to go on with this data, annotate the plane's namespace kube-system with ${ACCEPT_DATA_ANNOTATION}=true.`,
    );
  }
  await Promise.all([STORE_IDENTITY.set(scope, uid), DATA_OLDER_THAN.clear(scope)]);
}
