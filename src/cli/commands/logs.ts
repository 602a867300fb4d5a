import { logs } from '../../use-cases/logs.ts';
import type { NamespaceOptions } from '../../use-cases/subject.ts';
import type { Session } from '../session.ts';

export async function run(
  session: Session,
  name: string,
  component: string | undefined,
  { tail, ...flags }: NamespaceOptions & { follow?: boolean; tail?: string },
): Promise<void> {
  if (tail !== undefined && !/^\d+$/.test(tail))
    throw new Error(`--tail takes a number of lines, not "${tail}".`);
  await logs(session, name, {
    ...flags,
    component,
    tail: tail === undefined ? undefined : Number(tail),
    onLine: (line, replica) => session.print(replica ? `[${replica}] ${line}` : line),
  });
}
