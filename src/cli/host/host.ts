import { readFile } from 'node:fs/promises';
import { CATALOG_KINDS } from '../../apis/catalog.ts';
import { messageOf } from '../../base/errors.ts';
import { KubeClient } from '../../kube/client.ts';
import { connectionFromSecret, connectionOf, loadKubeconfig } from '../../kube/kubeconfig.ts';
import { LocalHostControl, type StartOptions } from '../../operator/local-host/control.ts';
import { type DaemonSetup, LOCAL_CONTEXT } from '../../operator/local-host/home.ts';
import { KubeconfigEditor } from '../kubeconfig/editor.ts';
import type { Owner } from '../kubeconfig/ownership.ts';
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

const MEND_HOST = `Name a host with --host (${LOCAL_CONTEXT} for this machine), or record one with: planeyard config set-hosting CONTEXT`;

const clusterId = (server = ''): string => `cluster:${server}`;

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

/** The host's context as the kubeconfig has it, without asking any server. */
export async function hostContextOf(session: Session): Promise<string | undefined> {
  const chosen = await chooseHost(session);
  const isLocal = (owner?: Owner): boolean => owner?.host === localHostId(session) && !owner.plane;
  const contexts = await editorOf(session).contexts();
  return contexts.find(({ name, owner }) => (chosen === undefined ? isLocal(owner) : name === chosen))?.name;
}

/** Connects to the host, starting the local one if need be. */
export async function openHost(session: Session): Promise<Host> {
  const context = await chooseHost(session);
  const open = (): Promise<Host> =>
    context === undefined ? openLocalHost(session) : openInstalledHost(session, context);
  if (session.settings.host !== undefined) return open();
  if (session.asKflex) {
    const current = await openCurrentHost(session);
    if (current) return current;
    if ((await editorOf(session).hostingContext()) === undefined)
      throw new Error(
        `The current context leads to no host, and no hosting context is recorded.\n${MEND_HOST}`,
      );
  }
  if (context === undefined) return open();
  try {
    return await open();
  } catch (error) {
    // The recorded cluster may have been deleted, or its context renamed, since.
    const host = !session.asKflex && (await openCurrentHost(session));
    const problem = `The recorded hosting context "${context}" does not work`;
    if (!host) throw new Error(`${problem}. ${messageOf(error)}\n${MEND_HOST}`, { cause: error });
    session.note(`${problem}; using "${host.context}", which the current context leads to.`);
    return host;
  }
}

/**
 * The current context if it has our CRDs, else the host of the plane that it stands for. That becomes the
 * recorded one if the record names no context, since the command may be about to select another.
 */
async function openCurrentHost(session: Session): Promise<Host | undefined> {
  const editor = editorOf(session);
  const contexts = await editor.contexts();
  const current = contexts.find((context) => context.current);
  const planeHost = current?.owner?.host;
  let host: Host | undefined;
  if (planeHost === localHostId(session)) host = session.asKflex ? await openLocalHost(session) : undefined;
  else if (current) {
    const hosts = contexts.filter(({ server, owner }) => !owner && clusterId(server) === planeHost);
    for (const { name } of [current, ...hosts])
      host ??= await openInstalledHost(session, name).catch(() => undefined);
  }
  const recorded = await editor.hostingContext();
  if (host && !contexts.some(({ name }) => name === recorded)) {
    await editor
      .setHostingContext(host.context)
      .catch((error: unknown) => session.note(`warning: the host was not recorded: ${messageOf(error)}`));
  }
  return host;
}

/** Like `openHost`, but a local host that was never started is not started only to find it empty. */
export async function openExistingHost(session: Session): Promise<Host | undefined> {
  if (session.asKflex) return openHost(session);
  const neverStarted = (await chooseHost(session)) === undefined && !(await localControl(session).exists());
  return neverStarted ? undefined : openHost(session);
}

export async function openCluster(session: Session, context: string): Promise<Host> {
  const { kubeconfigFiles, env } = session.settings;
  const connection = await connectionOf(await loadKubeconfig(kubeconfigFiles), env, context);
  return { id: clusterId(connection.server), context, client: clientOf(session, connection) };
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
