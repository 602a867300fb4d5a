import { isReady } from '../../engine/managed.ts';
import { create } from '../../use-cases/create.ts';
import { summaryOf } from '../../use-cases/list.ts';
import { asData, type OutputOptions } from '../output.ts';
import { type PlaneFlags, planeOptionsOf } from '../plane-flags.ts';
import type { Session } from '../session.ts';
import { Timings } from '../timings.ts';

interface CreateFlags extends PlaneFlags, OutputOptions {
  ifMissing?: boolean;
  timings?: boolean;
  switch: boolean;
  quiet?: boolean;
}

export async function run(session: Session, name: string, flags: CreateFlags): Promise<void> {
  const timings = new Timings();
  session.display.listener = (subject, parts) => subject === name && timings.see(parts, performance.now());
  const { ifMissing, switch: select, output, quiet } = flags;
  const { plane, context, members } = await create(session, name, {
    ...planeOptionsOf(flags),
    ifMissing,
    select,
  });
  if (flags.timings) session.note(timings.waterfall(performance.now()));
  if (output) return session.print(asData({ ...summaryOf(plane), context, members }, output));
  if (quiet) return;
  for (const member of members ?? []) session.print(`${member} is a member of ${name}, and ready.`);
  const state = `${name} ${isReady(plane) ? 'is ready' : 'answers'} at ${plane.status?.url}`;
  const selected = context === name ? 'its context' : `context ${context}`;
  session.advise(
    select ? `${state}, and ${selected} is selected.` : `${state}. Use it with: kubectl --context ${context}`,
  );
}
