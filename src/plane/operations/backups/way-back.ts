import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { FactReader } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import type { KubeObject } from '../../../kube/objects.ts';
import { commandNameOf } from '../../../parts/command-name.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { FAILURES, NEVER_SERVED } from '../../../runtime/contract.ts';
import { holdsData, isRestoring, REPLACED } from './restore-record.ts';
import { BLAMES_SETTINGS, LOSSES } from './set-aside.ts';

/** `planeyard restore` for this plane, as it is typed. */
export function restoreCommand({ kind, metadata: { name, namespace } }: KubeObject, flags: string): string {
  const plane = namespace ? `${kind.toLowerCase()}/${name} -n ${namespace}` : name;
  return `planeyard restore ${plane} ${flags}`;
}

const hasRemedy = ({ message }: Error): boolean =>
  message.includes('with: planeyard ') || BLAMES_SETTINGS.test(message);

/** Has the parts that find a plane's data lost or unusable end their messages with the command that leads back. */
export function nameWayBack(
  graph: PlaneGraph,
  resource: KubeObject,
  { store, clients }: { store: Part[]; clients: Part[] },
): void {
  const advice = (facts: FactReader, error: Stalled | Waiting, isStore: boolean): string | undefined => {
    if (isRestoring(facts) || hasRemedy(error)) return undefined;
    if (error.reason === NEVER_SERVED && !holdsData(facts))
      return `The plane has never served, so it holds no data. To make it again, first delete it with: planeyard delete ${commandNameOf(resource)}`;
    const [isLost, fails] = [LOSSES.includes(error.reason), FAILURES.includes(error.reason)];
    const { untried, prefix, cause, store: elsewhere } = REPLACED.get(facts) ?? {};
    if (untried && prefix && !cause && (isStore ? elsewhere && (isLost || fails) : fails))
      return `Bring back the data that the restore replaced with: ${restoreCommand(resource, '--undo')}`;
    if (error instanceof Stalled && (isLost || (fails && (isStore || untried))))
      return `To go back to a backup, restore it with: ${restoreCommand(resource, '--from latest')}`;
    return undefined;
  };
  for (const part of [...store, ...clients]) {
    graph.explain(part, (error, facts) => {
      if (!(error instanceof Stalled || error instanceof Waiting)) return;
      const more = advice(facts, error, store.includes(part));
      if (more) error.message = `${error.message.replace(/\.$/, '')}. ${more}`;
    });
  }
}
