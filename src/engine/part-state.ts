import { dependenciesOf, type Graph } from './graph.ts';

export const PART_PHASES = ['Ready', 'Waiting', 'Retrying', 'Stalled', 'Blocked', 'Planned'] as const;

/** One entry in the stream that feeds status, Events, metrics, the progress display and dry runs. */
export interface PartState {
  name: string;
  /** `Blocked` means that a dependency is not ready, so the part was not tried. */
  state: (typeof PART_PHASES)[number];
  reason?: string;
  message?: string;
  needs?: string[];
  /** The condition that it counts towards, if that is not Ready. */
  condition?: string;
}

const WORST_FIRST: PartState['state'][] = ['Stalled', 'Retrying', 'Waiting'];

/** The part that best explains why Ready, or the condition that is named, does not hold. */
export function firstProblem(parts: PartState[], condition?: string): PartState | undefined {
  for (const state of WORST_FIRST) {
    const found = parts.find((part) => part.state === state && part.condition === condition);
    if (found) return found;
  }
  return undefined;
}

/** The states of a dry run, in which nothing is converged. */
export function plannedStates<Environment>(graph: Graph<Environment>): PartState[] {
  return [...graph.parts.values()].map((part) => ({
    name: part.name,
    state: 'Planned',
    message: part.summary,
    needs: dependenciesOf(part),
  }));
}
