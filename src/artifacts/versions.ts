import compare from 'semver/functions/compare.js';
import satisfies from 'semver/functions/satisfies.js';
import valid from 'semver/functions/valid.js';
import type { Program } from './program.ts';

type Wanted = Pick<Program, 'version' | 'accepts'>;

export function isAcceptable({ version, accepts }: Wanted, offered: string): boolean {
  return accepts === undefined ? offered === version : satisfies(offered, accepts);
}

export function isWithinRange({ accepts }: Wanted, version: string): boolean {
  return accepts === undefined || satisfies(version, accepts);
}

/** The acceptable ones of these versions: the one wanted, then the newest first. */
export function bestFirst(wanted: Wanted, offered: string[]): string[] {
  const acceptable = [...new Set(offered)].filter((version) => isAcceptable(wanted, version));
  const others = acceptable.filter((version) => version !== wanted.version);
  return [...acceptable.filter((version) => version === wanted.version), ...newestFirst(others)];
}

export function newestFirst(versions: string[]): string[] {
  return [...new Set(versions)].filter((version) => valid(version)).sort((a, b) => compare(b, a));
}

/** The first version in a program's output. A vendor's suffix (`-eks-1`, `+k3s1`) is dropped. */
export function versionIn(output: string): string | undefined {
  return /(?<!\d)\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?/.exec(output)?.[0];
}

export function describeWanted(program: Program): string {
  const { name, version, accepts } = program;
  if (accepts === undefined) return `${name} ${version}`;
  return isAcceptable(program, version) ? `${name} ${version} (or ${accepts})` : `${name} ${accepts}`;
}
