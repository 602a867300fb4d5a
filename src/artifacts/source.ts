import type { InstalledProgram, ObtainOptions, Program } from './program.ts';

/** One of the places that programs come from. */
export interface Source {
  /** What to call it in a message. */
  label(program: Program): string;
  /** Throws NotOnOfferError when it definitely lacks the program. Any other error may pass. */
  obtain(program: Program, options: ObtainOptions): Promise<InstalledProgram>;
  /** What the user could do to make it serve, as a clause that follows "To fix it,". */
  remedy(program: Program, failure: unknown): Promise<string | undefined>;
}

/** One that downloads into the cache. */
export interface RemoteSource extends Source {
  readonly name: SourceName;
  /** Whether it is a place for such a program at all. One that is not goes unmentioned. */
  carries(program: Program): boolean;
  /** Why it is not expected to have the program here, as far as that is known without asking a server. */
  lack(program: Program): Promise<string | undefined>;
  cached(program: Program): Promise<InstalledProgram | undefined>;
  cachedVersions(program: Program): Promise<string[]>;
  /** Asks for all its versions of the program, if it is a source that lists them. */
  offers?(program: Program, signal?: AbortSignal): Promise<string[]>;
}

/** In their default order. */
export const SOURCE_NAMES = ['conda-forge', 'image', 'release'] as const;
export type SourceName = (typeof SOURCE_NAMES)[number];
