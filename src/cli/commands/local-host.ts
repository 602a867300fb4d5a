import { setupOf } from '../../operator/local-host/control.ts';
import { runDaemon } from '../../operator/local-host/daemon.ts';
import { createLog } from '../../operator/log.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, { controllers }: { controllers?: string }): Promise<void> {
  const { settings, entry, options } = session;
  const setup = await setupOf(settings, entry, controllers);
  await runDaemon(settings, setup, createLog(options.verbose ?? false), session.stopSignal());
}
