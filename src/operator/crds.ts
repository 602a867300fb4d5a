import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import semver from 'semver';
import { version } from '../../package.json';
import type { ApiGroup } from '../apis/api-group.ts';
import { crdOf, type ResourceDefinition } from '../apis/schema/crd.ts';
import { digestOf } from '../base/digest.ts';
import { covers } from '../engine/targets/drift.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { holds } from '../kube/conditions.ts';
import { type KubeObject, type Manifest, type ObjectRef, refOf } from '../kube/objects.ts';
import { until } from '../kube/until.ts';
import { DEPLOYMENT } from '../runtime/pods/kinds.ts';
import { MADE_BY_US } from './names.ts';
import { rivalAmong } from './upstream.ts';
import type { Webhooks } from './webhooks/webhooks.ts';

const DIGEST_ANNOTATION = 'planeyard.dev/schema';
const RELEASE_ANNOTATION = 'planeyard.dev/release';
const DISCOVERY_POLL_MS = 20;
const AUTHORITY_RETRY_MS = 5000;
const INSTALLER_GRACE_MS = 3000;

export function crdRef({ plural, group }: ResourceDefinition): ObjectRef {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    name: `${plural}.${group}`,
  };
}

/** The CRD as it is installed. */
export function markedCrd(definition: ResourceDefinition, converter?: object): Manifest {
  const crd = crdOf(definition, converter);
  const annotations = { [DIGEST_ANNOTATION]: digestOf(crd), [RELEASE_ANNOTATION]: version };
  return { ...crd, metadata: { ...crd.metadata, annotations } };
}

function digestIn(crd: KubeObject): string | undefined {
  return crd.metadata.annotations?.[DIGEST_ANNOTATION];
}

/** The digest alone proves nothing: it survives when someone applies another schema over ours. */
function isCurrent(stored: Manifest, wanted: Manifest): boolean {
  const spec = { conversion: { strategy: 'None' }, ...(wanted.spec as object) };
  return digestIn(stored) === digestIn(wanted) && covers(stored.spec, spec) && covers(spec, stored.spec);
}

/** With no conversion, the API server would drop the fields of objects that are stored in another version. */
function checkReadable(stored: Manifest, wanted: Manifest): void {
  const { storedVersions = [] } = (stored.status ?? {}) as { storedVersions?: string[] };
  const { versions } = wanted.spec as { versions: { name: string; served: boolean }[] };
  const unread = versions.find(({ name, served }) => !served && storedVersions.includes(name));
  if (!unread) return;
  throw new Error(
    `The CRD ${wanted.metadata.name} has objects stored as ${unread.name}, and the API server cannot reach this process to convert them. Give --webhook-url, or leave its group out of --controllers.`,
  );
}

async function writeCrd(client: KubeClient, wanted: Manifest, signal: AbortSignal): Promise<KubeObject> {
  const stored = await client.get<Manifest>(refOf(wanted), { signal });
  if (!stored) {
    // Unlike a plain create, an apply can be granted for one name.
    return client.apply({ ...wanted, metadata: { ...wanted.metadata, labels: MADE_BY_US } }, { signal });
  }
  if (isCurrent(stored, wanted)) return stored;
  checkReadable(stored, wanted);
  const annotations = { ...stored.metadata.annotations, ...wanted.metadata.annotations };
  try {
    // An apply would keep what another manager set, such as a conversion webhook.
    return await client.replace({ ...wanted, metadata: { ...stored.metadata, annotations } }, { signal });
  } catch (error) {
    if (isApiError(error, 409)) return writeCrd(client, wanted, signal);
    if (!isApiError(error, 422)) throw error;
    throw new Error(
      `The CRD ${wanted.metadata.name} cannot be replaced with planeyard's: ${error.message}. Migrate its stored versions, or leave its group out of --controllers.`,
      { cause: error },
    );
  }
}

/** Installs or updates a CRD, writing only if it differs, and returns once it is served. */
export async function installCrd(
  client: KubeClient,
  definition: ResourceDefinition,
  signal: AbortSignal,
  webhooks?: Webhooks,
): Promise<void> {
  if (!holds(await writeCrd(client, markedCrd(definition, webhooks?.converter), signal), 'Established'))
    await until(client, crdRef(definition), (current) => holds(current, 'Established') || undefined, signal);
  // Discovery follows a moment later, and cannot be watched.
  const kind = { apiVersion: `${definition.group}/${definition.version}`, kind: definition.kind };
  while (!(await client.discovery.serves(kind, { signal })))
    await delay(DISCOVERY_POLL_MS, undefined, { signal });
}

/**
 * For a replica that stands by. In a rollout the old leader stays until the new pods are ready, so they install what
 * it lacks. What a later release wrote stays, since an old pod may start again meanwhile.
 */
export async function installCrdsAhead(
  client: KubeClient,
  apis: ApiGroup[],
  signal: AbortSignal,
  webhooks?: Webhooks,
): Promise<void> {
  const deployments = apis.some(({ upstream }) => upstream) ? await client.list(DEPLOYMENT, { signal }) : [];
  const install = async (definition: ResourceDefinition): Promise<void> => {
    const stored = await client.get(crdRef(definition), { signal });
    const release = semver.valid(stored?.metadata.annotations?.[RELEASE_ANNOTATION]);
    if (!release || semver.lte(release, version)) await installCrd(client, definition, signal, webhooks);
  };
  await Promise.all(
    apis.flatMap((api) => (rivalAmong(deployments, api) ? [] : api.definitions.map(install))),
  );
}

/** A CRD that was only changed is left alone: an upstream operator's install does that just before its Deployment. */
export async function restoreCrdWhenDeleted(
  client: KubeClient,
  definition: ResourceDefinition,
  signal: AbortSignal,
  webhooks?: Webhooks,
): Promise<never> {
  for (;;) {
    await until(client, crdRef(definition), (current) => !current || undefined, signal);
    await installCrd(client, definition, signal, webhooks);
  }
}

/**
 * For an upstream whose installers may run with their operator idle. Then there is no time to lose: a change of the
 * CRD ends the watch that an installer is about to open. Otherwise that operator gets time to start, and the signal comes.
 */
export async function restoreCrdWhenChanged(
  client: KubeClient,
  definition: ResourceDefinition,
  signal: AbortSignal,
  isIdle: () => boolean,
): Promise<never> {
  const wanted = markedCrd(definition);
  const differs = (current?: Manifest): true | undefined =>
    (current && !isCurrent(current, wanted)) || undefined;
  for (;;) {
    await until(client, crdRef(definition), differs, signal);
    if (!isIdle()) await delay(INSTALLER_GRACE_MS, undefined, { signal });
    await installCrd(client, definition, signal);
  }
}

/** Keeps the CAs in the CRDs that convert equal to the webhooks' own, until the signal. */
export async function followAuthorities(
  client: KubeClient,
  definitions: ResourceDefinition[],
  signal: AbortSignal,
  webhooks: Webhooks,
): Promise<void> {
  const converting = definitions.filter(({ older }) => older);
  while (converting.length > 0) {
    const { converter } = webhooks;
    try {
      await Promise.all(converting.map((definition) => installCrd(client, definition, signal, webhooks)));
      if (converter === webhooks.converter) await once(webhooks.changes, 'change', { signal });
    } catch {
      // The earlier CA is trusted for months yet.
      await delay(AUTHORITY_RETRY_MS, undefined, { signal });
    }
  }
}

/** Whether some release of planeyard has written this CRD, and it is served. */
export function isServedByUs(crd: KubeObject | undefined): boolean {
  return crd !== undefined && digestIn(crd) !== undefined && holds(crd, 'Established');
}
