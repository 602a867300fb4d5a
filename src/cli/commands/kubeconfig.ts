import { adminKubeconfig } from '../plane-context.ts';
import type { Session } from '../session.ts';
import { findResource, type NamespaceOptions, Subject } from '../subject.ts';
import { waitForApi } from '../wait.ts';

export async function kubeconfig(session: Session, name: string, options: NamespaceOptions): Promise<void> {
  const subject = Subject.parse(name, options);
  const { host, resource } = await findResource(session, subject);
  session.print(
    await adminKubeconfig(session, host, subject, await waitForApi(session, host, subject, resource)),
  );
}
