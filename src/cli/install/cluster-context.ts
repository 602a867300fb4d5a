import { IN_CLUSTER } from '../../kube/kubeconfig.ts';
import { LOCAL_CONTEXT } from '../../operator/local-host/home.ts';
import { editorOf } from '../../use-cases/host.ts';
import type { Session } from '../session.ts';

/**
 * The context that a command which installs or removes things may act on: `--host`, else the current one. Since
 * `create` selects its plane's context, a current context that planeyard made is never taken. `recorded` says
 * whether the recorded hosting context may stand in for it.
 */
export async function clusterContext(
  session: Session,
  command: string,
  recorded: (context: string) => Promise<boolean>,
): Promise<string> {
  const editor = editorOf(session);
  const contexts = await editor.contexts();
  const { host } = session.settings;
  if (host !== undefined) {
    const owner = contexts.find(({ name }) => name === host)?.owner;
    if (host !== LOCAL_CONTEXT && (!owner || owner.plane)) return host;
    throw new Error(
      `"${host}" is the local host, which has its own operator and runs no pods. Use planeyard up and planeyard down for it, or name a cluster with --host.`,
    );
  }
  const current = contexts.find((context) => context.current);
  if (current && !current.owner && !current.controlPlaneName) return current.name;

  const hosting = await editor.hostingContext();
  const usable = contexts.some(({ name, owner }) => name === hosting && !owner) ? hosting : undefined;
  if (usable !== undefined && (await recorded(usable))) return usable;
  const what = current?.owner && !current.owner.plane ? 'the local host' : 'a control plane';
  const cause = current
    ? `The current context "${current.name}" is ${what}, not a hosting cluster.`
    : 'The kubeconfig has no current context.';
  const other = !current && session.settings.env.KUBERNETES_SERVICE_HOST ? IN_CLUSTER : 'CONTEXT';
  throw new Error(`${cause} Name the cluster: planeyard ${command} --host ${usable ?? other}`);
}
