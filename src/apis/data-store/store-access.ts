import { digestOf } from '../../base/digest.ts';
import { Stalled } from '../../engine/errors.ts';
import { EtcdClient } from '../../etcd/etcd-client.ts';
import type { GrpcServer } from '../../etcd/grpc.ts';
import type { Credentials, SecretContent } from '../../parts/credentials.ts';
import type { KeyPair } from '../../pki/certificates.ts';
import { DEFAULT_LEAF_POLICY } from '../../plane/spec.ts';
import { memberName } from '../../runtime/component.ts';
import type { Endpoint, Runtime } from '../../runtime/contract.ts';

/** In the store's namespace. It lets the controller of any kind of plane, in any process, make and remove tenants. */
export const ACCESS_SECRET = 'store-access';
const FORMAT_VERSION = 1;

interface Addresses {
  /** URLs for API servers. */
  servers: string[];
  /** For an etcd that we run, which the operator reaches through the runtime. */
  members?: Endpoint;
}

export interface StoreAccess extends Addresses {
  /** The CA of the servers. */
  ca: string;
  signer: KeyPair;
  root: KeyPair;
}

export function accessContent({ servers, members, ca, signer, root }: StoreAccess): SecretContent {
  return {
    texts: {
      'addresses.json': JSON.stringify({ formatVersion: FORMAT_VERSION, servers, members }),
      'ca.crt': ca,
      'signer.crt': signer.cert,
      'signer.key': signer.key,
      'root.crt': root.cert,
      'root.key': root.key,
    },
    // Signed as a tenant is, but no user of etcd's: it shows whether etcd keeps strangers out.
    leaves: {
      stranger: {
        authority: signer,
        ...DEFAULT_LEAF_POLICY,
        commonName: 'planeyard-stranger',
        usages: ['client'],
      },
    },
  };
}

function pairIn(files: Credentials, stem: string): KeyPair {
  return { cert: files.text(`${stem}.crt`), key: files.text(`${stem}.key`) };
}

export function accessIn(files: Credentials): StoreAccess {
  const { formatVersion, ...addresses } = JSON.parse(files.text('addresses.json')) as Addresses & {
    formatVersion: number;
  };
  if (formatVersion !== FORMAT_VERSION) {
    throw new Stalled(
      'NewerFormat',
      `Secret ${ACCESS_SECRET} has format ${formatVersion}, from a later planeyard. Upgrade the operator.`,
    );
  }
  return {
    ...addresses,
    ca: files.text('ca.crt'),
    signer: pairIn(files, 'signer'),
    root: pairIn(files, 'root'),
  };
}

function serversOf({ servers, members }: Addresses, runtime: Pick<Runtime, 'route'>): GrpcServer[] {
  if (members) {
    const { name, replicas } = members.spec.component;
    return Array.from({ length: replicas }, (_, index) => ({
      name: memberName(name, index),
      locate: () => runtime.route(members, index),
      tlsServerName: 'localhost',
    }));
  }
  return servers.map((server) => {
    const { hostname, port } = new URL(server);
    const address = { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 443) };
    return { name: server, locate: () => Promise.resolve({ address }) };
  });
}

/** Keeps the connections to one store, and makes new ones when its addresses or credentials change. */
export class StoreClients {
  private readonly open = new Map<string, { digest: string; client: EtcdClient }>();

  /** The runtime is the store's own, not a tenant's. */
  constructor(private readonly runtime: Pick<Runtime, 'route'>) {}

  as(user: 'root' | 'stranger', files: Credentials): EtcdClient {
    const { servers, members, ca } = accessIn(files);
    const tls = { ca, ...pairIn(files, user) };
    const digest = digestOf([servers, members, tls]);
    const existing = this.open.get(user);
    if (existing?.digest === digest) return existing.client;
    existing?.client.close();
    const client = new EtcdClient(serversOf({ servers, members }, this.runtime), tls);
    this.open.set(user, { digest, client });
    return client;
  }

  close(): void {
    for (const { client } of this.open.values()) client.close();
  }
}
