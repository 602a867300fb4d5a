import { selectGroups } from '../../apis/catalog.ts';
import {
  chooseHost,
  editorOf,
  localControl,
  openLocalHost,
  takeOverLocalHost,
} from '../../use-cases/host.ts';
import { addPlaneContext } from '../../use-cases/plane-context.ts';
import { listPlanes, Subject } from '../../use-cases/subject.ts';
import { allOf, waitForReady } from '../../use-cases/wait.ts';
import type { Session } from '../session.ts';

interface UpOptions {
  controllers?: string;
  takeOver?: boolean;
  restoreState?: boolean;
}

export async function run(
  session: Session,
  { controllers, takeOver, restoreState }: UpOptions,
): Promise<void> {
  selectGroups(controllers);
  if (takeOver) await takeOverLocalHost(session);
  if (restoreState) await localControl(session).restoreState();
  const host = await openLocalHost(session, { controllers });
  const served = selectGroups(host.local?.setup.controllers).flatMap((group) => group.kinds);
  const editor = editorOf(session);
  const contexts = await editor.contexts();
  if (!contexts.some((context) => context.current)) await editor.select(host.context);
  session.print(`The local host is up at ${host.client.connection.server}, as context ${host.context}.`);

  const planes = (await listPlanes(session, host)).filter(
    (plane) => !plane.metadata.deletionTimestamp && !plane.spec?.suspend && !plane.spec?.sleep,
  );
  const subjects = planes
    .flatMap((plane) => Subject.of(plane) ?? [])
    .filter(({ kind }) => served.includes(kind));
  await allOf(
    subjects.map(async (subject) => {
      const plane = await waitForReady(session, host, subject);
      session.endProgress(subject.label);
      // Its certificate may have been renewed since the context was added.
      const hasContext = contexts.some(
        ({ name, owner }) => name === subject.contextName && owner?.host === host.id,
      );
      if (hasContext) await addPlaneContext(session, host, subject, plane, false);
    }),
  );
  for (const { label } of subjects) session.print(`${label} is ready.`);

  const other = await chooseHost(session);
  if (other)
    session.note(
      `Other commands still go to the host "${other}". Add --host ${host.context} to use this one.`,
    );
}
