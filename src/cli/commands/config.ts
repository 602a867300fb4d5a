import { LOCAL_CONTEXT } from '../../operator/local-host/home.ts';
import { editorOf } from '../../use-cases/host.ts';
import { asData, type OutputOptions } from '../output.ts';
import type { Session } from '../session.ts';

/** The fields of kflex's `config diagnose`. */
interface Diagnosis {
  status: 'ok' | 'warning' | 'critical';
  message: string;
  data?: { 'hosting-cluster-ctx-name': string };
}

const FIX = 'Record one with: planeyard config set-hosting CONTEXT';

export async function setHosting(session: Session, name: string): Promise<void> {
  const editor = editorOf(session);
  // The local host is the default, and has no context until it first starts.
  const unstarted = name === LOCAL_CONTEXT && !(await editor.contexts()).some((it) => it.name === name);
  await editor.setHostingContext(unstarted ? undefined : name);
  session.print(`The hosting context is now ${name}.`);
}

async function diagnosisOf(session: Session): Promise<Diagnosis> {
  const editor = editorOf(session);
  const name = await editor.hostingContext();
  if (name === undefined) {
    return (await editor.hasKubeflexExtension())
      ? { status: 'warning', message: `The kubeflex extension names no hosting context. ${FIX}` }
      : {
          status: 'critical',
          message: `The kubeconfig has no kubeflex extension, so no hosting context. ${FIX}`,
        };
  }
  const data = { 'hosting-cluster-ctx-name': name };
  const context = (await editor.contexts()).find((it) => it.name === name);
  if (context?.server) return { status: 'ok', message: `The hosting context is "${name}".`, data };
  const problem = context ? 'has no cluster with a server' : 'does not exist';
  return { status: 'warning', message: `The hosting context "${name}" ${problem}. ${FIX}`, data };
}

export async function diagnose(session: Session, { output = 'json' }: OutputOptions): Promise<void> {
  session.print(asData(await diagnosisOf(session), output));
}
