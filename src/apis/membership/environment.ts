import { digestOf } from '../../base/digest.ts';
import { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { HOST, type TargetName } from '../../engine/targets/targets.ts';
import type { Connection } from '../../kube/connection.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { openPlane, type PlaneEnvironment } from '../../parts/environment.ts';
import type { Hosting } from '../api-group.ts';
import { fromOutside } from '../ocm/reach.ts';
import type { Side } from './link.ts';
import type { Membership } from './membership-schema.ts';

const FIRST_RECHECK_MS = 300;
const LAST_RECHECK_MS = 5000;

export type SideName = 'hub' | 'member';

export interface MembershipEnvironment extends PlaneEnvironment {
  hostTarget: ClusterTarget;
  host: Side;
  /** Whether the operator dials an address as the host's own pods or processes would. */
  isInHost: boolean;
  /** Every Membership. */
  all(): Membership[];
  connect(name: SideName, connection: Connection): Side;
  disconnect(name: SideName): void;
  /** What a Secret last held, for a removal that finds it deleted along with the Membership. */
  lastMember?: Connection;
  /** Has another look soon, later after each in a row, since not all that a step waits for gives an event. */
  recheck(): void;
  settled(): void;
}

/** Where its agent runs, if it has one. It goes by the name, so that a Membership that has lost its status finds it. */
const homeOf = (name: string): string => `planeyard-member-${digestOf(name).slice(0, 12)}`;

const bare = ({
  apiVersion,
  kind,
  metadata: { name, namespace, uid, resourceVersion },
}: KubeObject): KubeObject => ({
  apiVersion,
  kind,
  metadata: { name, namespace, uid, resourceVersion },
});

/** The watches only wake. A step asks, since the watch of a cluster that has died says nothing. */
function sideOf(target: ClusterTarget): Side {
  return {
    client: target.client,
    follow: (what) =>
      void (
        'labelSelector' in what ? target.watchAll(what, bare, what.labelSelector) : target.watch(what)
      ).catch(() => {}),
  };
}

export function openMembership(
  hosting: Hosting,
  name: string,
  owner: { id: string; wake: () => void },
  all: () => Membership[],
): MembershipEnvironment {
  const hostTarget = new ClusterTarget(HOST, hosting.objects, owner);
  const plane = openPlane(homeOf(name), owner, hostTarget, hosting.runtime);
  const isInHost = !plane.runtime.cluster || Boolean(hosting.settings.env.KUBERNETES_SERVICE_HOST);
  const targetOf = (side: SideName): TargetName => `kubeconfig:${side}`;
  let rechecks = 0;
  let timer: NodeJS.Timeout | undefined;
  return {
    ...plane,
    hostTarget,
    host: sideOf(hostTarget),
    isInHost,
    all,
    connect: (side, connection) =>
      sideOf(
        plane.targets.connect(
          targetOf(side),
          isInHost ? connection : fromOutside(hosting.client, connection),
        ),
      ),
    disconnect: (side) => plane.targets.disconnect(targetOf(side)),
    recheck() {
      clearTimeout(timer);
      timer = setTimeout(owner.wake, Math.min(FIRST_RECHECK_MS * 1.1 ** rechecks++, LAST_RECHECK_MS)).unref();
    },
    settled: () => void (rechecks = 0),
    close() {
      clearTimeout(timer);
      plane.close();
    },
  };
}
