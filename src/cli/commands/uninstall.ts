import { HostClient } from '../../apis/host-client.ts';
import { catalogKindOf } from '../../apis/catalog.ts';
import { PLANE_POOL } from '../../apis/control-plane/names.ts';
import { poolOf } from '../../apis/plane-pool/membership.ts';
import { messageOf } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { describeRef, keyOf, type ObjectRef, refOf } from '../../kube/objects.ts';
import { secretRef } from '../../kube/secrets.ts';
import { until } from '../../kube/until.ts';
import { DEFAULT_INSTALL, manifestsOf } from '../../operator/install/install.ts';
import { helmReleaseOf, installedDeployment, installedNamespace } from '../../operator/install/installed.ts';
import { foregroundHolder, type Lease } from '../../operator/leader.ts';
import {
  isMadeByUs,
  leaseRef,
  namespaceRef,
  WEBHOOK_CONFIGURATION,
  WEBHOOK_SECRET,
} from '../../operator/names.ts';
import { parseSettings, settingTexts } from '../../operator/settings.ts';
import type { Deployment } from '../../runtime/pods/kinds.ts';
import { editorOf, type Host, openCluster } from '../../use-cases/host.ts';
import { type Resource, Subject } from '../../use-cases/subject.ts';
import { waitUntilGone } from '../../use-cases/wait.ts';
import { clusterContext } from '../install/cluster-context.ts';
import {
  contentsOf,
  dependentsIn,
  isOperatorsOwn,
  kindsInUse,
  retainedNamespaces,
} from '../install/leftovers.ts';
import type { Session } from '../session.ts';

const MOST_NAMED = 20;

function listed(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.slice(0, MOST_NAMED).join(', ') + more;
}

function labelOf(resource: Resource): string {
  const { name, namespace } = resource.metadata;
  const label = Subject.of(resource)?.label ?? `${resource.kind.toLowerCase()}/${name}`;
  return namespace ? `${label} -n ${namespace}` : label;
}

export async function run(session: Session, options: { namespace?: string }): Promise<void> {
  const asked = parseSettings({ namespace: settingTexts(options, session.settings.env).namespace }).namespace;
  const context = await clusterContext(session, 'uninstall', () => Promise.resolve(true));
  const host = await openCluster(session, context);
  // Looking into a namespace lists every kind, the deprecated ones too, and their warnings would only confuse.
  const client = new HostClient(host.client.connection);
  session.defer(() => client.close());
  const namespace = (await installedNamespace(client, session.signal)) ?? asked ?? DEFAULT_INSTALL.namespace;

  const removed = await new Removal(session, { ...host, client }, namespace).run();
  const editor = editorOf(session);
  if ((await editor.hostingContext()) === context) await editor.setHostingContext(undefined);
  session.print(
    removed ? `planeyard is removed from "${context}".` : `planeyard is not installed in "${context}".`,
  );
}

class Removal {
  private readonly client: KubeClient;
  private readonly signal: AbortSignal;
  private removed = false;

  constructor(
    private readonly session: Session,
    private readonly host: Host,
    private readonly namespace: string,
  ) {
    this.client = host.client;
    this.signal = session.signal;
  }

  /** Returns whether there was anything to remove. Every refusal comes before the first change. */
  async run(): Promise<boolean> {
    const { client, namespace, signal } = this;
    const deployment = await installedDeployment(client, namespace, signal);
    const dependents = dependentsIn(await kindsInUse(client, signal));
    const retained = await retainedNamespaces(client, dependents, signal);
    // A store that the operator made may hold a retained plane's data, and only a running operator can delete it.
    const mayClearUp = isMadeByUs(deployment) && Boolean(deployment?.status?.availableReplicas);
    this.refuseWhileUsed(dependents, (it) => mayClearUp && retained.length === 0 && isOperatorsOwn(it));
    await this.refuseForeignOperator(deployment);

    for (const resource of dependents) await this.removeResource(resource);
    const objects = (await manifestsOf({ ...DEFAULT_INSTALL, namespace })).map(refOf).reverse();
    // The operator goes first, or it would put back what follows.
    for (const ref of objects.filter(({ kind }) => kind === 'Deployment')) await this.remove(ref);
    await this.remove(WEBHOOK_CONFIGURATION);
    await this.removeCrds();
    for (const ref of [leaseRef(namespace), secretRef(namespace, WEBHOOK_SECRET), ...objects])
      await this.remove(ref);
    await this.removeNamespace();
    if (retained.length > 0) this.keep(`the retained data in namespace ${listed(retained)}`);
    return this.removed;
  }

