import { LOCAL_CONTEXT } from '../../operator/local-host/home.ts';
import { editorOf, openHost, openLocalHost } from '../host/host.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import { addPlaneContext } from '../plane-context.ts';
import type { Session } from '../session.ts';
import { findResource, type NamespaceOptions, Subject } from '../subject.ts';
import { waitForApi } from '../wait.ts';

export async function ctx(
  session: Session,
  name: string | undefined,
  options: NamespaceOptions & OutputOptions,
): Promise<void> {
  if (name === 'list') return listContexts(session, options);
  if (name === 'get') return printCurrent(session);
  if (name === undefined || name === LOCAL_CONTEXT) {
    const { context } = await (name ? openLocalHost(session) : openHost(session));
    await editorOf(session).select(context);
    return session.print(`Switched to context ${context}.`);
  }
  const subject = Subject.parse(name, options);
  const { host, resource } = await findResource(session, subject);
  await addPlaneContext(session, host, subject, await waitForApi(session, host, subject, resource), true);
  session.print(`Switched to context ${subject.contextName}.`);
}

async function printCurrent(session: Session): Promise<void> {
  const current = (await editorOf(session).contexts()).find((context) => context.current);
  if (!current) throw new Error('No context is selected. Select one with: planeyard ctx NAME');
  session.print(current.name);
}

async function listContexts(session: Session, { output }: OutputOptions): Promise<void> {
  const contexts = (await editorOf(session).contexts()).map(
    ({ name, current, server, controlPlaneName }) => ({
      name,
      current,
      server,
      plane: controlPlaneName,
    }),
  );
  if (output) return session.print(asData(contexts, output));
  const rows = contexts.map(({ name, current, plane = '', server = '' }) => [
    current ? '*' : '',
    name,
    plane,
    server,
  ]);
  session.print(table([['CURRENT', 'CONTEXT', 'PLANE', 'SERVER'], ...rows]));
}
