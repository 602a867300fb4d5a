import { issueKubeconfig, type KubeconfigOptions } from '../../use-cases/credentials.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, name: string, options: KubeconfigOptions): Promise<void> {
  session.print(await issueKubeconfig(session, name, options));
}
