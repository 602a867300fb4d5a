import { Controller } from '../../engine/controller.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Handler } from '../../engine/handler.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { MANAGE, READ, rule } from '../../kube/rbac.ts';
import type { ApiGroup, Hosting } from '../api-group.ts';
import { KUBEFLEX_GROUP } from '../control-plane/names.ts';
import { PLANEYARD_GROUP } from '../data-store/names.ts';
import { KARMADA_GROUP } from '../karmada/names.ts';
import { OCM_GROUP } from '../ocm/names.ts';
import { holdOn, removeLink } from './departure.ts';
import { type MembershipEnvironment, openMembership } from './environment.ts';
import { agentProgram } from './karmada/agent.ts';
import { joinedOf } from './link.ts';
import { labelProblems, type Membership, membershipDefinition } from './membership-schema.ts';
import { addMembership, LINK } from './membership.ts';
import { clusterNameOf, MEMBERSHIP } from './names.ts';
import { namespaceRef } from './objects.ts';
import { holdOnRotation } from './rotation.ts';
import { addSelection } from './selection.ts';

type Memberships = Controller<Membership, MembershipEnvironment>;

function membershipHandler(
  hosting: Hosting,
  memberships: () => Memberships,
): Handler<Membership, MembershipEnvironment> {
  const all = (): Membership[] => memberships().resources();
  return {
    kind: MEMBERSHIP,
    finalizer: 'planeyard.dev/membership',
    reasons: { ready: 'Joined', notReady: ({ reason = 'Joining' }) => reason },
    open(membership, id, wake) {
      const { name, uid } = membership.metadata;
      const env = openMembership(hosting, name, { id, wake }, all);
      env.targets.register(LINK.target, {
        remove: () =>
          removeLink(env, all().find(({ metadata }) => metadata.uid === uid) ?? membership).catch(
            (error: unknown) => {
              if (error instanceof Waiting) env.recheck();
              throw error;
            },
          ),
      });
      const claim = clusterNameOf(membership);
      const stopListening = memberships().onChange(
        (changed) =>
          changed.metadata.uid !== uid && claim !== undefined && clusterNameOf(changed) === claim && wake(),
      );
      const close = env.close.bind(env);
      return Object.assign(env, {
        close() {
          stopListening();
          close();
        },
      });
    },
    async recover({ metadata, spec }, { namespace }) {
      const made = spec.member.selector
        ? all().find((it) => it.metadata.name === `${metadata.name}.${it.spec.member.name}`)
        : spec.mode === 'Pull'
          ? await hosting.client.get(namespaceRef(namespace))
          : undefined;
      const id = made?.metadata.labels?.[OWNER_LABEL];
      return id ? { id } : undefined;
    },
    plan(graph, membership, env) {
      // There may be no webhook to have refused these.
      const problems = labelProblems(membership.spec);
      if (problems.length > 0) throw new Stalled('Invalid', problems.join('. '));
      if (!membership.spec.member.selector) {
        addMembership(graph, membership, env);
        return () => ({});
      }
      const chosen = addSelection(graph, membership);
      return ({ outputOf }) => ({ members: outputOf(chosen)?.map(({ spec }) => spec.member.name) });
    },
    // The agent is needed until the workloads are withdrawn.
    removalDepth: ({ target, depth }) => (target === LINK.target ? Infinity : depth),
  };
}

export const fleet: ApiGroup = {
  definitions: [membershipDefinition],
  controllers(hosting) {
    const memberships: Memberships = new Controller(
      membershipHandler(hosting, () => memberships),
      hosting,
    );
    const { deletionHolds, rotationHolds } = hosting;
    rotationHolds?.add(
      async (ca) => (await memberships.synced, holdOnRotation(ca, memberships.resources())),
      hosting.signal,
    );
    deletionHolds?.add(
      async (resource) => (await memberships.synced, holdOn(resource, memberships.resources())),
      hosting.signal,
    );
    memberships.onChange((changed, previous) => {
      if (!(joinedOf(changed) ?? (previous && joinedOf(previous)))) return;
      deletionHolds?.changed();
      rotationHolds?.changed();
    });
    return [memberships];
  },
  plan(graph, object: KubeObject) {
    const { member } = (object as Membership).spec;
    const summary = member.selector
      ? 'a Membership for each plane that the selector matches'
      : "the member's record in the hub, and the credentials that go with it";
    graph.add({ name: member.selector ? 'memberships' : 'registration', summary, converge() {} });
  },
  images: (object?: KubeObject) =>
    !object || (object as Membership).spec.mode === 'Pull' ? [agentProgram().image] : [],
  validate: (object: KubeObject) => Promise.resolve(labelProblems((object as Membership).spec)),
  // What it takes to join a hub that is the host itself is among OCM's rules.
  rules: [
    rule(PLANEYARD_GROUP, ['memberships'], MANAGE),
    rule(KUBEFLEX_GROUP, ['controlplanes'], READ),
    rule(KARMADA_GROUP, ['karmadas'], READ),
    rule(OCM_GROUP, ['clustermanagers', 'klusterlets'], READ),
    rule('', ['namespaces', 'secrets'], MANAGE),
  ],
};
