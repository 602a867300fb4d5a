import { isReady } from '../../engine/managed.ts';
import { create, type NewPlaneOptions } from '../../use-cases/create.ts';
import type { Session } from '../session.ts';
import { Timings } from '../timings.ts';

interface CreateFlags extends NewPlaneOptions {
  /** kflex's name for `backend`. */
  backendType?: NewPlaneOptions['backend'];
  ifMissing?: boolean;
  timings?: boolean;
}

export async function run(session: Session, name: string, flags: CreateFlags): Promise<void> {
  const timings = new Timings();
  session.display.listener = (subject, parts) => subject === name && timings.see(parts, performance.now());
  const { plane, context } = await create(session, name, { backend: flags.backendType, ...flags });
  if (flags.timings) session.note(timings.waterfall(performance.now()));
  const selected = context === name ? 'its context' : `context ${context}`;
  session.print(
    `${name} ${isReady(plane) ? 'is ready' : 'answers'} at ${plane.status?.url}, and ${selected} is selected.`,
  );
}
