import type { Kind } from '../kube/objects.ts';
import type { ApiGroup } from './api-group.ts';
import { KARMADA, KARMADA_GROUP } from './karmada/names.ts';
import { CONTROL_PLANE, KUBEFLEX_GROUP } from './kubeflex/names.ts';
import { DATA_STORE, PLANEYARD_GROUP } from './planeyard/names.ts';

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
  load(): Promise<ApiGroup>;
}

export const CONTROL_PLANE_KIND: CatalogKind = {
  ...CONTROL_PLANE,
  words: ['controlplane', 'controlplanes', 'cp'],
  namespaced: false,
  plane: true,
};

/** The APIs that we serve. A group's code is loaded only when it is needed. */
export const CATALOG: CatalogGroup[] = [
  {
    alias: 'kubeflex',
    name: KUBEFLEX_GROUP,
    kinds: [CONTROL_PLANE_KIND],
    brings: [PLANEYARD_GROUP],
    load: async () => (await import('./kubeflex/group.ts')).kubeflex,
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
    load: async () => (await import('./karmada/group.ts')).karmada,
  },
  {
    alias: 'planeyard',
    name: PLANEYARD_GROUP,
    kinds: [{ ...DATA_STORE, words: ['datastore', 'datastores'], namespaced: false, plane: false }],
    load: async () => (await import('./planeyard/group.ts')).planeyard,
  },
];

export const CATALOG_KINDS = CATALOG.flatMap((group) => group.kinds);

export function groupOf({ apiVersion }: Kind): CatalogGroup | undefined {
  return CATALOG.find((group) => apiVersion.startsWith(`${group.name}/`));
}

export function catalogKindOf({ apiVersion, kind }: Kind): CatalogKind | undefined {
  return CATALOG_KINDS.find((known) => known.apiVersion === apiVersion && known.kind === kind);
}

/** Reads the value of `--controllers`. */
export function selectGroups(list = 'all'): CatalogGroup[] {
  const words = list.split(',').map((word) => word.trim().toLowerCase());
  const unknown = words.find(
    (word) => word !== 'all' && !CATALOG.some(({ alias, name }) => [alias, name].includes(word)),
  );
  if (unknown !== undefined) {
    const known = CATALOG.map(({ alias }) => alias).join(', ');
    throw new Error(`--controllers: there is no API group "${unknown}". Choose from ${known}, or all.`);
  }
  const named = CATALOG.filter(({ alias, name }) =>
    words.some((word) => [alias, name, 'all'].includes(word)),
  );
  return CATALOG.filter((group) => named.some((one) => one === group || one.brings?.includes(group.name)));
}
