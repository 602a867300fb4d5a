import { isRunning } from '../base/process-identity.ts';
import { OWNER_LABEL } from '../engine/targets/target.ts';
import type { KubeClient } from '../kube/client.ts';
import { holds } from '../kube/conditions.ts';
import { POD_FILES_FOLDER } from './component.ts';
import { ownContainerIn } from './pods/containers.ts';
import { POD, type Pod } from './pods/kinds.ts';
import { COMPONENT_ANNOTATION } from './pods/pod-template.ts';
import { filesFolder, recordFile } from './processes/launch.ts';
import { PlaneFolder } from './processes/plane-folder.ts';

/** What one replica really runs, which after a failed edit is not what the spec asks for. */
export interface RunningCommand {
  component: string;
  replica: string;
  command: string[];
  filesFolder: string;
}

export async function processCommands(home: string, id: string): Promise<RunningCommand[]> {
  const plane = new PlaneFolder(home, id);
  const commands = (await plane.replicas()).map(async (replica) => {
    const folder = plane.runFolder(replica);
    const record = await recordFile(folder).read();
    if (!record || !isRunning(record.process)) return [];
    const component = replica.replace(/-\d+$/, '');
    return { component, replica, command: record.launch.command, filesFolder: filesFolder(folder) };
  });
  return (await Promise.all(commands)).flat();
}

/** A pod that is not ready counts only if none of its component is. */
export async function podCommands(
  client: KubeClient,
  namespace: string,
  id: string,
): Promise<RunningCommand[]> {
  const pods = await client.list<Pod>(POD, { namespace, labelSelector: `${OWNER_LABEL}=${id}` });
  const componentOf = ({ metadata }: Pod): string =>
    metadata.annotations?.[COMPONENT_ANNOTATION] ?? metadata.name;
  const running = pods.filter(
    ({ metadata, spec, status }) =>
      !metadata.deletionTimestamp &&
      status?.containerStatuses?.some(
        ({ name, state }) => name === ownContainerIn(spec.containers)?.name && state?.running,
      ),
  );
  const served = running.filter((pod) => holds(pod, 'Ready')).map(componentOf);
  return running
    .filter((pod) => holds(pod, 'Ready') || !served.includes(componentOf(pod)))
    .map((pod) => ({
      component: componentOf(pod),
      replica: pod.metadata.name,
      command: ownContainerIn(pod.spec.containers)?.command ?? [],
      filesFolder: POD_FILES_FOLDER,
    }));
}
