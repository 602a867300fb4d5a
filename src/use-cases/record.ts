import type { InventoryEntry } from '../engine/ledger.ts';
import type { Managed } from '../engine/managed.ts';

// All that the use cases read of `status.record`.

export interface RecordedFacts {
  /** The versions that wrote the data, by product. */
  versions: Record<string, string>;
  /** The operation that holds the plane's lock. */
  lockHolder?: string;
}

/** Loaded on demand, since most commands need no fact and must start quickly. */
export async function loadFactReader(): Promise<(resource: Managed) => RecordedFacts> {
  const [{ VERSIONS }, { LOCK_HOLDER }] = await Promise.all([
    import('../plane/facts.ts'),
    import('../parts/operation.ts'),
  ]);
  return ({ status }) => {
    const facts = status?.record?.facts ?? {};
    return {
      versions: VERSIONS.allIn(facts),
      lockHolder: LOCK_HOLDER.get({ recall: (name) => facts[name] }),
    };
  };
}

/** The other facts speak of keys and volumes, which a dry run does not have. */
export function factsForDryRun({ status }: Managed): Record<string, string> {
  return Object.fromEntries(
    Object.entries(status?.record?.facts ?? {}).filter(([name]) => /version$/i.test(name)),
  );
}

export function inventoryOf({ status }: Managed): InventoryEntry[] {
  return status?.record?.inventory ?? [];
}
