import type { Kind } from '../kube/objects.ts';
import type { ApiGroup } from './api-group.ts';
import { AZURE_GROUP, AZURE_KINDS, pluralOf } from './azure/names.ts';
import { CONTROL_PLANE, KUBEFLEX_GROUP, PLANE_POOL } from './control-plane/names.ts';
import { DATA_STORE, PLANEYARD_GROUP } from './data-store/names.ts';
import { KARMADA, KARMADA_GROUP } from './karmada/names.ts';
import { FLEET_GROUP, MEMBERSHIP } from './membership/names.ts';
import { CLUSTER_MANAGER, KLUSTERLET, OCM_GROUP } from './ocm/names.ts';

/** A kind with a Ready condition of ours. */
export interface CatalogKind extends Kind {
  /** As in `karmada/NAME`. The first is the usual one. */
  words: [string, ...string[]];
  namespaced: boolean;
  /** Whether its objects are control planes, with a kubeconfig. */
  plane: boolean;
  /** The key of the admin kubeconfig in its Secret, where status does not name one. */
  kubeconfigKey?: string;
}

export interface CatalogGroup {
  /** As `--controllers` takes it, besides the full name. */
  alias: string;
  name: string;
  kinds: CatalogKind[];
  /** The names of the groups that are served whenever this one is. */
  brings?: string[];
  /** Not among the `default` groups. */
  optIn?: boolean;
  load(): Promise<ApiGroup>;
}

export const CONTROL_PLANE_KIND: CatalogKind = {
  ...CONTROL_PLANE,
  words: ['controlplane', 'controlplanes', 'cp'],
  namespaced: false,
  plane: true,
};

export const PLANE_POOL_KIND: CatalogKind = {
  ...PLANE_POOL,
  words: ['pool', 'pools', 'planepool', 'planepools'],
  namespaced: false,
  plane: false,
};

export const MEMBERSHIP_KIND: CatalogKind = {
  ...MEMBERSHIP,
  words: ['membership', 'memberships'],
  namespaced: false,
  plane: false,
};

/** The APIs that we serve. A group's code is loaded only when it is needed. */
export const CATALOG: CatalogGroup[] = [
  {
    alias: 'kubeflex',
    name: KUBEFLEX_GROUP,
    kinds: [CONTROL_PLANE_KIND, PLANE_POOL_KIND],
    brings: [PLANEYARD_GROUP, FLEET_GROUP],
    load: async () => (await import('./control-plane/group.ts')).kubeflex,
  },
  {
    alias: 'karmada',
    name: KARMADA_GROUP,
    kinds: [
      {
        ...KARMADA,
        words: ['karmada', 'karmadas'],
        namespaced: true,
        plane: true,
        kubeconfigKey: 'karmada.config',
      },
    ],
    brings: [FLEET_GROUP],
    load: async () => (await import('./karmada/group.ts')).karmada,
  },
  {
    alias: 'ocm',
    name: OCM_GROUP,
    kinds: [
      { ...CLUSTER_MANAGER, words: ['clustermanager', 'clustermanagers'], namespaced: false, plane: false },
      { ...KLUSTERLET, words: ['klusterlet', 'klusterlets'], namespaced: false, plane: false },
    ],
    brings: [FLEET_GROUP],
    load: async () => (await import('./ocm/group.ts')).ocm,
  },
  {
    alias: 'planeyard',
    name: PLANEYARD_GROUP,
    kinds: [{ ...DATA_STORE, words: ['datastore', 'datastores'], namespaced: false, plane: false }],
    load: async () => (await import('./data-store/group.ts')).planeyard,
  },
  {
    alias: 'fleet',
    name: FLEET_GROUP,
    kinds: [MEMBERSHIP_KIND],
    load: async () => (await import('./membership/group.ts')).fleet,
  },
  {
    alias: 'azure',
    name: AZURE_GROUP,
    kinds: Object.entries(AZURE_KINDS).map(([kind, [version, shortName]]) => ({
      apiVersion: `${AZURE_GROUP}/${version}`,
      kind,
      words: [kind.toLowerCase(), pluralOf(kind), shortName],
      namespaced: true,
      plane: false,
    })),
    optIn: true,
    load: async () => (await import('./azure/group.ts')).azure,
  },
];

export const CATALOG_KINDS = CATALOG.flatMap((group) => group.kinds);

export function groupOf({ apiVersion, kind }: Kind): CatalogGroup | undefined {
  // A group may serve a kind of ours beside its own.
  const lists = ({ kinds }: CatalogGroup): boolean =>
    kinds.some((it) => it.kind === kind && it.apiVersion === apiVersion);
  return CATALOG.find(lists) ?? CATALOG.find((group) => apiVersion.startsWith(`${group.name}/`));
}

/** Any version of the kind will do. */
export function catalogKindOf(object: Kind): CatalogKind | undefined {
  return groupOf(object)?.kinds.find(({ kind }) => kind === object.kind);
}

/** What `--controllers` takes. */
export const GROUP_WORDS = ['default', 'all', ...CATALOG.flatMap(({ alias, name }) => [alias, name])];

/** Reads the value of `--controllers`. */
export function selectGroups(list = 'default'): CatalogGroup[] {
  const words = list.split(',').map((word) => word.trim().toLowerCase());
  const unknown = words.find((word) => !GROUP_WORDS.includes(word));
  if (unknown !== undefined) {
    const known = CATALOG.map(({ alias }) => alias).join(', ');
    throw new Error(
      `--controllers: there is no API group "${unknown}". Choose from ${known}, default, or all.`,
    );
  }
  const named = CATALOG.filter(({ alias, name, optIn }) =>
    words.some((word) => [alias, name, 'all'].includes(word) || (word === 'default' && !optIn)),
  );
  return CATALOG.filter((group) => named.some((one) => one === group || one.brings?.includes(group.name)));
}
