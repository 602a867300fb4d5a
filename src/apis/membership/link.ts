import * as z from 'zod';
import { asJson, Fact, factsOf } from '../../engine/facts.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Connection } from '../../kube/connection.ts';
import type { Kind, KubeObject, ObjectRef } from '../../kube/objects.ts';
import type { Membership, MembershipSpec } from './membership-schema.ts';
import type { Project } from './names.ts';

// What joining and leaving work with. Their steps are level-triggered: each writes only what is amiss, and throws `Waiting`
// or `Stalled` while it is not done. The operator runs them for a Membership, and the CLI for a cluster that only it can reach.

/** One object, or those of a kind with a label. */
export type Followed = ObjectRef | (Kind & { labelSelector: string });

export interface Side {
  client: KubeClient;
  /** Has the steps run again when this changes. Unset where they are run at intervals. */
  follow?: (what: Followed) => void;
}

export type Address = Pick<Connection, 'server' | 'tlsServerName'> & { ca: string };

export interface HubName {
  /** As a command takes it. */
  label: string;
  id: string;
  project: Project;
}

export interface Hub extends HubName, Side {
  /** Of Karmada or OCM. */
  version?: string;
  /** Where the host's own pods or processes reach it. */
  inside: Address;
  /** Where other clusters do, if it publishes nothing better. */
  outside?: Address;
  /** Throws `Waiting` until Karmada's controllers have been started with this connection to the Cluster of this UID. */
  requireStartedWith?: (uid: string, connection: string) => void;
}

export interface Member extends Side {
  /** In the hub. */
  name: string;
  /** Of its namespace kube-system. */
  uid: string;
  /** Where the hub's components reach it. */
  address: Address & Pick<Connection, 'insecure' | 'proxyUrl'>;
  plane?: KubeObject & { status?: { id?: string } };
  /** An admin's kubeconfig in the host that has that very address. */
  secret?: { namespace: string; name: string; key: string };
}

export interface Link {
  host: Side;
  hub: Hub;
  member: Member;
  spec: Pick<MembershipSpec, 'mode' | 'labels' | 'region' | 'zones' | 'taints'> & { hubServer?: string };
  /** Set where the hub's record of the member is not this link's to keep, so that others' marks on it stay. */
  leavesMarks?: boolean;
  scope: Pick<PartScope, 'signal' | 'recall' | 'remember' | 'forget'>;
}

/** What a step of leaving works with. A side is unset if it has gone, or is no longer waited for. */
export interface Departure {
  host: Side;
  name: string;
  from: HubName;
  hub?: Side;
  member?: Side;
  /** Which cluster is meant. Unset for whichever has the name. */
  identity?: { uid: string; planeId?: string };
  keepsWorkloads?: boolean;
  /** Its store goes, so what is in it need not be waited for. */
  isHubGoing?: boolean;
  isMemberGone?: boolean;
  /** The member has this name in another Karmada hub too, and both use one account. */
  sharesAccount?: boolean;
}

/** What there is of a member. `another` is a different cluster under its name. */
export type Traces = 'none' | 'some' | 'another';

/** The steps of one project. */
export interface Joining {
  /** Writes nothing, and throws `Stalled` for a link that cannot be made. Returns whether the hub has the member already. */
  check(link: Link): Promise<boolean>;
  register(link: Link): Promise<void>;
  /** Returns a text that changes whenever what the hub can do must be proven again. */
  requireConnected(link: Link): Promise<string>;
  /** What is needed only until the link is proven. */
  settle?(link: Link): Promise<void>;
  /** The second half of an unjoin that was cut short counts as some. */
  tracesOf(departure: Departure): Promise<Traces>;
  leave(departure: Departure): Promise<void>;
}

/** Set before the first write to either side, and until all is removed again. */
export const JOINED = new Fact(
  'joined',
  asJson(
    z.object({
      project: z.enum(['karmada', 'ocm']),
      hubId: z.string(),
      /** An OCM hub can be named by its ControlPlane and by its ClusterManager. */
      hubAddress: z.string().optional(),
      uid: z.string(),
      planeId: z.string().optional(),
      /** Set while the hub has never reached a member that was new to it. */
      trialSince: z.iso.datetime().optional(),
    }),
  ),
);

export type Joined = NonNullable<ReturnType<typeof JOINED.get>>;

export const joinedOf = (membership: Membership): Joined | undefined => JOINED.get(factsOf(membership));
