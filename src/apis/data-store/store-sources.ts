import { createSecureContext } from 'node:tls';
import { httpsUrl } from '../../base/address.ts';
import { messageOf } from '../../base/errors.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import { ROOT_USER } from '../../etcd/tenants.ts';
import { describeRef } from '../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { commandNameOf } from '../../parts/command-name.ts';
import { addCredentials, Credentials } from '../../parts/credentials.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { addRoots } from '../../parts/roots.ts';
import { addSources, sourcesOf } from '../../parts/sources.ts';
import { checkAuthority, type KeyPair } from '../../pki/certificates.ts';
import { DEFAULT_LEAF_POLICY } from '../../plane/spec.ts';
import { addEtcd } from '../../plane/stores/etcd.ts';
import { storeNamespaceOf } from '../../plane/stores/tenant-record.ts';
import { etcdSpecOf } from '../schema/etcd.ts';
import { type DataStore, type ExternalEtcd, quotaBytesOf } from './data-store-schema.ts';
import { ACCESS_SECRET, accessContent } from './store-access.ts';

/** An etcd, ours or another's. */
export interface StoreSource {
  /** The store's access Secret. It does not wait for etcd to be healthy, since a full one is not. */
  access: Part<Credentials>;
  /** Its component, if it is ours. */
  running?: Part;
}

export function addOwnEtcd(
  graph: PlaneGraph,
  store: DataStore,
  namespace: Part,
  tenants: string[],
): StoreSource {
  const { spec = {} } = store;
  const roots = addRoots(graph, {
    secret: 'planeyard-roots',
    needs: [namespace],
    algorithm: DEFAULT_LEAF_POLICY.algorithm,
    authorities: { 'etcd-ca': 'etcd-ca' },
  });
  const asked = etcdSpecOf(spec.etcd);
  const named = sourcesOf(asked);
  const sources =
    named.length > 0 ? addSources(graph, named, storeNamespaceOf(store.metadata.name), roots) : undefined;
  const { endpoint, members, credentials, running } = addEtcd(graph, {
    spec: {
      ...asked,
      extraArgs: {
        // Tenants do not compact, and must not fill the store while the operator is down.
        'auto-compaction-mode': 'periodic',
        'auto-compaction-retention': '5m',
        'quota-backend-bytes': String(quotaBytesOf(spec)),
        ...asked.extraArgs,
      },
    },
    label: commandNameOf(store),
    workload: { name: 'etcd', selector: { app: 'etcd' } },
    services: { client: 'etcd-client', peers: 'etcd' },
    secret: 'etcd-certs',
    clients: { root: ROOT_USER },
    leaves: DEFAULT_LEAF_POLICY,
    readyWhenFull: true,
    tenants,
    inputs: { sources },
    namespace,
    roots,
  });
  const access = addCredentials(graph, {
    name: 'access',
    secret: ACCESS_SECRET,
    needs: [roots, endpoint, members, credentials],
    content(use) {
      const signer = use(roots).authority('etcd-ca');
      return accessContent({
        servers: use(endpoint).servers.map(httpsUrl),
        members: use(members),
        ca: signer.cert,
        signer,
        root: { cert: use(credentials).text('root.crt'), key: use(credentials).text('root.key') },
      });
    },
  });
  return { access, running };
}

export function addExternalEtcd(graph: PlaneGraph, external: ExternalEtcd, namespace: Part): StoreSource {
  const { endpoints, clientSecretRef, signerSecretRef } = external;
  const client = graph.add({
    name: 'client-secret',
    summary: `Secret ${clientSecretRef.namespace}/${clientSecretRef.name}, to reach etcd as its root`,
    converge: (context) => readTlsSecret(context, clientSecretRef, ['ca.crt'], createSecureContext),
  });
  const signer = graph.add({
    name: 'signer-secret',
    summary: `Secret ${signerSecretRef.namespace}/${signerSecretRef.name}, to sign the tenants' certificates`,
    converge: (context) => readTlsSecret(context, signerSecretRef, [], checkAuthority),
  });
  const access = addCredentials(graph, {
    name: 'access',
    secret: ACCESS_SECRET,
    needs: [namespace, client, signer],
    content: (use) =>
      accessContent({
        servers: endpoints,
        ca: use(client).text('ca.crt'),
        root: pairOf(use(client)),
        signer: pairOf(use(signer)),
      }),
  });
  return { access };
}

function pairOf(files: Credentials): KeyPair {
  return { cert: files.text('tls.crt'), key: files.text('tls.key') };
}

async function readTlsSecret(
  { env }: PlaneContext,
  { namespace, name }: ExternalEtcd['clientSecretRef'],
  otherKeys: string[],
  check: (pair: KeyPair) => unknown,
): Promise<Credentials> {
  const ref = secretRef(namespace, name);
  const secret = await env.targets.host.watch<Secret>(ref);
  if (!secret) throw new Waiting('SecretMissing', `waits for ${describeRef(ref)}`);
  const entries = textOfSecret(secret);
  const missing = ['tls.crt', 'tls.key', ...otherKeys].filter((key) => !entries[key]);
  if (missing.length > 0)
    throw new Stalled('SecretInvalid', `${describeRef(ref)} lacks ${missing.join(', ')}. Add each as PEM.`);
  const files = new Credentials(name, entries);
  try {
    check(pairOf(files));
  } catch (error) {
    const problem = `tls.crt and tls.key of ${describeRef(ref)} cannot be used: ${messageOf(error)}`;
    throw new Stalled('SecretInvalid', problem, { cause: error });
  }
  return files;
}
