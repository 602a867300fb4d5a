import type { KubeObject } from '../kube/objects.ts';
import type { Call } from './call.ts';
import { type FlagsInForce, flagsInForce } from './flags.ts';
import { membersOf, type MemberSummary, withMemberships } from './members/listing.ts';
import { type Fleet, fleetOf, listTies } from './members/ties.ts';
import { refreshContexts } from './plane-context.ts';
import { findResource, type Labelled, type NamespaceOptions, type Resource, Subject } from './subject.ts';

interface Event extends KubeObject {
  type?: string;
  reason?: string;
  message?: string;
}

export interface Description extends Labelled {
  /** The host's context. */
  host: string;
  resource: Resource;
  members?: MemberSummary[];
  hubs?: Fleet['hubs'];
  flags?: FlagsInForce[];
  /** The oldest first. */
  events: Event[];
}

export async function describe(
  call: Call,
  name: string,
  options: NamespaceOptions & {
    withEvents?: boolean;
    /** Does not ask a hub for its members, which counts as use of it. */
    withoutMembers?: boolean;
  },
): Promise<Description> {
  const subject = Subject.parse(name, options);
  const { host, resource } = await findResource(call, subject);
  await refreshContexts(call, host, [resource]);
  const selection = {
    namespace: subject.ref.namespace ?? 'default',
    fieldSelector: `involvedObject.uid=${resource.metadata.uid}`,
  };
  const [registered, ties, flags, events] = await Promise.all([
    options.withoutMembers ? undefined : membersOf(call, host, subject, resource),
    listTies(call, host),
    flagsInForce(call, host, resource),
    options.withEvents ? host.client.list<Event>({ apiVersion: 'v1', kind: 'Event' }, selection) : [],
  ]);
  events.sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
  const { hubs, members: wanted } = fleetOf(resource, ties);
  const members = withMemberships(registered, wanted);
  return { label: subject.label, host: host.context, resource, members, hubs, flags, events };
}
