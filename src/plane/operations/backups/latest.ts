import * as z from 'zod';
import { LATEST, latestOf } from '../../../backup/catalog.ts';
import { unlessHung } from '../../../backup/queue.ts';
import { asJson, Fact, type FactReader } from '../../../engine/facts.ts';
import type { PartScope } from '../../../engine/graph.ts';
import { LIST_PATIENCE_MS } from './listing.ts';
import type { BackupLocations } from './locations.ts';

/** So that a restore which starts again after a kill reads the same backup, whatever has been taken since. */
const RESOLVED = new Fact('restore.latest', asJson(z.object({ generation: z.int(), location: z.string() })));

/** The location that `latest` stood for in this generation of restore. */
export function resolvedLatest(facts: FactReader, generation: number | undefined): string | undefined {
  const resolved = RESOLVED.get(facts);
  return resolved?.generation === generation ? resolved?.location : undefined;
}

/** The location that a restore reads. Undefined if it asks for the latest, and there is none. */
export async function locateBackup(
  scope: PartScope,
  locations: BackupLocations,
  from: string,
  generation: number,
): Promise<string | undefined> {
  if (from !== LATEST) return locations.locate(from);
  const resolved = resolvedLatest(scope, generation);
  if (resolved !== undefined) return resolved;
  const over = new AbortController();
  const find = async (onProgress: () => void): Promise<string | undefined> =>
    // Release 0.1.0 took the word for a file's name, as of a link that the user keeps there.
    (await locations.has(LATEST, over.signal))
      ? LATEST
      : latestOf(await locations.list(over.signal, { onProgress }))?.name;
  const name = await unlessHung(locations.folder, find, LIST_PATIENCE_MS).finally(() => over.abort());
  if (name === undefined) return undefined;
  const location = locations.locate(name);
  await RESOLVED.set(scope, { generation, location });
  return location;
}
