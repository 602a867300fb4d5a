import { parseDuration } from '../../base/duration.ts';
import { OperatedPlane } from '../operate.ts';
import { adminKubeconfig } from '../plane-context.ts';
import type { Session } from '../session.ts';
import { findResource, type NamespaceOptions, Subject } from '../subject.ts';
import type { User } from '../user-credential.ts';
import { waitForApi } from '../wait.ts';

interface KubeconfigOptions extends NamespaceOptions {
  user?: string;
  group?: string[];
  ttl?: string;
}

const LONGEST_TTL = '30d';
// X.509's bound on a common name and on an organization.
const NAME = /^\P{Cc}{1,64}$/u;

export async function kubeconfig(session: Session, name: string, options: KubeconfigOptions): Promise<void> {
  const user = userOf(options);
  const { host, subject, resource } = user
    ? await OperatedPlane.find(session, name, options, 'issue certificates')
    : {
        subject: Subject.parse(name, options),
        ...(await findResource(session, Subject.parse(name, options))),
      };
  const plane = await waitForApi(session, host, subject, resource);
  const admin = await adminKubeconfig(session, host, subject, plane);
  if (!user) return session.print(admin);
  const { userKubeconfig } = await import('../user-credential.ts');
  session.print(await userKubeconfig(session, { host, subject, resource: plane }, admin, user));
}

function userOf({ user, group, ttl }: KubeconfigOptions): User | undefined {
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
    if (name.startsWith('system:')) {
      throw new Error(
        `"${name}" is one of Kubernetes' own names, which may be an admin's. Choose one that does not start with "system:", or leave out --user for the admin's kubeconfig.`,
      );
    }
  }
  const lifetimeMs = parseDuration(ttl ?? '1h');
  if (lifetimeMs < 1000 || lifetimeMs > parseDuration(LONGEST_TTL))
    throw new Error(`--ttl must be from 1s to ${LONGEST_TTL}, since a certificate cannot be taken back.`);
  return { name: user, groups: group ?? [], lifetimeMs };
}
