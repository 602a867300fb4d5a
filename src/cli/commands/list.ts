import { CONTROL_PLANE } from '../../apis/control-plane/names.ts';
import { formatAge } from '../../base/duration.ts';
import { keyOf } from '../../kube/objects.ts';
import { healthOf } from '../../use-cases/health.ts';
import { placeAsked } from '../../use-cases/host.ts';
import { idleNoteOf, list, summaryOf } from '../../use-cases/list.ts';
import { type Fleet, fleetOf } from '../../use-cases/members/ties.ts';
import { Subject } from '../../use-cases/subject.ts';
import { kflexPlanes } from '../kflex-output.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import type { Session } from '../session.ts';

function fleetNoteOf({ hubs = [], members = [] }: Fleet): string {
  const ready = members.filter((it) => it.ready).length;
  const asMember = hubs.map(({ name, ready: works }) => `member of ${name}${works ? '' : ' (not ready)'}`);
  return [...(members.length > 0 ? [`${ready} of ${members.length} members ready`] : []), ...asMember].join(
    ', ',
  );
}

export async function run(session: Session, { output }: OutputOptions): Promise<void> {
  const { host, planes, ties } = await list(session);
  if (output)
    return session.print(
      asData(
        planes.map((plane) => ({ ...summaryOf(plane), ...fleetOf(plane, ties) })),
        output,
      ),
    );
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
    const isAsleep = healthOf(plane).state === 'Asleep';
    const age = formatAge(Date.now() - Date.parse(created));
    return [
      name,
      type,
      isAsleep ? 'Asleep' : ready ? 'True' : 'False',
      version,
      url,
      age,
      ...(ties.length > 0 ? [fleetNoteOf(fleetOf(plane, ties))] : []),
      ready || isAsleep ? (idleNoteOf(plane) ?? '') : (message.split('\n')[0] ?? ''),
    ];
  });
  const anyMessage = rows.some((row) => row.at(-1));
  session.advise(
    table([
      [
        'NAME',
        'TYPE',
        'READY',
        'VERSION',
        'URL',
        'AGE',
        ...(ties.length > 0 ? ['FLEET'] : []),
        anyMessage ? 'MESSAGE' : '',
      ],
      ...rows,
    ]),
  );
}
