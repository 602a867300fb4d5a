import type { Part, Use } from '../../engine/graph.ts';
import type { Usage } from '../../etcd/quota.ts';
import type { Credentials } from '../../parts/credentials.ts';
import type { Flags } from '../../runtime/component.ts';
import type { KeyspaceSource } from '../operations/backups/keyspace.ts';
import type { Safeguard } from '../operations/upgrade.ts';

/** Where a plane keeps its objects: an etcd of its own, a tenancy in a shared one, or one that the user runs. */
export interface Store {
  /** What a client must wait for before it starts. */
  needs: Part[];
  /** What a client can wait for by itself. */
  overlaps: Part[];
  /** It was asked to keep nothing, so it may come back empty. */
  ephemeral?: boolean;
  /** As the store itself gives it. Unset for one that the operator never contacts. */
  version?: Part<string>;
  /** Set for an etcd of the plane's own. */
  upkeep?: Part<{ usage?: Usage }>;
  /** Its clients' certificates. */
  credentials: Part<Credentials>;
  /** Unset for a store that the operator never contacts. */
  keyspace?: KeyspaceSource;
  safeguard?: Safeguard;
  /** The `--etcd-*` flags of one of the API servers that the store was made for. */
  flags(use: Use, client: string): Flags;
}

/** The client that every plane has. */
export const API_SERVER_CLIENT = 'etcd-client';
