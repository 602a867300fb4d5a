import { ALWAYS_RUN, ON_REQUEST } from '../plane/features/karmada/spec.ts';

// Releases that cannot start with what we give them. OCM's are among its gaps.

const OLDEST = {
  // Its metrics adapter got --metrics-bind-address last of all.
  Karmada: { major: 1, minor: 13, fault: 'lacks flags that we set' },
  // For --shutdown-send-retry-after. Our one later flag is left out where it is unknown.
  'kube-apiserver': { major: 1, minor: 23, fault: 'lacks flags that we set' },
  // It refuses keys that it does not know, and sync.toHost.endpointSlices came last.
  vcluster: { major: 0, minor: 30, fault: 'cannot read the configuration that we write' },
};

export type Upstream = keyof typeof OLDEST;

/** By the name of a program, or the last part of its image's. */
export function upstreamOf(name: string): Upstream | undefined {
  if ([...ALWAYS_RUN, ...ON_REQUEST].some((component) => name === `karmada-${component}`)) return 'Karmada';
  if (/^vcluster(-oss|-pro)?$/.test(name)) return 'vcluster';
  return name === 'kube-apiserver' ? name : undefined;
}

export function oldestOf(upstream: Upstream): string {
  return `${OLDEST[upstream].major}.${OLDEST[upstream].minor}`;
}

/** Undefined too for a tag that is no release, such as `latest` or an unstamped build's `v0.0.0-master`. */
export function whyTooOld(upstream: Upstream, tag = ''): string | undefined {
  const { major, minor, fault } = OLDEST[upstream];
  const [, version, first, second] = /^v?(?!0\.0\.)((\d+)\.(\d+)\.\d+)/.exec(tag) ?? [];
  const isOlder = version !== undefined && (Number(first) - major || Number(second) - minor) < 0;
  return isOlder ? `${upstream} ${version} ${fault}` : undefined;
}

/** As admission words a problem. */
export function versionProblems(path: string, upstream: Upstream, tag: string | undefined): string[] {
  const cause = whyTooOld(upstream, tag);
  return cause ? [`${path}: ${cause}; ask for ${oldestOf(upstream)} or later`] : [];
}

/** An image of another name is the user's own build, whose tags need not be upstream's versions. */
export function imageProblems(path: string, image = ''): string[] {
  const [, name = '', tag] = /([^/:@]+):([^/:@]+)(@.*)?$/.exec(image) ?? [];
  const upstream = upstreamOf(name);
  return upstream ? versionProblems(path, upstream, tag) : [];
}

/** A resource keeps the version that it has, so that it can still be edited. */
export function newProblems<Resource>(
  problemsOf: (resource: Resource) => string[],
  resource: Resource,
  previous: Resource | undefined,
): string[] {
  const earlier = previous ? problemsOf(previous) : [];
  return problemsOf(resource).filter((problem) => !earlier.includes(problem));
}
