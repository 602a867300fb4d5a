import { HostClient } from '../../apis/host-client.ts';
import { catalogKindOf } from '../../apis/catalog.ts';
import { PLANE_POOL } from '../../apis/control-plane/names.ts';
import { poolOf } from '../../apis/plane-pool/membership.ts';
import { messageOf } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { describeRef, type KubeObject, type ObjectRef, refOf } from '../../kube/objects.ts';
import { secretRef } from '../../kube/secrets.ts';
import { until } from '../../kube/until.ts';
import { DEFAULT_INSTALL, manifestsOf } from '../../operator/install/install.ts';
import {
  helmReleaseOf,
  installedAccount,
  installedDeployment,
  installedNamespace,
  isAbandoned,
  isPartOfAnInstall,
} from '../../operator/install/installed.ts';
import { recordedInstall } from '../../operator/install/record.ts';
import { foregroundHolder, type Lease } from '../../operator/leader.ts';
import {
  isMadeByUs,
  leaseRef,
  namespaceRef,
  WEBHOOK_CONFIGURATION,
  WEBHOOK_SECRET,
} from '../../operator/names.ts';
import { parseSettings, settingTexts } from '../../operator/settings.ts';
import { editorOf, type Host, openCluster } from '../../use-cases/host.ts';
import { type Resource, Subject } from '../../use-cases/subject.ts';
import { whyUnattended } from '../../use-cases/unattended.ts';
import { clusterContext } from '../install/cluster-context.ts';
import {
  contentsOf,
  dependentsIn,
  type KindInUse,
  kindsInUse,
  listed,
  retainedNamespaces,
} from '../install/leftovers.ts';
import { goesWithOperator, removeEmptyStore, requireNoTenants } from '../install/stores.ts';
import type { Session } from '../session.ts';

const SYSTEM_NAMESPACES = /^(default|kube-.*)$/;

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
  const kinds = await kindsInUse(client, session.signal);
  const recorded = kinds.map(({ crd }) => recordedInstall(crd)?.namespace).find(Boolean);
  const namespace =
    (await installedNamespace(client, session.signal)) ?? asked ?? recorded ?? DEFAULT_INSTALL.namespace;

  const removed = await new Removal(session, { ...host, client }, namespace).run(kinds);
  const editor = editorOf(session);
  if ((await editor.hostingContext()) === context)
    await editor
      .setHostingContext(undefined)
      .catch((error: unknown) =>
        session.note(`warning: it is still recorded as the host. ${messageOf(error)}`),
      );
  session.print(
    removed ? `planeyard is removed from "${context}".` : `planeyard is not installed in "${context}".`,
  );
}

class Removal {
  private readonly client: KubeClient;
  private readonly signal: AbortSignal;
  private removed = false;
  private abandoned = false;

  constructor(
    private readonly session: Session,
    private readonly host: Host,
    private readonly namespace: string,
  ) {
    this.client = host.client;
    this.signal = session.signal;
  }

  /** Returns whether there was anything to remove. Every refusal comes before the first change. */
  async run(kinds: KindInUse[]): Promise<boolean> {
    const { client, namespace, signal } = this;
    const dependents = dependentsIn(kinds);
    const retained = await retainedNamespaces(client, dependents, signal);
    this.abandoned = await isAbandoned(client, namespace, signal);
    await this.refuseWhileUsed(dependents);
    for (const store of dependents) await requireNoTenants(this.host, store, signal);
    await this.refuseForeignOperator();

    const objects = (await manifestsOf({ ...DEFAULT_INSTALL, namespace, replicas: 2 })).map(refOf).reverse();
    // The operator goes first, or it would put back what follows.
    for (const ref of objects.filter(({ kind }) => kind === 'Deployment')) await this.remove(ref);
    await this.remove(WEBHOOK_CONFIGURATION);
    for (const store of dependents)
      await this.removing(refOf(store), removeEmptyStore(this.host, store, signal));
    await this.removeCrds();
    for (const ref of [leaseRef(namespace), secretRef(namespace, WEBHOOK_SECRET), ...objects])
      await this.remove(ref);
    await this.removeNamespace();
    if (retained.length > 0)
      this.keep(`the retained data in namespace ${listed(retained)}`, 'namespace', ...retained);
    return this.removed;
  }

