import * as z from 'zod';
import { digestOf } from '../../base/digest.ts';
import { Waiting } from '../../engine/errors.ts';
import { asWords, Fact } from '../../engine/facts.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import { keyOf, type KubeObject, type Manifest } from '../../kube/objects.ts';
import { collectionPath } from '../../kube/paths.ts';
import { ANSWER_TIMEOUT_MS, recheckLater } from '../../parts/checks.ts';
import type { PlaneContext } from '../../parts/environment.ts';
import { excluding } from '../../runtime/component.ts';
import type { LiveReplicas } from '../../runtime/contract.ts';
import { aggregateRoles } from './aggregation.ts';
import type { PreparedStore } from './prepared-store.ts';

// Two of an API server's start-up hooks sleep for a second before they write the default roles and priority classes.
// A store that has those objects already is whole without them.

const SLOW_HOOKS = ['rbac/bootstrap-roles', 'scheduling/bootstrap-system-priority-classes'];
export const READY_BEFORE_HOOKS = excluding(
  '/readyz',
  SLOW_HOOKS.map((hook) => `poststarthook/${hook}`),
);

interface Collection {
  apiVersion: string;
  kind: string;
  plural: string;
}

function collections(apiVersion: string, plurals: Record<string, string>): Collection[] {
  return Object.entries(plurals).map(([kind, plural]) => ({ apiVersion, kind, plural }));
}

const OF_HOOKS = [
  ...collections('rbac.authorization.k8s.io/v1', {
    ClusterRole: 'clusterroles',
    ClusterRoleBinding: 'clusterrolebindings',
    Role: 'roles',
    RoleBinding: 'rolebindings',
  }),
  ...collections('scheduling.k8s.io/v1', { PriorityClass: 'priorityclasses' }),
];

/** These come soon by themselves, and only cost the start some work. */
const OTHERS = [
  ...collections('v1', { Namespace: 'namespaces' }),
  ...collections('flowcontrol.apiserver.k8s.io/v1', {
    FlowSchema: 'flowschemas',
    PriorityLevelConfiguration: 'prioritylevelconfigurations',
  }),
  ...collections('apiregistration.k8s.io/v1', { APIService: 'apiservices' }),
];

/** The API server makes it only once its hooks are done. */
const SERVICE = { apiVersion: 'v1', kind: 'Service', namespace: 'default', name: 'kubernetes' };
const MOST_LOOKS_FOR_SERVICE = 16;

const OWN_MANAGERS =
  /^(kube-apiserver|clusterrole-aggregation-controller|api-priority-and-fairness-config-.*)$/;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
const SET = 'bootstrap';
/** An API server whose hooks fail ends long before. */
const SETTLED_AFTER_MS = 5 * 60_000;
const HOOKS_DUE_MS = 5000;
const SOON_MS = 40;

/** The settings and the build whose hooks have run on this store, and a digest of the names of what they wrote. */
const BOOTSTRAPPED = new Fact('apiServer.bootstrapped', asWords(z.array(z.string())));

export function hasOnlyManagers({ metadata }: KubeObject, managers: RegExp): boolean {
  const { managedFields = [] } = metadata as { managedFields?: { manager: string }[] };
  return managedFields.every(({ manager }) => managers.test(manager));
}

function digestOfNames(objects: Manifest[]): string {
  const names = objects
    .filter(({ kind }) => OF_HOOKS.some((collection) => collection.kind === kind))
    .filter(({ kind, metadata: { name, labels } }) =>
      kind === 'PriorityClass' ? name.startsWith('system-') : labels?.['kubernetes.io/bootstrapping'],
    )
    .map(({ kind, metadata }) => `${kind} ${keyOf(metadata)}`);
  return digestOf(names.sort());
}

export async function giveBootstrapObjects(context: PlaneContext, prepared: PreparedStore): Promise<void> {
  const learned = await prepared.give(SET, { needed: OF_HOOKS.map(({ kind }) => kind) });
  if (learned)
    await BOOTSTRAPPED.set(context, [prepared.settings, learned.build, digestOfNames(learned.objects)]);
}

export interface StartedServer {
  client: KubeClient;
  live: LiveReplicas;
  /** As `/version` gives it. */
  build: string;
  /** Whether the plane's controllers aggregate roles. */
  aggregates: boolean;
  isFirstStart: boolean;
}

