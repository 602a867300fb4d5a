import { setTimeout as delay } from 'node:timers/promises';
import { isAdopted } from '../apis/control-plane/names.ts';
import { hasCode, messageOf } from '../base/errors.ts';
import { toYaml } from '../base/yaml.ts';
import { isApiError } from '../kube/api-error.ts';
import { KubeClient } from '../kube/client.ts';
import { TENANT_LIMITS } from '../kube/limits.ts';
import { holds } from '../kube/conditions.ts';
import { parseKubeconfig } from '../kube/kubeconfig-format.ts';
import { connectionFromSecret, connectionOf, loadKubeconfig, renderKubeconfig } from '../kube/kubeconfig.ts';
import { describeRef, type ObjectRef } from '../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../kube/secrets.ts';
import type { Call } from './call.ts';
import { startForwarder } from './forwarder.ts';
import { editorOf, type Host } from './host.ts';
import { runsElsewhere } from './kinds.ts';
import type { Owner } from './kubeconfig/ownership.ts';
import type { Claim } from './kubeconfig/takeover.ts';
import { type Resource, Subject } from './subject.ts';

const REACH_PATIENCE_MS = 3000;

export function ownerFor(host: Host, subject: Subject): Owner {
  return { host: host.id, plane: subject.key };
}

async function storedKubeconfig(
  call: Call,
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
  const entries = textOfSecret(await host.client.get<Secret>(ref, { signal: call.signal }));
  const isHost = resource.spec?.type === 'host';
  const kubeconfig =
    entries[(isHost ? source.inClusterKey : source.key) ?? subject.kind.kubeconfigKey ?? 'kubeconfig'];
  if (!kubeconfig)
    throw new Error(
      `${describeRef(ref)} holds no kubeconfig. See why with: planeyard describe ${subject.label}`,
    );
  return { kubeconfig: isHost ? throughHostAddress(kubeconfig, host, subject) : kubeconfig, ref };
}

/** A plane of type host has a kubeconfig for pods only. Its token is good at the address that we use, too. */
function throughHostAddress(kubeconfig: string, { client }: Host, { contextName: name }: Subject): string {
  const { token, ca: ownCa = '' } = connectionFromSecret(kubeconfig, `the kubeconfig of ${name}`);
  const { server, ca = '', tlsServerName, insecure } = client.connection;
  const names = { cluster: name, user: name, context: name };
  return renderKubeconfig({ server, ca: insecure ? ownCa : ca, tlsServerName, token, names });
}

const caOf = (kubeconfig: string): string | undefined =>
  connectionFromSecret(kubeconfig, "the plane's kubeconfig").ca;

/** Which entries besides our own a plane's may replace. kflex replaces a namesake's without asking. */
export function claimOf(call: Call, host: Host, ca?: string): Claim {
  return { ca, hostContext: host.context, overwrite: call.asKflex ? 'planes' : undefined };
}

