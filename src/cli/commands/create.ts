import { CONTROL_PLANE_KIND } from '../../apis/catalog.ts';
import { isAdopted } from '../../apis/control-plane/names.ts';
import { noteRunningHooks } from '../hook-options.ts';
import { editorOf, openHost } from '../host/host.ts';
import { moveToHost } from '../kflex.ts';
import { type PlaneFlags, requestOf, submitPlane } from '../new-plane.ts';
import { claimOf, ownerFor, selectPlaneContext } from '../plane-context.ts';
import type { Session } from '../session.ts';
import { Subject } from '../subject.ts';
import { Timings } from '../timings.ts';
import { waitForReady } from '../wait.ts';

interface CreateOptions extends PlaneFlags {
  ifMissing?: boolean;
  timings?: boolean;
}

export async function create(session: Session, name: string, options: CreateOptions): Promise<void> {
  const { signal } = session;
  const wanted = requestOf(session, name, options);
  const subject = new Subject(CONTROL_PLANE_KIND, name);

  const host = await openHost(session);
  const existing = await host.client.get(subject.ref, { signal });
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(`${name} is being deleted. Wait for that with: planeyard delete ${name}`);
  }
  if (existing && !options.ifMissing) {
    throw new Error(
      `A plane named ${name} exists already. Select it with "planeyard ctx ${name}", or choose another name.`,
    );
  }
  if (!existing) {
    if (!isAdopted(wanted.spec))
      await editorOf(session).assertFree(name, ownerFor(host, subject), claimOf(session, host));
    await submitPlane(session, host, wanted);
  }
  await moveToHost(session, host);

  const timings = new Timings();
  session.progress.listener = (parts) => timings.see(parts, performance.now());
  const plane = await waitForReady(session, host, subject);
  const context = await selectPlaneContext(session, host, subject, plane);
  noteRunningHooks(session, plane);
  if (options.timings) session.note(timings.waterfall(performance.now()));
  const selected = context === name ? 'its context' : `context ${context}`;
  session.print(`${name} is ready at ${plane.status?.url}, and ${selected} is selected.`);
}
