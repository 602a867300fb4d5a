import * as z from 'zod';
import { asFlag, asText, asTime, asWords, Fact, FactFamily } from '../engine/facts.ts';

// What guards a plane's data. A fact that only one operation or feature uses is declared beside that.

/** By product, the version that has served, and so may have written data. */
export const VERSIONS = new FactFamily('*.version', asText);
export const KUBERNETES_VERSION = VERSIONS.of('kubernetes');

/** The UID of the plane's namespace kube-system, which an empty store would get anew. */
export const STORE_IDENTITY = new Fact('store.identity', asText);

/** Stands in for the identity of a plane that was found without its state: its data is from before this time. */
export const DATA_OLDER_THAN = new Fact('store.olderThan', asTime);

/** The DataStore that holds the plane's data. A plane with an etcd of its own has none. */
export const STORE_NAME = new Fact('store.name', asText);
export const STORE_USER = new Fact('store.user', asText);
export const FIRST_PREFIX = new Fact('store.prefix', asText);
export const TENANT_HAS_DATA = new Fact('store.hasData', asFlag);

/** A move may have taken the API servers' right to write to the plane's own etcd. It is set aside with that etcd. */
export const ETCD_FENCED = new Fact('etcd.fenced', asFlag);

/** Unset for a plane that has the prefix that it started with. */
export const RESTORED_PREFIX = new Fact('store.restoredPrefix', asText);

/** The prefixes that may hold keys of the plane, once it has had more than one. */
export const PREFIXES = new Fact('store.prefixes', asWords(z.array(z.string())));
