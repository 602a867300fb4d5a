import { editorOf, hostContextOf } from '../../use-cases/host.ts';
import { confirms } from '../confirm.ts';
import { kflexContexts } from '../kflex-output.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import type { Session } from '../session.ts';

// The subcommands of `ctx`. They work on the kubeconfig alone, and need no host.

export async function printCurrent(session: Session): Promise<void> {
  const current = (await editorOf(session).contexts()).find((context) => context.current);
  if (!current && !session.asKflex)
    throw new Error('No context is selected. Select one with: planeyard ctx NAME');
  session.print(current?.name ?? '');
}

export async function listContexts(session: Session, { output }: OutputOptions): Promise<void> {
  const contexts = (await editorOf(session).contexts()).map(
    ({ name, current, server, controlPlaneName }) => ({ name, current, server, plane: controlPlaneName }),
  );
  if (output) return session.print(asData(contexts, output));
  if (session.asKflex) return session.print(kflexContexts(contexts));
  const rows = contexts.map(({ name, current, plane = '', server = '' }) => [
    current ? '*' : '',
    name,
    plane,
    server,
  ]);
  session.print(table([['CURRENT', 'CONTEXT', 'PLANE', 'SERVER'], ...rows]));
}

export async function renameContext(
  session: Session,
  from: string,
  to: string,
  options: { switch?: boolean },
): Promise<void> {
  const editor = editorOf(session);
  await editor.renameContext(from, to);
  const renamed = (await editor.contexts()).find(({ name }) => name === to);
  const leaves = session.asKflex && renamed?.current;
  const next = options.switch ? to : leaves && (await hostContextOf(session));
  if (next) await editor.select(next);
  session.print(`Renamed context ${from} to ${to}${next ? `, and switched to ${next}` : ''}.`);
}

async function confirmsDeletion(session: Session, question: string): Promise<boolean> {
  const answer = await confirms(session, question);
  if (answer !== undefined) return answer;
  throw new Error('There was no answer, so nothing was deleted. Add --force to delete without asking.');
}

export async function deleteContext(
  session: Session,
  name: string,
  { force }: { force?: boolean },
): Promise<void> {
  const editor = editorOf(session);
  const context = (await editor.contexts()).find((it) => it.name === name);
  // A plane's context can be fetched again, and any other may hold the only copy of a key.
  const asks = context && !force && !context.owner && !context.controlPlaneName;
  if (asks && !(await confirmsDeletion(session, `Context ${name} is not a plane's. Delete it?`))) {
    if (!session.asKflex) throw new Error(`Context ${name} was not deleted.`);
    return session.print(`Context ${name} was not deleted.`);
  }
  const wasHosting = (await editor.hostingContext()) === name;
  await editor.deleteContext(name, await hostContextOf(session));
  if (wasHosting)
    session.note('It was the hosting context. Record another with: planeyard config set-hosting CONTEXT');
  session.print(`Deleted context ${name}.`);
}