/** Throws `Waiting` until the objects of the slow hooks are there. It looks once for each start of the API server. */
export async function requireBootstrapObjects(
  context: PlaneContext,
  prepared: PreparedStore,
  server: StartedServer,
): Promise<void> {
  const { env } = context;
  const { live, build } = server;
  const [settings, recordedBuild, names] = BOOTSTRAPPED.get(context) ?? [];
  const hasRunHere = settings === prepared.settings && recordedBuild === build;
  const isChecked =
    env.seenStarts.get(SET) === live.startedAt || Date.now() - live.startedAt > SETTLED_AFTER_MS;
  if (hasRunHere && isChecked) return;

  const given = prepared.take(SET);
  // An image's tag has moved.
  if (given && given.build !== build) await prepared.forget(SET);
  const list = (what: Collection[], accept?: string): Promise<Manifest[]> =>
    listAll(context, server, what, accept);
  const [found, hasService] = await Promise.all([
    hasRunHere && list(OF_HOOKS, METADATA_ONLY),
    !given || provideService(server, given.objects),
  ]);
  if (!found || digestOfNames(found) !== names || !hasService) {
    await awaitHooks(context, server);
    if (server.isFirstStart && server.aggregates) await aggregateRoles(server.client);
    // Once there is a record, the plane may have been Ready, and so in its users' hands.
    const learns = server.isFirstStart && settings === undefined && (await prepared.wants(SET));
    const service = server.isFirstStart && (await awaitService(context, server));
    const objects = await (learns ? list([...OF_HOOKS, ...OTHERS]) : list(OF_HOOKS, METADATA_ONLY));
    if (learns && service && objects.every((object) => hasOnlyManagers(object, OWN_MANAGERS)))
      await prepared.learn(SET, { build, objects: [...objects.filter(isOfEveryPlane), service] });
    await BOOTSTRAPPED.set(context, [prepared.settings, build, digestOfNames(objects)]);
  }
  env.seenStarts.set(SET, live.startedAt);
  for (const check of [SET, SERVICE.kind]) env.failedChecks.delete(check);
}

/** Not the APIService of a CRD. */
function isOfEveryPlane({ metadata }: Manifest): boolean {
  return metadata.labels?.['kube-aggregator.kubernetes.io/automanaged'] !== 'true';
}

/** By path, since discovery would cost a request more for each group. A group that is turned off has nothing. */
async function listAll(
  { signal }: PlaneContext,
  { client }: StartedServer,
  what: Collection[],
  accept?: string,
): Promise<Manifest[]> {
  const lists = what.map(async ({ apiVersion, kind, plural }) => {
    const path = collectionPath({ apiVersion, plural });
    const labelSelector = accept && kind.includes('Role') ? 'kubernetes.io/bootstrapping' : undefined;
    const { items } = await client
      .request<{ items: Manifest[] | null }>({
        path,
        query: { labelSelector },
        accept,
        signal,
        timeoutMs: ANSWER_TIMEOUT_MS,
      })
      .catch((error: unknown) => {
        if (isApiError(error, 404)) return { items: [] };
        throw error;
      });
    return (items ?? []).map((item) => ({ ...item, apiVersion, kind }));
  });
  return (await Promise.all(lists)).flat();
}

/** While the hooks are due, a back-off would add to every first start. */
function lookAgain(context: PlaneContext, { live }: StartedServer, check: string): void {
  recheckLater(context, check);
  if (Date.now() - live.startedAt < HOOKS_DUE_MS) context.wakeAt(new Date(Date.now() + SOON_MS));
}

async function awaitHooks(context: PlaneContext, server: StartedServer): Promise<void> {
  const { signal } = context;
  await server.client.request({ path: '/readyz', signal, timeoutMs: ANSWER_TIMEOUT_MS }).catch(() => {
    lookAgain(context, server, SET);
    throw new Waiting('Starting', 'waits for the API server to write its default roles');
  });
}

/** Undefined if it does not come. */
async function awaitService(context: PlaneContext, server: StartedServer): Promise<Manifest | undefined> {
  const service = await server.client.get<Manifest>(SERVICE, { signal: context.signal });
  if (service || (context.env.failedChecks.get(SERVICE.kind) ?? 0) >= MOST_LOOKS_FOR_SERVICE) return service;
  lookAgain(context, server, SERVICE.kind);
  throw new Waiting('Starting', 'waits for Service default/kubernetes');
}

/** Through the API, which also allocates its address. False if that is refused. */
async function provideService({ client, live }: StartedServer, learned: Manifest[]): Promise<boolean> {
  const service = learned.find(({ kind }) => kind === SERVICE.kind);
  const { ports = [], ...rest } = (service?.spec ?? {}) as { ports?: object[] };
  const { apiVersion, kind, namespace, name } = SERVICE;
  const body = {
    apiVersion,
    kind,
    metadata: { namespace, name, labels: service?.metadata.labels },
    // The API server fills in the rest, and owns only the fields that it has sent.
    spec: {
      ...rest,
      clusterIPs: undefined,
      ipFamilies: undefined,
      ports: ports.map((port) => ({ ...port, targetPort: live.port })),
    },
  };
  const path = `/api/v1/namespaces/${namespace}/services`;
  const request = {
    method: 'POST',
    path,
    query: { fieldManager: 'kube-apiserver' },
    body,
    timeoutMs: ANSWER_TIMEOUT_MS,
  };
  return client.request(request).then(
    () => true,
    (error: unknown) => isApiError(error, 409),
  );
}
