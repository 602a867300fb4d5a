import { move, type MoveOptions } from '../../use-cases/move.ts';
import type { OperationOptions } from '../../use-cases/operate.ts';
import { restart, rotate, type RotateOptions, sleep, upgrade, wake } from '../../use-cases/operations.ts';
import type { Session } from '../session.ts';

export async function runSleep(session: Session, name: string, options: OperationOptions): Promise<void> {
  const { label, settled } = await sleep(session, name, options);
  session.print(
    settled ? `${label} is asleep. Wake it with: planeyard wake ${label}` : `${label} is going to sleep.`,
  );
}

export async function runWake(session: Session, name: string, options: OperationOptions): Promise<void> {
  const { label, settled } = await wake(session, name, options);
  session.print(settled ? `${label} is ready at ${settled.status?.url}.` : `${label} is waking.`);
}

export async function runMove(session: Session, name: string, options: MoveOptions): Promise<void> {
  const { label, settled, store } = await move(session, name, options);
  session.print(settled ? `${label} is ready on ${store}.` : `${label} is moving to ${store}.`);
}

export async function runRestart(
  session: Session,
  name: string,
  wanted: string | undefined,
  options: OperationOptions,
): Promise<void> {
  const { label, settled, component } = await restart(session, name, { ...options, component: wanted });
  const what = component ?? 'every component';
  session.print(
    settled ? `${label} has restarted ${what}, and is ready.` : `${label} is restarting ${what}.`,
  );
}

export async function runRotate(session: Session, name: string, options: RotateOptions): Promise<void> {
  const { label, settled } = await rotate(session, name, options);
  if (!settled) return session.print(`${label} is rotating its certificates.`);
  const { rotation, certificateExpiry } = settled.status ?? {};
  if (rotation?.stage)
    return session.print(
      `${label} trusts both CAs for now, and goes on by itself. See: planeyard describe ${label}`,
    );
  const what = options.ca
    ? 'new CAs, and refuses certificates of the old. Its certificates'
    : 'new certificates. They';
  session.print(`${label} has ${what} are valid until ${certificateExpiry}.`);
}

export async function runUpgrade(
  session: Session,
  name: string,
  options: OperationOptions & { version: string },
): Promise<void> {
  const { label, settled, version } = await upgrade(session, name, options);
  session.print(`${label} ${settled ? 'runs' : 'is being upgraded to'} Kubernetes ${version}.`);
}
