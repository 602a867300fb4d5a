import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Notice, Part } from '../../engine/graph.ts';
import type { Item } from '../../engine/ledger.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { EtcdClient } from '../../etcd/etcd-client.ts';
import { GrpcError, UnreachableError } from '../../etcd/grpc.ts';
import {
  ensureTenant,
  hasMarkedData,
  isRestoredPrefix,
  markData,
  removeTenant,
  type Tenant,
} from '../../etcd/tenants.ts';
import { describeRef } from '../../kube/objects.ts';
import { addCredentials } from '../../parts/credentials.ts';
import type { PlaneContext, PlaneEnvironment, PlaneGraph } from '../../parts/environment.ts';
import type { KeyPair } from '../../pki/certificates.ts';
import { FIRST_PREFIX, PREFIXES, STORE_NAME, STORE_USER, TENANT_HAS_DATA } from '../facts.ts';
import { type Tenancy, tenantKeyspace } from '../operations/backups/keyspace.ts';
import { activePrefix, isRestoring, RESTORE_RECORD } from '../operations/backups/restore-record.ts';
import { MOVE_RECORD } from '../operations/move/record.ts';
import type { LeafPolicy } from '../spec.ts';
import type { Store } from './store.ts';
import { tenantRecord, tenantRecordRef } from './tenant-record.ts';

/** A store that several planes use, as the operator sees it. None of its keys goes to a tenant. */
export interface SharedStore {
  /** URLs for API servers. */
  servers: string[];
  /** The CA of those servers. */
  ca: string;
  /** Signs the tenants' certificates. */
  signer: KeyPair;
  /** As etcd's root. */
  etcd: EtcdClient;
  version: string;
  /** In bytes, for an etcd that does not report its own. */
  quota: number;
  /** What its tenants should know too. */
  notices: Notice[];
  /** Why it takes no new tenant. It may still serve those that it has. */
  problem?: string;
}

export interface SharedStores {
  /** Throws `Waiting` for one that is missing or has never been ready. `firstUse` lets the default one be made. */
  open(name: string, options: { firstUse: boolean }): Promise<SharedStore>;
}

export interface TenancyDefinition {
  /** Unset in a dry run. */
  stores?: SharedStores;
  store: string;
  /** The plane is moving there. The move makes its user and fills its prefix. */
  isNext?: boolean;
  /** The resource, as a store that refuses deletion names it: `ControlPlane demo`. */
  owner: string;
  /** Holds the tenant's etcd credentials and nothing else. */
  secret: string;
  /** The API servers, by the stem of their keys in the Secret. All are one user, with one prefix. */
  clients: Record<string, string>;
  leaves: LeafPolicy;
  namespace: Part;
}

const TARGET = 'datastore';
const RETRY_MS = 5000;

/** A user, certificates and a key prefix in a shared store. The plane must be opened with `removeTenanciesFrom`. */
export function addSharedStore(graph: PlaneGraph, definition: TenancyDefinition): Store {
  const { secret, clients, leaves } = definition;
  const tenancy = graph.add({
    name: 'tenancy',
    summary: `a user and a key prefix in DataStore ${definition.store}`,
    needs: [definition.namespace],
    converge: (context) => (definition.isNext ? reserve : moveIn)(context, definition),
  });
  const credentials = addCredentials(graph, {
    name: 'etcd-certificates',
    secret,
    needs: [tenancy],
    content(use) {
      const { store, tenant } = use(tenancy);
      const identity = { authority: store.signer, ...leaves, commonName: tenant.user };
      return {
        texts: { 'etcd-ca.crt': store.ca },
        leaves: Object.fromEntries(
          Object.keys(clients).map((stem) => [stem, { ...identity, usages: ['client'] }]),
        ),
      };
    },
  });
  return {
    credentials,
    needs: [tenancy, credentials],
    overlaps: [],
    keyspace: tenantKeyspace(tenancy, credentials),
    version: graph.add({
      name: 'etcd-version',
      summary: 'the version that the shared etcd reports',
      needs: [tenancy],
      converge: ({ use }) => use(tenancy).store.version,
    }),
    flags: (use, client) => ({
      'etcd-servers': use(tenancy).store.servers.join(','),
      'etcd-prefix': use(tenancy).tenant.prefix.slice(0, -1),
      // Compaction drops every tenant's history at once, so it is the store's job.
      'etcd-compaction-interval': '0',
      'etcd-cafile': use(credentials).file('etcd-ca.crt'),
      'etcd-certfile': use(credentials).file(`${client}.crt`),
      'etcd-keyfile': use(credentials).file(`${client}.key`),
    }),
  };
}

type Lodging = Tenancy & { store: SharedStore; tenant: Tenant };

function open({ stores, store }: TenancyDefinition, firstUse: boolean): Promise<SharedStore> {
  if (!stores) throw new Error(`DataStore ${store} cannot be reached without a host.`);
  return stores.open(store, { firstUse });
}

