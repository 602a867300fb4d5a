import type { KubeflexRecord } from '../apis/control-plane/kubeflex/record.ts';
import type { InventoryEntry } from '../engine/ledger.ts';
import type { Managed } from '../engine/managed.ts';
import type { PlaneRequests } from '../plane/operations/requests.ts';

// All that the use cases read of `status.record`.

export interface RecordedFacts {
  /** The versions that wrote the data, by product. */
  versions: Record<string, string>;
  /** The operation that holds the plane's lock. */
  lockHolder?: string;
  /** Its operator reads `spec.requests`. Known only once something has been asked of the plane. */
  countsRequests: boolean;
  /** For a plane that KubeFlex made. */
  kubeflex?: KubeflexRecord;
}

/** Loaded on demand, since most commands need no fact and must start quickly. */
export async function loadFactReader(): Promise<(resource: Managed) => RecordedFacts> {
  const [{ VERSIONS }, { LOCK_HOLDER }, { KUBEFLEX_RECORD }, { COUNTERS }] = await Promise.all([
    import('../plane/facts.ts'),
    import('../parts/operation.ts'),
    import('../apis/control-plane/kubeflex/record.ts'),
    import('../plane/operations/requests.ts'),
  ]);
  return ({ status }) => {
    const facts = status?.record?.facts ?? {};
    const reader = { recall: (name: string) => facts[name] };
    return {
      versions: VERSIONS.allIn(facts),
      lockHolder: LOCK_HOLDER.get(reader),
      countsRequests: COUNTERS.get(reader) !== undefined,
      kubeflex: KUBEFLEX_RECORD.get(reader),
    };
  };
}

/** What manifests and commands have asked of a plane, whether or not the operator has seen it. */
export async function requestsTo(plane: Managed): Promise<PlaneRequests> {
  return (await import('../plane/operations/requests.ts')).requestsOf(plane);
}

/** The settings of the etcd that a plane is leaving, which its spec no longer has. */
export async function formerEtcdSettings({ status }: Managed): Promise<object | undefined> {
  const { ETCD_SETTINGS } = await import('../apis/control-plane/plane-store.ts');
  return ETCD_SETTINGS.get({ recall: (name) => status?.record?.facts?.[name] });
}

/** The other facts speak of keys and volumes, which a dry run does not have. */
export function factsForDryRun({ status }: Managed): Record<string, string> {
  return Object.fromEntries(
    Object.entries(status?.record?.facts ?? {}).filter(([name]) => /version$|^kubeflex\./i.test(name)),
  );
}

export function inventoryOf({ status }: Managed): InventoryEntry[] {
  return status?.record?.inventory ?? [];
}
