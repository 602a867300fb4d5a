import { version as release } from '../../../package.json';
import { DEFAULT_VERSION } from '../../blueprints/kubernetes/versions.ts';
import { asData, type OutputOptions } from '../output.ts';
import type { Session } from '../session.ts';

export async function version(session: Session, { output }: OutputOptions): Promise<void> {
  const versions = { planeyard: release, defaultKubernetes: DEFAULT_VERSION, node: process.versions.node };
  if (output) return session.print(asData(versions, output));
  session.print(`planeyard ${release} (default Kubernetes ${DEFAULT_VERSION}, Node ${versions.node})`);
}