/** The plane's admin kubeconfig, in a form that works from where the CLI runs. */
export async function adminKubeconfig(
  call: Call,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<string> {
  const { kubeconfig, ref } = await storedKubeconfig(call, host, subject, resource);
  // One that sleeps answers nowhere, which says nothing of its address.
  if (resource.spec?.sleep) return kubeconfig;
  if (resource.spec?.type === 'external' && !(await answers(kubeconfig, call.signal)))
    call.note(
      `warning: ${subject.label} was adopted at ${resource.status?.url}, which does not answer from here.`,
    );
  const { name: service, namespace = ref.namespace ?? '' } = resource.status?.apiServerService ?? {};
  const isKubeflexs = holds(resource, 'NotMigrated');
  // A health check does not wake an idle plane.
  const path = resource.spec?.sleepAfter ? '/livez/ping' : undefined;
  if (
    host.local ||
    runsElsewhere(resource) ||
    !service ||
    (await answers(kubeconfig, call.signal, isKubeflexs, path))
  )
    return kubeconfig;
  const port = await startForwarder(call, ownerFor(host, subject), {
    context: host.context,
    namespace,
    service,
  });
  call.note(
    `${subject.label} cannot be reached from here at ${resource.status?.url}, so it is forwarded to a port on this machine.`,
  );
  const config = parseKubeconfig(kubeconfig, describeRef(ref));
  for (const { cluster } of config.clusters) {
    // KubeFlex's certificates name no IP address.
    if (isKubeflexs) cluster['tls-server-name'] ??= URL.parse(cluster.server ?? '')?.hostname;
    cluster.server = `https://127.0.0.1:${port}`;
  }
  return toYaml(config);
}

interface ContextChoices {
  name?: string;
  overwrite?: boolean;
  /** False leaves the current context as it is. */
  select?: boolean;
  returnsOnDelete?: boolean;
}

export async function addPlaneContext(
  call: Call,
  host: Host,
  subject: Subject,
  resource: Resource,
  select: boolean,
  { name = subject.contextName, overwrite, returnsOnDelete }: ContextChoices = {},
): Promise<void> {
  if (name === host.context)
    throw new Error(
      `Context ${name} leads to the host, so no plane can have it. Rename it: planeyard ctx rename ${name} NEW`,
    );
  const kubeconfig = await adminKubeconfig(call, host, subject, resource);
  // Entries that lead to an adopted cluster are the user's own, with keys that we could not give back.
  const usual = isAdopted(resource.spec ?? {}) ? undefined : claimOf(call, host, caOf(kubeconfig));
  const claim: Claim | undefined = overwrite ? { overwrite: 'all' } : usual;
  await editorOf(call).addContext({
    name,
    kubeconfig,
    owner: ownerFor(host, subject),
    select,
    returnsOnDelete,
    claim,
  });
}

/** Adds or refreshes a context that leads to the plane, if it needs one, and returns its name. */
export async function selectPlaneContext(
  call: Call,
  host: Host,
  subject: Subject,
  resource: Resource,
  choices: ContextChoices = {},
): Promise<string> {
  const { name = subject.contextName, overwrite, select = true } = choices;
  const { type } = resource.spec ?? {};
  const selected = type === 'host' ? host.context : name;
  const isThere =
    type === 'host' ||
    (type === 'external' && !overwrite && (await isUsersOwn(call, host, subject, resource, name)));
  if (!isThere) await addPlaneContext(call, host, subject, resource, select, choices);
  else if (select) await editorOf(call).select(selected);
  return selected;
}

/** A cluster is often adopted under the name of the context that the user has for it. */
async function isUsersOwn(
  call: Call,
  host: Host,
  subject: Subject,
  resource: Resource,
  name: string,
): Promise<boolean> {
  if (!(await editorOf(call).contexts()).some((it) => it.name === name && !it.owner)) return false;
  const { kubeconfigFiles, env } = call.settings;
  const own = await connectionOf(await loadKubeconfig(kubeconfigFiles), env, name).catch(() => undefined);
  const { kubeconfig, ref } = await storedKubeconfig(call, host, subject, resource);
  const { server, ca } = connectionFromSecret(kubeconfig, describeRef(ref));
  return own !== undefined && (own.server === server || (ca !== undefined && own.ca === ca));
}

/** Before a plane is deleted, while its CA can still show which of kflex's entries are the plane's. */
export async function takeOverContexts(
  call: Call,
  host: Host,
  subject: Subject,
  resource: Resource | undefined,
): Promise<void> {
  if (isAdopted(resource?.spec ?? {})) return;
  const ca =
    resource &&
    (await storedKubeconfig(call, host, subject, resource)
      .then(({ kubeconfig }) => caOf(kubeconfig))
      .catch(() => undefined));
  const claim = { ca, hostContext: host.context };
  await editorOf(call).takeOver(subject.contextName, ownerFor(host, subject), claim);
}

/** Puts renewed certificates in the contexts that these planes have. A command that fails at this still works. */
export async function refreshContexts(call: Call, host: Host, planes: Resource[]): Promise<void> {
  const editor = editorOf(call);
  try {
    const contexts = await editor.contexts();
    const requests = planes.map(async (plane) => {
      const subject = Subject.of(plane);
      const owner = contexts.find(({ name }) => name === subject?.contextName)?.owner;
      if (!subject || owner?.host !== host.id || owner.plane !== subject.key) return [];
      // Whoever may list planes need not be allowed to read their Secrets.
      const stored = await storedKubeconfig(call, host, subject, plane).catch(() => undefined);
      return stored ? [{ name: subject.contextName, kubeconfig: stored.kubeconfig, owner }] : [];
    });
    const found = (await Promise.all(requests)).flat();
    if (found.length > 0) await editor.refreshCredentials(found);
  } catch (error) {
    call.note(`warning: contexts were not refreshed: ${messageOf(error)}`);
  }
}

/** kubectl finds the issuer of KubeFlex's certificate, and Node does not. */
async function answers(
  kubeconfig: string,
  signal: AbortSignal,
  isKubeflexs = false,
  path = '/version',
): Promise<boolean> {
  const client = new KubeClient(connectionFromSecret(kubeconfig, "the plane's kubeconfig"), {
    limits: TENANT_LIMITS,
  });
  try {
    // A node port or a load balancer that was made a moment ago may refuse the first tries.
    const deadline = Date.now() + REACH_PATIENCE_MS;
    for (;;) {
      try {
        await client.request({ path, timeoutMs: REACH_PATIENCE_MS, signal });
        return true;
      } catch (error) {
        if (isKubeflexs && hasCode(error, 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY')) return true;
        // An API server that is stopping turns requests away, or drops them.
        if (isApiError(error, 429)) return true;
        const mayPass = ['ECONNREFUSED', 'ECONNRESET'].some((code) => hasCode(error, code));
        if (!mayPass || Date.now() > deadline) return false;
        await delay(100, undefined, { signal });
      }
    }
  } finally {
    client.close();
  }
}
