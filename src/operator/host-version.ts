import type { KubeClient } from '../kube/client.ts';

// The CRDs' rules use `optionalOldSelf`, which an earlier API server drops, and then cannot compile them.
const OLDEST_MINOR = 30;

/** Any later Kubernetes can be a host too. */
export const OLDEST_HOST = `1.${OLDEST_MINOR}`;

/** What an API server answers at `/version`. */
export interface HostVersion {
  gitVersion: string;
  major: string;
  minor: string;
}

export function hostVersion(client: KubeClient, signal: AbortSignal): Promise<HostVersion> {
  return client.request({ path: '/version', signal });
}

/** A vendor's suffix, as in v1.30.4-gke.1 or the minor `30+`, does not make it a release before 1.30. */
export function isTooOld({ gitVersion, major, minor }: HostVersion): boolean {
  // A build from an archive calls itself v0.0.0. One that tells nothing is given the benefit of the doubt.
  const [, found] = /^v?1\.(\d+)/.exec(gitVersion) ?? /^1\.(\d+)/.exec(`${major}.${minor}`) ?? [];
  return Number(found) < OLDEST_MINOR;
}

export async function requireHostVersion(client: KubeClient, signal: AbortSignal): Promise<void> {
  const version = await hostVersion(client, signal);
  if (!isTooOld(version)) return;
  throw new Error(
    `The cluster runs Kubernetes ${version.gitVersion}, and planeyard needs ${OLDEST_HOST} or later, so nothing was changed. Upgrade the cluster, or name another with --host.`,
  );
}
