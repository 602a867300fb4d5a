import { CONTROL_PLANE } from '../../apis/control-plane/names.ts';
import { formatAge } from '../../base/duration.ts';
import { keyOf } from '../../kube/objects.ts';
import { placeAsked } from '../../use-cases/host.ts';
import { idleNoteOf, list, summaryOf } from '../../use-cases/list.ts';
import { Subject } from '../../use-cases/subject.ts';
import { kflexPlanes } from '../kflex-output.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, { output }: OutputOptions): Promise<void> {
  const { host, planes } = await list(session);
  if (output) return session.print(asData(planes.map(summaryOf), output));
  if (planes.length === 0) {
    const { place, flag, hint } = await placeAsked(session, host);
    session.note(`No planes yet ${place}. Make one with: planeyard create NAME${flag}${hint}`);
  }
  if (session.asKflex) {
    const controlPlanes = planes.filter(({ kind }) => kind === CONTROL_PLANE.kind);
    return session.print(kflexPlanes(controlPlanes, Date.now()));
  }
  if (planes.length === 0) return;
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
      ready ? (idleNoteOf(plane) ?? '') : (message.split('\n')[0] ?? ''),
    ];
  });
  const anyMessage = rows.some((row) => row.at(-1));
  session.print(
    table([['NAME', 'TYPE', 'READY', 'VERSION', 'URL', 'AGE', anyMessage ? 'MESSAGE' : ''], ...rows]),
  );
}
