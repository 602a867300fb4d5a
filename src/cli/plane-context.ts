import { describeRef } from '../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../kube/secrets.ts';
import { editorOf, type Host } from './host/host.ts';
import type { Owner } from './kubeconfig/ownership.ts';
import type { Session } from './session.ts';
import type { Resource, Subject } from './subject.ts';

export function ownerFor(host: Host, subject: Subject): Owner {
  return { host: host.id, plane: subject.key };
}

/** The plane's admin kubeconfig, in a form that works from where the CLI runs. */
export async function adminKubeconfig(
  session: Session,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<string> {
  const source = resource.status?.secretRef;
  if (!source)
    throw new Error(
      `${subject.label} has no kubeconfig yet. See why with: planeyard describe ${subject.label}`,
    );
  const ref = secretRef(source.namespace, source.name);
  const entries = textOfSecret(await host.client.get<Secret>(ref, { signal: session.signal }));
  const kubeconfig = entries[source.key ?? 'kubeconfig'];
  if (!kubeconfig)
    throw new Error(
      `${describeRef(ref)} holds no kubeconfig. See why with: planeyard describe ${subject.label}`,
    );
  return kubeconfig;
}

export async function addPlaneContext(
  session: Session,
  host: Host,
  subject: Subject,
  resource: Resource,
  select: boolean,
): Promise<void> {
  const kubeconfig = await adminKubeconfig(session, host, subject, resource);
  await editorOf(session).addContext({
    name: subject.contextName,
    kubeconfig,
    owner: ownerFor(host, subject),
    select,
  });
}
