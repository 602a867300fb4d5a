import { STORAGE_LOW } from '../../etcd/quota.ts';

export const PLANEYARD_GROUP = 'planeyard.dev';
export const DATA_STORE = { apiVersion: `${PLANEYARD_GROUP}/v1alpha1`, kind: 'DataStore' };

export const STORE_FINALIZER = 'planeyard.dev/datastore';

/** On a store's namespace. The value is the store's name. */
export const STORE_LABEL = 'planeyard.dev/datastore';

/** The store of a shared plane that names none. It is made on first use. */
export const DEFAULT_STORE = 'default';

// With "planeyard-store-" before it, the name becomes a namespace's, of 63 at most.
export const STORE_NAME_PATTERN = '^[a-z0-9]([-a-z0-9]{0,45}[a-z0-9])?$';

/** A store's warnings, which its tenants show too. */
export const STORE_WARNINGS = { isolation: 'IsolationWeak', space: STORAGE_LOW };
