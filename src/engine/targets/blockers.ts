import type { KubeClient } from '../../kube/client.ts';
import { describeRef, type KubeObject } from '../../kube/objects.ts';
import { groupVersionPath } from '../../kube/paths.ts';

// What holds up a deletion. A CRD and a namespace wait for the objects in them, so those are named.

const MOST_NAMED = 3;
const TIMEOUT_MS = 5000;
/** The cluster writes the message that names the kinds, and each is a request. */
const MOST_KINDS = 20;
const LONGEST_MESSAGE = 4096;

interface Lingering extends KubeObject {
  spec?: { group?: string; names?: { plural: string }; versions?: { name: string; storage: boolean }[] };
  status?: { conditions?: Record<string, string>[] };
}

interface Collection {
  plural: string;
  group: string;
  /** The group's preferred one when unset. */
  version?: string;
  namespace?: string;
}

interface Page {
  kind: string;
  metadata: { continue?: string };
  items: KubeObject[];
}

/** The end of a sentence that says that the object is being deleted. */
export async function blockersOf(client: KubeClient, object: Lingering): Promise<string> {
  const held = await Promise.all(collectionsIn(object).map((collection) => holdersIn(client, collection)));
  if (held.flat().length > 0) return `; it is held by ${held.flat().join(', ')}`;
  const causes = object.status?.conditions?.filter(
    ({ type, status }) => type?.startsWith('Namespace') && status === 'True',
  );
  if (causes?.length) return `: ${causes.map(({ message }) => message).join('; ')}`;
  const { finalizers = [] } = object.metadata;
  return finalizers.length > 0 ? `; it waits for ${finalizers.join(', ')}` : '';
}

function collectionsIn({ kind, metadata, spec = {}, status }: Lingering): Collection[] {
  if (kind === 'CustomResourceDefinition') {
    const { group = '', names, versions } = spec;
    // Another version may need a converter, which may be gone.
    return [{ plural: names?.plural ?? '', group, version: versions?.find(({ storage }) => storage)?.name }];
  }
  const left = status?.conditions?.find(
    (it) => it.type === 'NamespaceContentRemaining' && it.status === 'True',
  );
  const message = (left?.message ?? '').slice(0, LONGEST_MESSAGE);
  return [...message.matchAll(/(?<!\S)([-\w]+)\.(\S*) has \d+ resource instances/g)]
    .slice(0, MOST_KINDS)
    .map(([, plural = '', group = '']) => ({ plural, group, namespace: metadata.name }));
}

async function holdersIn(client: KubeClient, collection: Collection): Promise<string[]> {
  const { plural, group, namespace } = collection;
  const command = `kubectl get ${plural}${group && `.${group}`} ${namespace ? `-n ${namespace}` : '-A'}`;
  try {
    const base = groupVersionPath(await apiVersionOf(client, collection));
    const { kind, metadata, items } = await client.request<Page>({
      path: `${base}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`,
      query: { limit: MOST_NAMED },
      timeoutMs: TIMEOUT_MS,
    });
    const named = items.map(({ metadata: { name, namespace: home, finalizers = [] } }) => {
      const ref = describeRef({ apiVersion: '', kind: kind.replace(/List$/, ''), namespace: home, name });
      return finalizers.length > 0 ? `${ref} (finalizer ${finalizers.join(' and ')})` : ref;
    });
    return metadata.continue ? [...named, `more (${command})`] : named;
  } catch {
    // The operator may not list every kind, and the user may.
    return [`its ${plural} (${command})`];
  }
}

async function apiVersionOf(client: KubeClient, { group, version }: Collection): Promise<string> {
  if (!group) return 'v1';
  if (version) return `${group}/${version}`;
  const { preferredVersion } = await client.request<{ preferredVersion: { groupVersion: string } }>({
    path: `/apis/${group}`,
    timeoutMs: TIMEOUT_MS,
  });
  return preferredVersion.groupVersion;
}