  private refuseWhileUsed(dependents: Resource[], goesWithUs: (resource: Resource) => boolean): void {
    // A pool would replace its waiting planes, so the pool is the one to name.
    const others = dependents.filter((resource) => poolOf(resource) === undefined);
    const named = others.some(({ kind }) => kind === PLANE_POOL.kind) ? others : dependents;
    const planes = named.filter((resource) => catalogKindOf(resource)?.plane);
    const blockers = planes.length > 0 ? planes : named.filter((resource) => !goesWithUs(resource));
    const [first] = blockers;
    if (!first) return;
    throw new Error(
      `"${this.host.context}" still has ${planes.length > 0 ? 'planes' : 'resources that need the operator'}: ${listed(blockers.map(labelOf))}. ` +
        `Nothing was removed. Delete them, with their data, while the operator runs: planeyard delete ${labelOf(first)} --host ${this.host.context}`,
    );
  }

  private async refuseForeignOperator(deployment: Deployment | undefined): Promise<void> {
    const release = helmReleaseOf(deployment);
    if (release) {
      throw new Error(
        `Helm installed planeyard here. Run "helm uninstall ${release}", and then planeyard uninstall again to remove the CRDs.`,
      );
    }
    if (deployment && !isMadeByUs(deployment)) {
      throw new Error(
        `Deployment ${keyOf(deployment.metadata)} was not made by planeyard init. Remove it the way it was installed, and then run planeyard uninstall again to remove the CRDs.`,
      );
    }
    const lease = await this.client.get<Lease>(leaseRef(this.namespace), { signal: this.signal });
    const holder = foregroundHolder(lease, Date.now());
    if (holder) throw new Error(`An operator is running outside the cluster, as ${holder}. Stop it first.`);
  }

  private async removeResource(resource: Resource): Promise<void> {
    const { uid } = resource.metadata;
    await this.client.delete(refOf(resource), { uid, signal: this.signal });
    const subject = Subject.of(resource);
    if (subject) await waitUntilGone(this.session, this.host, subject, uid);
    this.session.note(`removed ${describeRef(refOf(resource))}`);
  }

  /** Deleting a CRD deletes its objects, so they are counted again now that the operator has stopped. */
  private async removeCrds(): Promise<void> {
    for (const { crd, upstreams, objects } of await kindsInUse(this.client, this.signal)) {
      const name = describeRef(refOf(crd));
      if (upstreams) continue;
      if (!isMadeByUs(crd)) this.keep(`${name}, which was there before planeyard`);
      else if (objects.length > 0) this.keep(`${name}, which still holds ${listed(objects.map(labelOf))}`);
      else await this.remove(refOf(crd));
    }
  }

  private async removeNamespace(): Promise<void> {
    const { client, namespace, signal } = this;
    if (!isMadeByUs(await client.get(namespaceRef(namespace), { signal }))) return;
    const contents = await contentsOf(client, namespace, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      return [`objects that cannot be listed (${messageOf(error)})`];
    });
    if (contents.length > 0) this.keep(`Namespace ${namespace}, which still holds ${listed(contents)}`);
    else await this.remove(namespaceRef(namespace));
  }

  private async remove(ref: ObjectRef): Promise<void> {
    const { client, signal, session } = this;
    const stored = await client.get(ref, { signal });
    if (!stored || !isMadeByUs(stored)) return;
    const { uid } = stored.metadata;
    // A Deployment counts as gone only when its pods are.
    const propagation = ref.kind === 'Deployment' ? 'Foreground' : 'Background';
    if (await client.delete(ref, { uid, propagation, signal })) {
      session.step('planeyard', describeRef(ref), 'is being deleted');
      await until(client, ref, (current) => current?.metadata.uid !== uid || undefined, signal);
      session.endProgress('planeyard');
    }
    this.removed = true;
    session.note(`removed ${describeRef(ref)}`);
  }

  private keep(what: string): void {
    this.session.note(`kept ${what}`);
  }
}
