import { readFile } from 'node:fs/promises';
import { messageOf } from '../../base/errors.ts';
import { KubeClient } from '../../kube/client.ts';
import { connectionFromSecret, connectionOf, loadKubeconfig } from '../../kube/kubeconfig.ts';
import { LocalHostControl, type StartOptions } from '../../operator/local-host/control.ts';
import { type DaemonSetup, LOCAL_CONTEXT } from '../../operator/local-host/home.ts';
import { CATALOG_KINDS } from '../../resources/catalog.ts';
import { KubeconfigEditor } from '../kubeconfig/editor.ts';
import type { Session } from '../session.ts';

/** The cluster that holds the resources: the local host, or one that a kubeconfig context leads to. */
export interface Host {
  /** Marks the kubeconfig entries of its planes. */
  id: string;
  context: string;
  client: KubeClient;
  /** Set for the local host. */
  local?: { control: LocalHostControl; setup: DaemonSetup };
}

export function editorOf(session: Session): KubeconfigEditor {
  return new KubeconfigEditor(session.settings.kubeconfigFiles, session.signal);
}

export function localHostId(session: Session): string {
  return `local:${session.settings.home}`;
}

export function localControl(session: Session): LocalHostControl {
  return new LocalHostControl(session.settings, session.entry);
}

/** The context of the hosting cluster, or undefined for the local host. */
export async function chooseHost(session: Session): Promise<string | undefined> {
  const editor = editorOf(session);
  const context = session.settings.host ?? (await editor.hostingContext());
  if (context === undefined || context === LOCAL_CONTEXT) return undefined;
  const owner = (await editor.contexts()).find(({ name }) => name === context)?.owner;
  return owner?.host === localHostId(session) && owner.plane === undefined ? undefined : context;
}

/** Connects to the host, starting the local one if need be. */
export async function openHost(session: Session): Promise<Host> {
  const context = await chooseHost(session);
  if (context === undefined) return openLocalHost(session);
  try {
    return await openInstalledHost(session, context);
  } catch (error) {
    if (session.settings.host !== undefined) throw error;
    // The recorded cluster may have been deleted, or its context renamed, since.
    const current = (await editorOf(session).contexts()).find((entry) => entry.current && !entry.owner);
    const host = current && (await openInstalledHost(session, current.name).catch(() => undefined));
    if (!host) {
      const mend = `Name a host with --host (${LOCAL_CONTEXT} for this machine), or record another with planeyard init.`;
      throw new Error(
        `The recorded hosting context "${context}" does not work. ${messageOf(error)}\n${mend}`,
        { cause: error },
      );
    }
    session.note(
      `The recorded hosting context "${context}" does not work; using the current one, "${host.context}".`,
    );
    return host;
  }
}

/** Like `openHost`, but a local host that was never started is not started only to find it empty. */
export async function openExistingHost(session: Session): Promise<Host | undefined> {
  const neverStarted = (await chooseHost(session)) === undefined && !(await localControl(session).exists());
  return neverStarted ? undefined : openHost(session);
}

export async function openCluster(session: Session, context: string): Promise<Host> {
  const { kubeconfigFiles, env } = session.settings;
  const connection = await connectionOf(await loadKubeconfig(kubeconfigFiles), env, context);
  return { id: `cluster:${connection.server}`, context, client: clientOf(session, connection) };
}

async function openInstalledHost(session: Session, context: string): Promise<Host> {
  const host = await openCluster(session, context);
  for (const kind of CATALOG_KINDS)
    if (await host.client.discovery.serves(kind, { signal: session.signal })) return host;
  throw new Error(
    `planeyard is not installed in "${context}". Install it with: planeyard init --host ${context}`,
  );
}

export async function openLocalHost(session: Session, refresh?: StartOptions['refresh']): Promise<Host> {
  const { signal, progress } = session;
  const control = localControl(session);
  const { setup } = await control.start({
    signal,
    refresh,
    onProgress: (parts) => progress.update('local host', parts),
  });
  progress.remove('local host');
  const kubeconfig = await readFile(control.folder.kubeconfig, 'utf8');
  const client = clientOf(session, connectionFromSecret(kubeconfig, control.folder.kubeconfig));
  const context = await addLocalContext(session, kubeconfig);
  control.keepUp(setup, signal).catch((error: unknown) => session.fail(error));
  return { id: localHostId(session), context, client, local: { control, setup } };
}

export function clientOf(session: Session, connection: KubeClient['connection']): KubeClient {
  const client = new KubeClient(connection, {
    fieldManager: 'planeyard-cli',
    onWarning: (text) => session.note(`warning: ${text}`),
  });
  session.defer(() => client.close());
  return client;
}

/** When two homes share a kubeconfig, the second gets a numbered name. */
async function addLocalContext(session: Session, kubeconfig: string): Promise<string> {
  const editor = editorOf(session);
  const owner = { host: localHostId(session) };
  const contexts = await editor.contexts();
  const isFree = (name: string): boolean => !contexts.some((context) => context.name === name);
  const candidates = [LOCAL_CONTEXT, ...contexts.map((_, index) => `${LOCAL_CONTEXT}-${index + 2}`)];
  const ours = contexts.find(
    (context) =>
      candidates.includes(context.name) && context.owner?.host === owner.host && !context.owner.plane,
  );
  const name = ours?.name ?? candidates.find(isFree) ?? LOCAL_CONTEXT;
  try {
    await editor.addContext({ name, kubeconfig, owner, select: false });
  } catch (error) {
    // A command that was not asked to touch the kubeconfig works without it.
    session.note(`warning: context ${name} was not added: ${messageOf(error)}`);
  }
  return name;
}
