import { parseDuration } from '../base/duration.ts';
import type { Call } from './call.ts';
import { OperatedPlane } from './operate.ts';
import { adminKubeconfig } from './plane-context.ts';
import { findResource, type NamespaceOptions, Subject } from './subject.ts';
import type { User } from './user-credential.ts';
import { waitForKubeconfig } from './wait.ts';

export interface KubeconfigOptions extends NamespaceOptions {
  user?: string;
  group?: string[];
  ttl?: string;
  /** Allows Kubernetes' own names, such as the group `system:masters`, in a plane that is thrown away. */
  mayBeSystem?: boolean;
}

const LONGEST_TTL = '30d';
// X.509's bound on a common name and on an organization.
const NAME = /^\P{Cc}{1,64}$/u;

/** An admin's, or with `user` one that lasts for a short time. The plane need not be Ready. */
export async function issueKubeconfig(call: Call, name: string, options: KubeconfigOptions): Promise<string> {
  const user = userOf(options);
  const subject = Subject.parse(name, options);
  const { host, resource } = await (user
    ? OperatedPlane.find(call, name, options, 'issue certificates')
    : findResource(call, subject));
  const plane = await waitForKubeconfig(call, host, subject, resource);
  const admin = await adminKubeconfig(call, host, subject, plane);
  if (!user) return admin;
  const { userKubeconfig } = await import('./user-credential.ts');
  return userKubeconfig(call, { host, subject, resource: plane }, admin, user);
}

function userOf({ user, group, ttl, mayBeSystem }: KubeconfigOptions): User | undefined {
  if (user === undefined) {
    if (group || ttl !== undefined)
      throw new Error('--group and --ttl describe a user. Name one with --user.');
    return undefined;
  }
  for (const name of [user, ...(group ?? [])]) {
    if (!NAME.test(name) || name.trim() !== name) {
      throw new Error(
        `${JSON.stringify(name)} cannot name a user or a group. Use 1 to 64 characters, with no space at either end.`,
      );
    }
    if (name.startsWith('system:') && !mayBeSystem) {
      throw new Error(
        `"${name}" is one of Kubernetes' own names, which may be an admin's. Choose one that does not start with "system:", or leave out --user for the admin's kubeconfig.`,
      );
    }
  }
  const lifetimeMs = parseDuration(ttl ?? '1h');
  if (lifetimeMs < 1000 || lifetimeMs > parseDuration(LONGEST_TTL))
    throw new Error(`--ttl must be from 1s to ${LONGEST_TTL}, since a certificate cannot be revoked.`);
  return { name: user, groups: group ?? [], lifetimeMs };
}
