import { OperatedPlane, type OperationOptions } from '../operate.ts';
import type { Session } from '../session.ts';

export async function sleep(session: Session, name: string, options: OperationOptions): Promise<void> {
  const plane = await OperatedPlane.find(session, name, options, 'be put to sleep');
  const { label } = plane.subject;
  await plane.change({ sleep: true });
  if (!options.wait) return session.print(`${label} is going to sleep.`);
  await plane.settle();
  session.print(`${label} is asleep. Wake it with: planeyard wake ${label}`);
}

export async function wake(session: Session, name: string, options: OperationOptions): Promise<void> {
  const plane = await OperatedPlane.find(session, name, options, 'be woken');
  const { label } = plane.subject;
  await plane.change({ sleep: null });
  if (!options.wait) return session.print(`${label} is waking.`);
  session.print(`${label} is ready at ${(await plane.settle()).status?.url}.`);
}
