import type { Part } from '../../engine/graph.ts';
import type { ObjectRef } from '../../kube/objects.ts';
import { addCredentials } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { readUsersSecret } from '../../parts/users-secret.ts';
import type { Store } from './store.ts';

export interface ExternalStoreDefinition {
  servers: string[];
  /** The user's, with `ca.crt`, `tls.crt` and `tls.key`. */
  source: ObjectRef;
  /** Our copy of it, since a pod can mount only Secrets of its own namespace. */
  secret: string;
  namespace: Part;
}

export const EXTERNAL_STORE_KEYS = ['ca.crt', 'tls.crt', 'tls.key'];

/** An etcd that the user runs for this plane alone. The operator itself never contacts it. */
export function addExternalStore(
  graph: PlaneGraph,
  { servers, source, secret, namespace }: ExternalStoreDefinition,
): Store {
  const given = graph.add({
    name: 'external-etcd',
    summary: `the credentials in Secret ${source.name}`,
    dryRun: () => Object.fromEntries(EXTERNAL_STORE_KEYS.map((key) => [key, source.name])),
    converge: ({ env }) => readUsersSecret(env.targets.host, source, EXTERNAL_STORE_KEYS),
  });
  const credentials = addCredentials(graph, {
    name: 'etcd-certificates',
    secret,
    needs: [given, namespace],
    content: (use) => ({ texts: use(given) }),
  });
  return {
    credentials,
    needs: [credentials],
    overlaps: [],
    flags: (use) => ({
      'etcd-servers': servers.join(','),
      'etcd-cafile': use(credentials).file('ca.crt'),
      'etcd-certfile': use(credentials).file('tls.crt'),
      'etcd-keyfile': use(credentials).file('tls.key'),
    }),
  };
}
