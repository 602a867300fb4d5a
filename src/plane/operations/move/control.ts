import type { EtcdClient } from '../../../etcd/etcd-client.ts';
import {
  emptyTenant,
  ensureTenant,
  fenceClients,
  fenceTenant,
  markData,
  ROOT_USER,
} from '../../../etcd/tenants.ts';
import type { Roots } from '../../../parts/roots.ts';
import { issueLeaf } from '../../../pki/certificates.ts';
import { firstTenantOf } from '../../stores/shared-store.ts';
import type { Keyspace } from '../backups/keyspace.ts';

/** What a move does to a store as its root. None of it is cut short, so that no fence lands after its removal. */
export interface StoreControl {
  /** The plane can then read the prefix, and not write it. */
  fence(prefix: string): Promise<void>;
  unfence(prefix: string): Promise<void>;
  /** Writes the prefix's mark, also through a fence, and returns the revision. */
  mark(prefix: string): Promise<number>;
  /** Removes the plane's keys and any fence. */
  empty(): Promise<void>;
}

export function tenancyControl(root: EtcdClient, id: string): StoreControl {
  const first = firstTenantOf(id);
  return {
    fence: (prefix) => fenceTenant(root, { ...first, prefix }),
    unfence: (prefix) => ensureTenant(root, { ...first, prefix }),
    mark: (prefix) => markData(root, { ...first, prefix }),
    empty: () => emptyTenant(root, first),
  };
}

const ROOT_LEAF = { commonName: ROOT_USER, algorithm: 'ECDSA-P256', lifetimeMs: 3_600_000 } as const;

/** A plane's own etcd has authentication on only while it is fenced. `clients` are the API servers' common names. */
export function ownEtcdControl(keyspace: Keyspace, roots: Roots, clients: string[]): StoreControl {
  const asRoot = async <T>(work: (root: EtcdClient) => Promise<T>): Promise<T> => {
    const authority = roots.authority('etcd-ca');
    const leaf = await issueLeaf(authority, { ...ROOT_LEAF, usages: ['client'] });
    const client = keyspace.connect();
    const root = client.as({ ca: authority.trusted, ...leaf });
    client.close();
    return work(root).finally(() => root.close());
  };
  const unfence = async (): Promise<void> => {
    await asRoot((root) => root.call('Auth/AuthDisable'));
  };
  return {
    fence: (prefix) => asRoot((root) => fenceClients(root, clients, prefix)),
    unfence,
    mark: (prefix) => asRoot((root) => markData(root, { user: ROOT_USER, prefix })),
    async empty() {
      await unfence();
      // Every prefix, since a restore may have given it another. "0" is the byte after "/".
      await asRoot((root) => root.call('KV/DeleteRange', { key: Buffer.from('/'), end: Buffer.from('0') }));
    },
  };
}
