import { splitLocation, type Storage, within } from './storage.ts';

export const OCCASIONS = ['scheduled', 'requested', 'upgrade'] as const;
export type Occasion = (typeof OCCASIONS)[number];

/** Backups that replace one another. The id keeps a new plane from pruning those of an earlier one of its name. */
export interface Series {
  plane: string;
  id: string;
  /** What the CLI writes is `manual`, and is never pruned. */
  occasion: Occasion | 'manual' | 'replaced';
}

export const EXTENSION = '.backup';
const GENERATED = /^(.+)-([0-9a-f]{8})-([a-z]+)-(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\d)(\d{3})Z\.backup$/;

const startOf = ({ plane, id, occasion }: Series): string => `${plane}-${id.slice(0, 8)}-${occasion}-`;

/** Within a series, names sort by time. */
export function backupName(series: Series, time: Date): string {
  return `${startOf(series)}${time.toISOString().replace(/[-:.]/g, '')}${EXTENSION}`;
}

/** What a name that `backupName` gave says. Its `id` is the start of the plane's. */
export function parseName(
  name: string,
): { plane: string; id: string; occasion: string; time: string } | undefined {
  const [, plane, id = '', occasion = '', year, month, dayAndHour, minute, second, fraction] =
    GENERATED.exec(name) ?? [];
  const time = `${year}-${month}-${dayAndHour}:${minute}:${second}.${fraction}Z`;
  return plane === undefined || Number.isNaN(Date.parse(time)) ? undefined : { plane, id, occasion, time };
}

/** Call it only after writing `latest`, which stays whatever the clock has done. Other files are never touched. */
export async function prune(
  storage: Storage,
  folder: string,
  series: Series,
  { keep, latest }: { keep: number; latest: string },
): Promise<void> {
  const oldest = (await storage.list(folder, startOf(series)))
    .map(({ name }) => name)
    .filter((name) => name !== latest && parseName(name)?.plane === series.plane)
    .sort()
    .reverse()
    .slice(keep - 1);
  for (const name of oldest) await storage.remove(within(folder, name));
}

/**
 * Removes what killed writers have left of this location, and of the plane's other backups beside it. The caller
 * vouches that nobody still writes those that `isDead` names. It never fails: a backup matters more than a clean folder,
 * and a bucket's policy may not let uploads be listed.
 */
export async function sweep(
  storage: Storage,
  location: string,
  isDead: (name: string) => boolean = () => false,
): Promise<void> {
  const [folder, own] = splitLocation(location);
  const plane = parseName(own)?.plane;
  for (const { name, id, abandoned } of await storage.unfinished(folder, plane ?? own).catch(() => [])) {
    const isRelated = name === own || (plane !== undefined && parseName(name)?.plane === plane);
    if (isRelated && (abandoned || isDead(name)))
      await storage.discard(within(folder, name), id).catch(() => {});
  }
}
