export const DEFAULT_VERSION = '1.34.3';

/** The minors that the blueprint's flags suit, each with the release that stands for it. */
const RELEASES: Record<string, string> = {
  '1.29': '1.29.4',
  '1.30': '1.30.3',
  '1.31': '1.31.4',
  '1.32': '1.32.3',
  '1.33': '1.33.4',
  '1.34': DEFAULT_VERSION,
  '1.35': '1.35.2',
  '1.36': '1.36.2',
};

const MINORS = Object.keys(RELEASES);
export const RELEASE_VERSIONS = Object.values(RELEASES);
export const [OLDEST_MINOR] = MINORS;

export const VERSION_PATTERN = `^v?(${MINORS.join('|').replaceAll('.', '[.]')})([.](0|[1-9][0-9]?))?$`;
export const VERSION_RULE = `must be a Kubernetes version from ${OLDEST_MINOR} to ${MINORS.at(-1)}, such as "${DEFAULT_VERSION}" or "1.33"`;

/** `v1.33` gives `1.33.4`. */
export function fullVersion(version: string): string {
  const bare = version.replace(/^v/, '');
  return RELEASES[bare] ?? bare;
}

export function minorOf(version: string): string {
  return version.split('.').slice(0, 2).join('.');
}

/** A plane keeps its version while the spec names none, or only the minor that it has. */
export function wantedVersion(asked: string | undefined, current?: string): string {
  if (current && [undefined, minorOf(current)].includes(asked?.replace(/^v/, ''))) return current;
  return fullVersion(asked ?? DEFAULT_VERSION);
}

function numbersOf(version: string): { minor: number; patch: number } {
  const [, minor = 0, patch = 0] = version.split(/[.-]/).map(Number);
  return { minor, patch };
}

/** Why a plane whose data was written by one version must not move to another, if it must not. */
export function skewProblem(from: string, to: string): string | undefined {
  const [before, after] = [numbersOf(from), numbersOf(to)];
  if ((after.minor - before.minor || after.patch - before.patch) < 0)
    return `Kubernetes cannot go back from ${from} to ${to}. Ask for ${from} again, or restore a backup.`;
  if (after.minor > before.minor + 1)
    return `Kubernetes cannot skip a minor from ${from} to ${to}. Go to 1.${before.minor + 1} first.`;
  return undefined;
}
