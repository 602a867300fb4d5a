import { type Storage, UNFINISHED, within } from './storage.ts';

export type Occasion = 'scheduled' | 'requested' | 'upgrade';

/** Backups that replace one another. The id keeps a new plane from pruning those of an earlier one of its name. */
export interface Series {
  plane: string;
  id: string;
  /** What the CLI writes is `manual`, and is never pruned. */
  occasion: Occasion | 'manual';
}

const EXTENSION = '.backup';
const TIME = /^\d{8}T\d{9}Z$/;

const startOf = ({ plane, id, occasion }: Series): string => `${plane}-${id.slice(0, 8)}-${occasion}-`;

/** Within a series, names sort by time. */
export function backupName(series: Series, time: Date): string {
  return `${startOf(series)}${time.toISOString().replace(/[-:.]/g, '')}${EXTENSION}`;
}

/** Call it only after writing `latest`, which stays whatever the clock has done. Other files are never touched. */
export async function prune(
  storage: Storage,
  folder: string,
  series: Series,
  { keep, latest }: { keep: number; latest: string },
): Promise<void> {
  const start = startOf(series);
  const isOurs = (name: string): boolean =>
    name.endsWith(EXTENSION) && TIME.test(name.slice(start.length, -EXTENSION.length));
  const names = (await storage.list(folder, start)).filter((name) => name !== latest).sort();
  const unfinished = names.filter((name) => UNFINISHED.test(name) && isOurs(name.replace(UNFINISHED, '')));
  const oldest = names
    .filter(isOurs)
    .reverse()
    .slice(keep - 1);
  for (const name of [...unfinished, ...oldest]) await storage.remove(within(folder, name));
}
