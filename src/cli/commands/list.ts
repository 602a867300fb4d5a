import { CONTROL_PLANE } from '../../apis/control-plane/names.ts';
import { formatAge } from '../../base/duration.ts';
import { currentCondition, isReady } from '../../engine/managed.ts';
import { keyOf } from '../../kube/objects.ts';
import { openExistingHost } from '../host/host.ts';
import { kflexPlanes } from '../kflex-output.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import { refreshContexts } from '../plane-context.ts';
import type { Session } from '../session.ts';
import { listPlanes, type Resource, Subject, versionsOf } from '../subject.ts';

/** The fields of `list -o json`. */
export interface PlaneSummary {
  name: string;
  namespace?: string;
  kind: string;
  type: string;
  ready: boolean;
  message: string;
  version?: string;
  url?: string;
  created?: string;
}

export function summaryOf(plane: Resource): PlaneSummary {
  const { name, namespace, creationTimestamp } = plane.metadata;
  return {
    name,
    namespace,
    kind: plane.kind,
    type: plane.spec?.type ?? plane.kind.toLowerCase(),
    ready: isReady(plane),
    message: currentCondition(plane, 'Ready')?.message ?? 'The operator has not taken this up yet.',
    version: versionsOf(plane).kubernetes,
    url: plane.status?.url,
    created: creationTimestamp,
  };
}

export async function list(session: Session, { output }: OutputOptions): Promise<void> {
  const host = await openExistingHost(session);
  const planes = host ? await listPlanes(session, host) : [];
  if (host) await refreshContexts(session, host, planes);
  if (output) return session.print(asData(planes.map(summaryOf), output));
  if (session.asKflex) {
    const controlPlanes = planes.filter(({ kind }) => kind === CONTROL_PLANE.kind);
    return session.print(kflexPlanes(controlPlanes, Date.now()));
  }
  if (planes.length === 0) return session.note('No planes yet. Make one with: planeyard create NAME');
  const rows = planes.map((plane) => {
    const { type, ready, version = '', url = '', created = '', message, namespace } = summaryOf(plane);
    const name = `${Subject.of(plane)?.label ?? keyOf(plane.metadata)}${namespace ? ` -n ${namespace}` : ''}`;
    const age = formatAge(Date.now() - Date.parse(created));
    return [
      name,
      type,
      ready ? 'True' : 'False',
      version,
      url,
      age,
      ready ? '' : (message.split('\n')[0] ?? ''),
    ];
  });
  const anyMessage = rows.some((row) => row.at(-1));
  session.print(
    table([['NAME', 'TYPE', 'READY', 'VERSION', 'URL', 'AGE', anyMessage ? 'MESSAGE' : ''], ...rows]),
  );
}
