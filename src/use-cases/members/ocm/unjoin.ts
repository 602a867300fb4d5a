import type { Klusterlet } from '../../../apis/ocm/klusterlet-schema.ts';
import { isApiError } from '../../../kube/api-error.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { type ObjectRef, refOf } from '../../../kube/objects.ts';
import { until } from '../../../kube/until.ts';
import { isUnused, MANAGED_CLUSTER, MANIFEST_WORK } from '../../../plane/features/ocm/kinds.ts';
import type { Call } from '../../call.ts';
import { Subject } from '../../subject.ts';
import { waitUntilGone } from '../../wait.ts';
import { report } from '../common.ts';
import type { Hub } from '../hub.ts';
import type { Member } from '../member.ts';
import { revokeBootstrapToken } from './bootstrap.ts';
import { adminAccess, findKlusterlet, isRecordOf, memberIdOf, namespaceRef } from './objects.ts';
import { SIGNING_REQUEST } from '../../../kube/signing-requests.ts';
import { requestsOf } from './requests.ts';

const ADDON = { apiVersion: 'addon.open-cluster-management.io/v1alpha1', kind: 'ManagedClusterAddOn' };

function untilGone(client: KubeClient, ref: ObjectRef, signal: AbortSignal): Promise<true> {
  return until(client, ref, (current) => (current ? undefined : true), signal);
}

/** With no member at hand, nothing waits for it, and what the hub sent there stays. */
export async function unjoinOcm(
  call: Call,
  hub: Hub,
  name: string,
  member: Member | undefined,
): Promise<void> {
  const { signal } = call;
  const ref = { ...MANAGED_CLUSTER, name };
  const [cluster, namespace, inHost, inMember] = await Promise.all([
    hub.client.get(ref, { signal }),
    hub.client.get(namespaceRef(name), { signal }),
    findKlusterlet(hub.host.client, hub, name),
    member && findKlusterlet(member.client, hub, name),
  ]);
  // The rest of an unjoin that was cut short can still be done. A hub or an agent may use the namespace too.
  const { annotations, labels } = namespace?.metadata ?? {};
  const wasMember = isUnused(annotations) && labels?.['open-cluster-management.io/cluster-name'] === name;
  if (!cluster && !inHost && !inMember && !wasMember)
    throw new Error(`${hub.label} has no member named ${name}.`);
  if (
    cluster &&
    member &&
    !isRecordOf(cluster, undefined) &&
    !isRecordOf(cluster, await memberIdOf(member))
  ) {
    throw new Error(
      `The member ${name} of ${hub.label} is another cluster. Name that one with --context, or add --force to leave it as it is.`,
    );
  }

  if (!member && inHost) {
    if (inHost.spec?.deployOption?.mode !== 'Default')
      await hub.host.client.patch(refOf(inHost), { spec: { deployOption: { deletionGracePeriod: '0s' } } });
    await removeKlusterlet(call, hub, hub.host.client, inHost);
  }
  if (cluster) {
    await hub.client.delete(ref, { signal });
    // The hub does this too, but only with its gate ResourceCleanup, and in turns of 5 s.
    await withdraw(call, hub, name, !member);
    await untilGone(hub.client, ref, signal);
  }
  await revokeBootstrapToken(hub, name);
  for (const request of await hub.client.list(SIGNING_REQUEST, requestsOf(name)))
    await hub.client.delete(refOf(request), { signal });
  // A namespace takes 5 s to go, which the agents' removal overlaps.
  if (wasMember) await hub.client.delete(namespaceRef(name), { signal });
  if (member) {
    const [client, klusterlet] = inMember ? [member.client, inMember] : [hub.host.client, inHost];
    if (klusterlet) await removeKlusterlet(call, hub, client, klusterlet);
    const { account, rights } = adminAccess(hub);
    for (const object of [rights, ...account]) await member.client.delete(refOf(object), { signal });
  }
  if (wasMember) {
    report(call, name, 'waits for its namespace on the hub to go');
    await untilGone(hub.client, namespaceRef(name), signal);
  }
  call.endProgress(name);
}

/** Add-ons go first, since they have works of their own. */
async function withdraw(call: Call, { client }: Hub, namespace: string, abandon: boolean): Promise<void> {
  const { signal } = call;
  if (!abandon)
    report(call, namespace, 'waits for its agent to withdraw what the hub sent; --force does not');
  for (const kind of [ADDON, MANIFEST_WORK]) {
    const refs = (await client.list(kind, { namespace, signal })).map(refOf);
    for (const ref of refs) {
      if (!(await client.delete(ref, { signal })) || !abandon) continue;
      await client.patch(ref, { metadata: { finalizers: null } }, { signal }).catch((error: unknown) => {
        if (!isApiError(error, 404)) throw error;
      });
    }
    for (const ref of refs) await untilGone(client, ref, signal);
  }
}

async function removeKlusterlet(
  call: Call,
  hub: Hub,
  client: KubeClient,
  klusterlet: Klusterlet,
): Promise<void> {
  const { name, uid } = klusterlet.metadata;
  await client.delete(refOf(klusterlet), { uid, signal: call.signal });
  await waitUntilGone(call, { ...hub.host, client }, Subject.parse(`klusterlet/${name}`, {}), uid);
}
