import type { KubeflexRecord } from '../apis/control-plane/kubeflex/record.ts';
import type { InventoryEntry } from '../engine/ledger.ts';
import type { Managed } from '../engine/managed.ts';

// All that the use cases read of `status.record`.

export interface RecordedFacts {
  /** The versions that wrote the data, by product. */
  versions: Record<string, string>;
  /** The operation that holds the plane's lock. */
  lockHolder?: string;
  /** For a plane that KubeFlex made. */
  kubeflex?: KubeflexRecord;
}

/** Loaded on demand, since most commands need no fact and must start quickly. */
export async function loadFactReader(): Promise<(resource: Managed) => RecordedFacts> {
  const [{ VERSIONS }, { LOCK_HOLDER }, { KUBEFLEX_RECORD }] = await Promise.all([
    import('../plane/facts.ts'),
    import('../parts/operation.ts'),
    import('../apis/control-plane/kubeflex/record.ts'),
  ]);
  return ({ status }) => {
    const facts = status?.record?.facts ?? {};
    const reader = { recall: (name: string) => facts[name] };
    return {
      versions: VERSIONS.allIn(facts),
      lockHolder: LOCK_HOLDER.get(reader),
      kubeflex: KUBEFLEX_RECORD.get(reader),
    };
  };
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