  private async refuseWhileUsed(dependents: Resource[]): Promise<void> {
    // A pool would replace its waiting planes, so the pool is the one to name.
    const others = dependents.filter((resource) => poolOf(resource) === undefined);
    const named = others.some(({ kind }) => kind === PLANE_POOL.kind) ? others : dependents;
    const planes = named.filter((resource) => catalogKindOf(resource)?.plane);
    const blockers = planes.length > 0 ? planes : named.filter((resource) => !goesWithOperator(resource));
    const [first] = blockers;
    if (!first) return;
    const { context } = this.host;
    const fix =
      (await whyUnattended(this.session, this.host, first))?.message ??
      `Delete them, with their data, while the operator runs: planeyard delete ${labelOf(first)} --host ${context}`;
    throw new Error(
      `"${context}" still has ${planes.length > 0 ? 'planes' : 'resources that need the operator'}: ${listed(blockers.map(labelOf))}. Nothing was removed. ${fix}`,
    );
  }

  private async refuseForeignOperator(): Promise<void> {
    const { client, namespace, signal } = this;
    const installed = this.abandoned
      ? undefined
      : ((await installedDeployment(client, namespace, signal)) ??
        (await installedAccount(client, namespace, signal)));
    const release = helmReleaseOf(installed);
    if (release) {
      throw new Error(
        `Helm installed planeyard here. Run "helm uninstall ${release}", and then planeyard uninstall again to remove the CRDs.`,
      );
    }
    if (installed && !isMadeByUs(installed)) {
      throw new Error(
        `${describeRef(refOf(installed))} was not made by planeyard init. Remove it the way it was installed, and then run planeyard uninstall again to remove the CRDs.`,
      );
    }
    const lease = await client.get<Lease>(leaseRef(namespace), { signal });
    const holder = foregroundHolder(lease, Date.now());
    if (holder) throw new Error(`An operator is running outside the cluster, as ${holder}. Stop it first.`);
  }

  /** Deleting a CRD deletes its objects, so they are counted again now that the operator has stopped. */
  private async removeCrds(): Promise<void> {
    for (const { crd, upstreams, objects } of await kindsInUse(this.client, this.signal)) {
      const name = describeRef(refOf(crd));
      if (upstreams) continue;
      const why = isMadeByUs(crd)
        ? `still holds ${listed(objects.map(labelOf))}`
        : 'was there before planeyard';
      if (isMadeByUs(crd) && objects.length === 0) await this.remove(refOf(crd));
      else this.keep(`${name}, which ${why}`, 'crd', crd.metadata.name);
    }
  }

  private async removeNamespace(): Promise<void> {
    const { client, namespace, signal } = this;
    const stored = await client.get(namespaceRef(namespace), { signal });
    if (!stored || stored.metadata.deletionTimestamp || SYSTEM_NAMESPACES.test(namespace)) return;
    const contents = await contentsOf(client, namespace, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      return [`objects that cannot be listed (${messageOf(error)})`];
    });
    if (contents.length === 0 && isMadeByUs(stored)) return this.remove(namespaceRef(namespace));
    // It is in use, and was never ours.
    if (contents.length > 0 && !isMadeByUs(stored)) return;
    const why = contents.length > 0 ? `still holds ${listed(contents)}` : 'planeyard did not make';
    this.keep(`Namespace ${namespace}, which ${why}`, 'namespace', namespace);
  }

  private async remove(ref: ObjectRef): Promise<void> {
    const { client, signal } = this;
    const stored = await client.get(ref, { signal });
    if (!stored || !(isMadeByUs(stored) || (this.abandoned && isPartOfAnInstall(stored)))) return;
    const { uid } = stored.metadata;
    // A Deployment counts as gone only when its pods are.
    const propagation = ref.kind === 'Deployment' ? 'Foreground' : 'Background';
    const lingering = await client.delete(ref, { uid, propagation, signal });
    const isGone = (current?: KubeObject): true | undefined => current?.metadata.uid !== uid || undefined;
    await this.removing(ref, lingering && until(client, ref, isGone, signal));
  }

  private async removing(ref: ObjectRef, underWay: Promise<unknown> | undefined): Promise<void> {
    const { session } = this;
    if (underWay) {
      session.step('planeyard', describeRef(ref), 'is being deleted');
      await underWay;
      session.endProgress('planeyard');
    }
    this.removed = true;
    session.note(`removed ${describeRef(ref)}`);
  }

  private keep(what: string, resource: string, ...names: string[]): void {
    const command = `kubectl delete ${resource} ${names.join(' ')} --context ${this.host.context}`;
    this.session.note(`kept ${what}. To delete it, with all that it holds: ${command}`);
  }
}