/** The tenancy's item stands for its record, which must outlast the keys. */
async function register(
  { env }: PlaneContext,
  { store, owner }: TenancyDefinition,
  tenant: Tenant,
): Promise<void> {
  await env.targets.host.apply({ own: () => Promise.resolve() }, tenantRecord(store, tenant, owner));
}

async function reserve(context: PlaneContext, definition: TenancyDefinition): Promise<Lodging> {
  const first = firstTenantOf(context.env.id);
  await context.own(tenancyItem(definition.store, first));
  const store = await open(definition, true);
  await register(context, definition, first);
  return { store, tenant: first, first };
}

async function moveIn(context: PlaneContext, definition: TenancyDefinition): Promise<Lodging> {
  const { env } = context;
  const { store: name } = definition;
  const own = firstTenantOf(env.id);
  const first = {
    user: STORE_USER.get(context) ?? own.user,
    prefix: FIRST_PREFIX.get(context) ?? own.prefix,
  };
  const tenant = { ...first, prefix: activePrefix(context, first.prefix) };
  const { staging, replacement } = RESTORE_RECORD.get(context) ?? {};
  const prefixes = [
    first.prefix,
    tenant.prefix,
    staging?.prefix,
    replacement?.prefix,
    ...(PREFIXES.get(context) ?? []),
  ];
  if (prefixes.some((prefix = first.prefix) => !isOwn(env.id, { ...first, prefix }))) {
    throw new Stalled(
      'StateDamaged',
      "its state names a user or key prefix that is not its own. Restore the plane's state Secret from a copy.",
    );
  }
  await Promise.all([
    STORE_NAME.set(context, name),
    STORE_USER.set(context, tenant.user),
    FIRST_PREFIX.set(context, first.prefix),
    context.own(tenancyItem(name, first)),
  ]);

  const hadData = TENANT_HAS_DATA.get(context);
  const store = await open(definition, !hadData);
  for (const notice of store.notices) context.notice(notice);
  if (store.problem && !hadData) throw new Waiting('StoreNotReady', store.problem);
  await register(context, definition, tenant);

  try {
    if (hadData && !(await hasMarkedData(store.etcd, tenant))) {
      // A restore fixes this, and needs no right to the old prefix.
      if (isRestoring(context)) return { store, tenant, first };
      throw new Stalled(
        'DataMissing',
        `its data under ${tenant.prefix} is gone from DataStore ${name}, and it is not started empty. Restore the store's etcd or a backup of the plane, or delete the plane and create it again.`,
      );
    }
    // That would lift a move's fence.
    if (MOVE_RECORD.get(context)?.phase !== 'Fenced') await ensureTenant(store.etcd, tenant);
    if (!hadData) await markData(store.etcd, tenant);
  } catch (error) {
    // The store's own status says more than a refusal does, as of a corrupt etcd.
    if (!(error instanceof UnreachableError || (error instanceof GrpcError && store.problem))) throw error;
    context.wakeAt(new Date(Date.now() + RETRY_MS));
    throw new Waiting('StoreNotReady', store.problem ?? `DataStore ${name}: ${error.message}`);
  }
  await TENANT_HAS_DATA.set(context, true);
  return { store, tenant, first };
}

/** The same in every store. A restore gives it another prefix. */
export function firstTenantOf(id: string): Tenant {
  return { user: `planeyard-${id}`, prefix: `/${id}/` };
}

/** The state is a Secret in the plane's namespace, and an edit of it must not open another tenant's keys. */
function isOwn(id: string, { user, prefix }: Tenant): boolean {
  const first = firstTenantOf(id);
  return user === first.user && (prefix === first.prefix || isRestoredPrefix(first.prefix, prefix));
}

// The item says all that its removal needs, so that nothing is worked out again.
export function tenancyItem(store: string, { user, prefix }: Tenant): Item {
  return { target: TARGET, kind: 'Tenant', namespace: store, name: `${user}${prefix}`, holdsData: true };
}

function tenantOf({ name }: Item): Tenant {
  const slash = name.indexOf('/');
  return { user: name.slice(0, slash), prefix: name.slice(slash) };
}

/** Lets a plane's deletion remove its keys, role and user. Call it on opening the plane, as no reconcile need come first. */
export function removeTenanciesFrom(stores: SharedStores, { id, targets }: PlaneEnvironment): void {
  targets.register(TARGET, {
    async remove(item) {
      const [name = '', tenant] = [item.namespace, tenantOf(item)];
      const record = tenantRecordRef(name, tenant);
      // The record is written before anything in etcd, and removed after it.
      if (!isOwn(id, tenant) || !(await targets.host.read(record))) return;
      try {
        await removeTenant((await stores.open(name, { firstUse: false })).etcd, tenant);
      } catch (error) {
        if (!(error instanceof UnreachableError || error instanceof Waiting)) throw error;
        throw new Error(
          `its keys cannot be removed from DataStore ${name}: ${error.message}. Fix the store, or delete ${describeRef(record)} to leave them there.`,
          { cause: error },
        );
      }
      await targets.host.remove({ target: HOST, ...record });
    },
  });
}
