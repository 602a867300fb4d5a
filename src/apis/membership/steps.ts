import { Stalled } from '../../engine/errors.ts';
import { karmadaJoining } from './karmada/join.ts';
import type { Joining, Link } from './link.ts';
import { MODES, nameProblem, type Project } from './names.ts';
import { ocmJoining } from './ocm/join.ts';
import { requireProven } from './proof.ts';

export const JOINING: Record<Project, Joining> = { karmada: karmadaJoining, ocm: ocmJoining };

const TITLES = { karmada: 'Karmada', ocm: 'OCM' };
const EFFECTS = {
  karmada: ['NoSchedule', 'NoExecute'],
  ocm: ['NoSelect', 'PreferNoSelect', 'NoSelectIfNew'],
};

/** What only shows once it is known which project's the hub is. */
function misfitOf({
  hub: { project, label },
  member,
  spec: { mode, taints = [], hubServer },
}: Link): string | undefined {
  const takes = (field: string, allowed: readonly string[], given: string): string =>
    `${field}: ${label} is ${TITLES[project]}'s, which has ${allowed.join(', ')}, and no ${given}.`;
  if (mode && !MODES[project].some((it) => it === mode)) return takes('spec.mode', MODES[project], mode);
  const strange = taints.find(({ effect }) => !EFFECTS[project].includes(effect));
  if (strange) return takes('spec.taints', EFFECTS[project], strange.effect);
  if (project === 'karmada' && mode !== 'Pull' && hubServer !== undefined)
    return 'spec.hub.server: is for agents, and the mode Push has none. Remove it.';
  return nameProblem(member.name, project);
}

/** Writes nothing. Returns whether the hub has the member already. */
export async function checkLink(link: Link): Promise<boolean> {
  const misfit = misfitOf(link);
  if (misfit) throw new Stalled('Invalid', misfit);
  return JOINING[link.hub.project].check(link);
}

/** Returns once the hub has written to the member and seen the result, with the connection as it is now. */
export async function requireWorking(link: Link): Promise<void> {
  const joining = JOINING[link.hub.project];
  await requireProven(link, await joining.requireConnected(link));
  await joining.settle?.(link);
}
