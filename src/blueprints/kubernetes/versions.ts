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

export const VERSION_PATTERN = `^v?(${MINORS.join('|').replaceAll('.', '[.]')})([.](0|[1-9][0-9]?))?$`;
export const VERSION_RULE = `must be a Kubernetes version from ${MINORS[0]} to ${MINORS.at(-1)}, such as "${DEFAULT_VERSION}" or "1.33"`;

/** `v1.33` gives `1.33.4`. */
export function fullVersion(version: string): string {
  const bare = version.replace(/^v/, '');
  return RELEASES[bare] ?? bare;
}

export function minorOf(version: string): string {
  return version.split('.').slice(0, 2).join('.');
}

/** Why a plane whose data was written by one version must not move to another, if it must not. */
export function skewProblem(from: string, to: string): string | undefined {
  const [before = 0, after = 0] = [from, to].map((version) => Number(version.split('.')[1]));
  if (after < before)
    return `Kubernetes cannot go back from ${from} to ${to}. Ask for ${minorOf(from)} again.`;
  if (after > before + 1)
    return `Kubernetes cannot skip a minor from ${from} to ${to}. Go to 1.${before + 1} first.`;
  return undefined;
}
