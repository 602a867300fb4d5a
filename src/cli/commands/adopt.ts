import { adopt, type AdoptOptions } from '../../use-cases/adopt.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, name: string, options: AdoptOptions): Promise<void> {
  const wait = options.wait ?? (options.waitForHooks || !session.asKflex);
  const server = await adopt(session, name, { ...options, wait });
  session.print(
    wait
      ? `${name} is adopted, at ${server}.`
      : `${name} is being adopted. Follow it with: planeyard describe ${name}`,
  );
}
