import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Graph, Part } from '../../engine/graph.ts';
import { currentCondition, isReady } from '../../engine/managed.ts';
import { selectorText } from '../../kube/labels.ts';
import { describeRef, type KubeObject, type Manifest, refOf } from '../../kube/objects.ts';
import { CONTROL_PLANE } from '../control-plane/names.ts';
import { POOL_LABEL } from '../plane-pool/membership.ts';
import type { MembershipEnvironment } from './environment.ts';
import type { Membership } from './membership-schema.ts';
import { CLAIMED, hubRefOf, MEMBERSHIP } from './names.ts';
import { together } from './objects.ts';

const trim = ({
  apiVersion,
  kind,
  metadata: { name, uid, resourceVersion, deletionTimestamp },
}: KubeObject): KubeObject => ({
  apiVersion,
  kind,
  metadata: { name, uid, resourceVersion, deletionTimestamp },
});

function membershipFor({ metadata: { name, uid = '' }, spec }: Membership, plane: string): Manifest {
  const ownerReferences = [{ ...MEMBERSHIP, name, uid, controller: true }];
  return {
    ...MEMBERSHIP,
    metadata: { name: `${name}.${plane}`, ownerReferences },
    spec: { ...spec, member: { name: plane } },
  };
}

/** The graph of a Membership with a selector. Each plane gets one of its own, so that none waits for another. */
export function addSelection(
  graph: Graph<MembershipEnvironment>,
  membership: Membership,
): Part<Membership[]> {
  const { spec } = membership;
  const chosen = graph.add({
    name: 'memberships',
    summary: 'a Membership for each plane that the selector matches',
    async converge(context) {
      const { hostTarget: host } = context.env;
      // Those that wait in a pool are nobody's yet.
      const labelSelector = [selectorText(spec.member.selector ?? {}), `!${POOL_LABEL}`]
        .filter(Boolean)
        .join();
      const planes = (await host.client.discovery.serves(CONTROL_PLANE))
        ? await host.watchAll(CONTROL_PLANE, trim, labelSelector)
        : [];
      const names = planes
        .filter(
          (it) => !it.metadata.deletionTimestamp && describeRef(refOf(it)) !== describeRef(hubRefOf(spec)),
        )
        .map(({ metadata }) => metadata.name)
        .sort();
      return together(
        ...names.map((name) => host.apply<Membership>(context, membershipFor(membership, name))),
      );
    },
  });
  graph.add({
    name: 'members',
    summary: 'a check that each of those Memberships is Ready',
    needs: [chosen],
    converge({ use, notice }) {
      const stallOf = (it: Membership): { reason: string; message: string } | undefined =>
        currentCondition(it, 'Stalled');
      const claimed = use(chosen).filter((it) => stallOf(it)?.reason === CLAIMED);
      if (claimed.length > 0) {
        const message = `Another Membership has ${claimed.map((it) => it.spec.member.name).join(', ')} in this hub, and its settings hold.`;
        notice({ type: 'Overridden', reason: CLAIMED, message });
      }
      if (use(chosen).length === 0)
        throw new Waiting('NoMembers', 'waits for a plane with the labels of spec.member.selector');
      const unready = use(chosen).filter((it) => !isReady(it) && !claimed.includes(it));
      const worst = unready.find(stallOf) ?? unready[0];
      if (!worst) return;
      const count = `${use(chosen).length - unready.length} of ${use(chosen).length} are ready; ${worst.spec.member.name}`;
      const stall = stallOf(worst);
      if (stall) throw new Stalled(stall.reason, `${count}: ${stall.message}`);
      throw new Waiting('Joining', `${count}: ${currentCondition(worst, 'Ready')?.message ?? 'starting'}`);
    },
  });
  return chosen;
}
