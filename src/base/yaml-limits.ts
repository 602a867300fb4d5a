import { MIB } from './disk.ts';

export interface YamlLimits {
  characters: number;
  lines: number;
  /** Empty ones count too. */
  documents: number;
  /** Scalars, signs, comments and runs of white space. */
  tokens: number;
  /** What aliases may add, in characters. Each node counts as 32 besides its own text. */
  expansion: number;
}

/** For files that a person gives to a command. */
const FILE_LIMITS: YamlLimits = {
  characters: Infinity,
  lines: 1_000_000,
  documents: 100_000,
  tokens: Infinity,
  expansion: 16 * MIB,
};

// The operator reads the next two for one resource, while all others wait.

export const SECRET_LIMITS: YamlLimits = {
  characters: MIB,
  lines: 20_000,
  documents: 100,
  tokens: 50_000,
  expansion: MIB,
};

export const CRD_LIMITS: YamlLimits = {
  characters: 8 * MIB,
  lines: 200_000,
  documents: 1000,
  tokens: 1_000_000,
  expansion: MIB,
};

/** Throws an error that points at an offset in the text. */
export type Refuse = (offset: number, problem: string) => never;

const count = (limit: number): string => limit.toLocaleString('en');

const PROBLEMS: Record<keyof YamlLimits, (limit: number) => string> = {
  characters: (limit) => `the input is larger than the limit of ${limit / MIB} MiB. Make it smaller.`,
  lines: (limit) => `the input has more than the limit of ${count(limit)} lines. Make it smaller.`,
  documents: (limit) =>
    `the input has more than the limit of ${count(limit)} documents, counting empty ones. Remove those, or make it smaller.`,
  tokens: (limit) =>
    `the input has more than the limit of ${count(limit)} values and signs. Make it smaller.`,
  expansion: (limit) => `aliases expand past ${limit / MIB} MiB. Use fewer of them.`,
};

/** What is left to all the texts of one input, such as the files of a folder or of an archive. */
export class YamlBudget {
  private readonly spent = { characters: 0, lines: 0, documents: 0, tokens: 0, expansion: 0 };

  constructor(readonly limits = FILE_LIMITS) {}

  /** Returns the problem, if this passes the limit. */
  spend(what: keyof YamlLimits, amount = 1): string | undefined {
    this.spent[what] += amount;
    return this.spent[what] > this.limits[what] ? PROBLEMS[what](this.limits[what]) : undefined;
  }
}
