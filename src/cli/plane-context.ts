import { setTimeout as delay } from 'node:timers/promises';
import { hasCode, messageOf } from '../base/errors.ts';
import { toYaml } from '../base/yaml.ts';
import { KubeClient } from '../kube/client.ts';
import { parseKubeconfig } from '../kube/kubeconfig-format.ts';
import { connectionFromSecret } from '../kube/kubeconfig.ts';
import { describeRef, type ObjectRef } from '../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../kube/secrets.ts';
import { startForwarder } from './forwarder.ts';
import { editorOf, type Host } from './host/host.ts';
import type { Owner } from './kubeconfig/ownership.ts';
import type { Session } from './session.ts';
import { type Resource, runsElsewhere, Subject } from './subject.ts';

const REACH_PATIENCE_MS = 3000;

export function ownerFor(host: Host, subject: Subject): Owner {
  return { host: host.id, plane: subject.key };
}

async function storedKubeconfig(
  session: Session,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<{ kubeconfig: string; ref: ObjectRef }> {
  const source = resource.status?.secretRef;
  if (!source)
    throw new Error(
      `${subject.label} has no kubeconfig yet. See why with: planeyard describe ${subject.label}`,
    );
  const ref = secretRef(source.namespace, source.name);
  const entries = textOfSecret(await host.client.get<Secret>(ref, { signal: session.signal }));
  const kubeconfig = entries[source.key ?? subject.kind.kubeconfigKey ?? 'kubeconfig'];
  if (!kubeconfig)
    throw new Error(
      `${describeRef(ref)} holds no kubeconfig. See why with: planeyard describe ${subject.label}`,
    );
  return { kubeconfig, ref };
}

/** The plane's admin kubeconfig, in a form that works from where the CLI runs. */
export async function adminKubeconfig(
  session: Session,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<string> {
  const { kubeconfig, ref } = await storedKubeconfig(session, host, subject, resource);
  // One that sleeps answers nowhere, which says nothing of its address.
  if (resource.spec?.sleep) return kubeconfig;
  const service = resource.status?.apiServerService?.name;
  if (host.local || runsElsewhere(resource) || !service || (await answers(kubeconfig, session.signal)))
    return kubeconfig;
  const port = await startForwarder(session, ownerFor(host, subject), {
    context: host.context,
    namespace: ref.namespace ?? '',
    service,
  });
  session.note(
    `${subject.label} cannot be reached from here at ${resource.status?.url}, so it is forwarded to a port on this machine.`,
  );
  const config = parseKubeconfig(kubeconfig, describeRef(ref));
  for (const { cluster } of config.clusters) cluster.server = `https://127.0.0.1:${port}`;
  return toYaml(config);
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

/** Puts renewed certificates in the contexts that these planes have. A command that fails at this still works. */
export async function refreshContexts(session: Session, host: Host, planes: Resource[]): Promise<void> {
  const editor = editorOf(session);
  try {
    const contexts = await editor.contexts();
    const requests = planes.map(async (plane) => {
      const subject = Subject.of(plane);
      const owner = contexts.find(({ name }) => name === subject?.contextName)?.owner;
      if (!subject || owner?.host !== host.id || owner.plane !== subject.key) return [];
      // Whoever may list planes need not be allowed to read their Secrets.
      const stored = await storedKubeconfig(session, host, subject, plane).catch(() => undefined);
      return stored ? [{ name: subject.contextName, kubeconfig: stored.kubeconfig, owner }] : [];
    });
    const found = (await Promise.all(requests)).flat();
    if (found.length > 0) await editor.refreshCredentials(found);
  } catch (error) {
    session.note(`warning: contexts were not refreshed: ${messageOf(error)}`);
  }
}

async function answers(kubeconfig: string, signal: AbortSignal): Promise<boolean> {
  const client = new KubeClient(connectionFromSecret(kubeconfig, "the plane's kubeconfig"));
  try {
    // A node port or a load balancer that was made a moment ago may refuse the first tries.
    const deadline = Date.now() + REACH_PATIENCE_MS;
    for (;;) {
      try {
        await client.request({ path: '/version', timeoutMs: REACH_PATIENCE_MS, signal });
        return true;
      } catch (error) {
        if (!hasCode(error, 'ECONNREFUSED') || Date.now() > deadline) return false;
        await delay(100, undefined, { signal });
      }
    }
  } finally {
    client.close();
  }
}
