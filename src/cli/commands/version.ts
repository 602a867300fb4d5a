import { version as release } from '../../../package.json';
import { DEFAULT_VERSION } from '../../plane/kubernetes/versions.ts';
import { asData, type OutputOptions } from '../output.ts';
import type { Session } from '../session.ts';

// The release whose commands we match. KubeStellar's scripts compare the whole line with its own, as text.
const KUBEFLEX_RELEASE = 'v0.9.3';

export async function run(session: Session, { output }: OutputOptions): Promise<void> {
  const versions = { planeyard: release, defaultKubernetes: DEFAULT_VERSION, node: process.versions.node };
  if (output) return session.print(asData(versions, output));
  if (session.asKflex) return kflexVersion(session);
  session.print(`planeyard ${release} (default Kubernetes ${DEFAULT_VERSION}, Node ${versions.node})`);
}

async function kflexVersion(session: Session): Promise<void> {
  session.print(`Kubeflex version: ${KUBEFLEX_RELEASE}.planeyard-${release}`);
  const { editorOf, openCluster } = await import('../../use-cases/host.ts');
  const context =
    session.settings.host ?? (await editorOf(session).contexts()).find((it) => it.current)?.name;
  if (context === undefined)
    throw new Error('No context is selected, so there is no cluster to ask for its version.');
  const { client } = await openCluster(session, context);
  const { gitVersion } = await client.request<{ gitVersion: string }>({
    path: '/version',
    signal: session.signal,
  });
  session.print(`Kubernetes version: ${gitVersion}`);
}
