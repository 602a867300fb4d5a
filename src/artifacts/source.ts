import type { InstalledProgram, ObtainOptions, Program } from './program.ts';

/** One of the places that programs come from. */
export interface Source {
  /** What to call it in a message. */
  label(program: Program): string;
  /** Throws NotOnOfferError when it definitely lacks the program. Any other error may pass. */
  obtain(program: Program, options: ObtainOptions): Promise<InstalledProgram>;
  /** What the user could do to make it serve, as a clause that follows "To fix it,". */
  remedy(program: Program, permanent: boolean): Promise<string | undefined>;
}
