import { readFile } from 'node:fs/promises';
import { HostClient } from '../apis/host-client.ts';
import { CATALOG_KINDS } from '../apis/catalog.ts';
import { messageOf } from '../base/errors.ts';
import { samePlace } from '../base/paths.ts';
import { assertRunsPlanes } from '../base/platform.ts';
import type { KubeClient } from '../kube/client.ts';
import { connectionFromSecret, connectionOf, loadKubeconfig } from '../kube/kubeconfig.ts';
import { LocalHostControl, type StartOptions } from '../operator/local-host/control.ts';
import { type DaemonSetup, LOCAL_CONTEXT } from '../operator/local-host/home.ts';
import { type HomeLocation, locateHome, takeOverHome } from '../operator/local-host/location.ts';
import { assertOwnHome } from '../operator/local-host/owner.ts';
import type { Call } from './call.ts';
import { type ContextSummary, KubeconfigEditor } from './kubeconfig/editor.ts';
import type { Owner } from './kubeconfig/ownership.ts';

/** The cluster that holds the resources: the local host, or one that a kubeconfig context leads to. */
export interface Host {
  /** Marks the kubeconfig entries of its planes. */
  id: string;
  context: string;
  client: KubeClient;
  /** Set for the local host. */
  local?: { control: LocalHostControl; setup: DaemonSetup };
}

export const CLI_FIELD_MANAGER = 'planeyard-cli';

const HOST_FIX = `Name a host with --host (${LOCAL_CONTEXT} for this machine), or record one with: planeyard config set-hosting CONTEXT`;

const clusterId = (server = ''): string => `cluster:${server}`;

const LOCAL_ID = 'local:';
const locations = new WeakMap<Call, HomeLocation>();

export function homeOf(call: Call): HomeLocation {
  const location = locations.get(call) ?? locateHome(call.settings.home);
  locations.set(call, location);
  return location;
}

/** Lets a copy of a home take the place of its original, with its ports and contexts. */
export async function takeOverLocalHost(call: Call): Promise<void> {
  assertRunsPlanes();
  assertOwnHome(call.settings.home, call.settings.env);
  await takeOverHome(homeOf(call));
  locations.delete(call);
}

export function editorOf(call: Call): KubeconfigEditor {
  const currentId = (id: string): string => {
    if (!id.startsWith(LOCAL_ID)) return id;
    const [marked, { path, formerPaths }] = [id.slice(LOCAL_ID.length), homeOf(call)];
    return [path, ...formerPaths].some((it) => samePlace(marked, it)) ? localHostId(call) : id;
  };
  return new KubeconfigEditor(call.settings.kubeconfigFiles, call.signal, currentId, (text) =>
    call.note(`warning: ${text}`),
  );
}

export function localHostId(call: Call): string {
  return LOCAL_ID + homeOf(call).path;
}

export function localControl(call: Call): LocalHostControl {
  return new LocalHostControl(call.settings, call.entry, homeOf(call));
}

/** The context of the hosting cluster, or undefined for the local host. */
export async function chooseHost(call: Call): Promise<string | undefined> {
  const editor = editorOf(call);
  const context = call.settings.host ?? (await editor.hostingContext());
  if (context === undefined || context === LOCAL_CONTEXT) return undefined;
  const owner = (await editor.contexts()).find(({ name }) => name === context)?.owner;
  return owner?.host === localHostId(call) && owner.plane === undefined ? undefined : context;
}

/** The host's context as the kubeconfig has it, without asking any server. */
export async function hostContextOf(call: Call): Promise<string | undefined> {
  const chosen = await chooseHost(call);
  const isLocal = (owner?: Owner): boolean => owner?.host === localHostId(call) && !owner.plane;
  const contexts = await editorOf(call).contexts();
  return contexts.find(({ name, owner }) => (chosen === undefined ? isLocal(owner) : name === chosen))?.name;
}

/** Connects to the host, starting the local one if need be. */
export async function openHost(call: Call): Promise<Host> {
  const context = await chooseHost(call);
  const open = (): Promise<Host> =>
    context === undefined ? openLocalHost(call) : openInstalledHost(call, context);
  if (call.settings.host !== undefined) return open();
  if (call.asKflex) {
    const current = await openCurrentHost(call);
    if (current) return current;
    if ((await editorOf(call).hostingContext()) === undefined)
      throw new Error(
        `The current context leads to no host, and no hosting context is recorded.\n${HOST_FIX}`,
      );
  }
  if (context === undefined) return open();
  try {
    return await open();
  } catch (error) {
    // The recorded cluster may have been deleted, or its context renamed, since.
    const host = !call.asKflex && (await openCurrentHost(call));
    const problem = `The recorded hosting context "${context}" does not work`;
    if (!host) throw new Error(`${problem}. ${messageOf(error)}\n${HOST_FIX}`, { cause: error });
    call.note(`${problem}; using "${host.context}", which the current context leads to.`);
    return host;
  }
}

/**
 * The current context if it has our CRDs, else the host of the plane that it stands for. That becomes the
 * recorded one if the record names no context, since the command may be about to select another.
 */
async function openCurrentHost(call: Call): Promise<Host | undefined> {
  const editor = editorOf(call);
  const contexts = await editor.contexts();
  const current = contexts.find((context) => context.current);
  const planeHost = current?.owner?.host;
  let host: Host | undefined;
  if (planeHost === localHostId(call)) host = call.asKflex ? await openLocalHost(call) : undefined;
  else if (current) {
    const hosts = contexts.filter(({ server, owner }) => !owner && clusterId(server) === planeHost);
    for (const { name } of [current, ...hosts])
      host ??= await openInstalledHost(call, name).catch(() => undefined);
  }
  const recorded = await editor.hostingContext();
  if (host && !contexts.some(({ name }) => name === recorded)) {
    await editor
      .setHostingContext(host.context)
      .catch((error: unknown) => call.note(`warning: the host was not recorded: ${messageOf(error)}`));
  }
  return host;
}

/** Like `openHost`, but a local host that was never started is not started only to find it empty. */
export async function openExistingHost(call: Call): Promise<Host | undefined> {
  if (call.asKflex) return openHost(call);
  const neverStarted = (await chooseHost(call)) === undefined && !(await localControl(call).exists());
  return neverStarted ? undefined : openHost(call);
}

/** For a command that found nothing. No other cluster is asked, since a context may run a program or hang. */
export async function placeAsked(
  call: Call,
  host: Host | undefined,
): Promise<{ place: string; flag: string; hint: string }> {
  const isLocal = !host || host.local !== undefined;
  const place = isLocal ? 'on the local host' : `in the host "${host.context}"`;
  const named = call.settings.host;
  if (named !== undefined) return { place, flag: ` --host ${named}`, hint: '' };
  const contexts = await editorOf(call).contexts();
  const current = contexts.find((context) => context.current);
  const meantId = current?.owner?.host ?? clusterId(current?.server);
  const isHosting = ({ server, owner, controlPlaneName }: ContextSummary): boolean =>
    owner
      ? owner.host === localHostId(call) && owner.host === meantId && !owner.plane
      : !controlPlaneName && clusterId(server) === meantId;
  const meant = current && [current, ...contexts].find(isHosting)?.name;
  if (!meant || meantId === (host?.id ?? localHostId(call))) return { place, flag: '', hint: '' };
  const which =
    meant === current.name
      ? `The current context "${meant}"`
      : `"${meant}", the host of the current context,`;
  const hint = `\n${which} was not asked. Add --host ${meant}, or make it the host: planeyard config set-hosting ${meant}`;
  return { place, flag: '', hint };
}

export async function openCluster(call: Call, context: string): Promise<Host> {
  const { kubeconfigFiles, env } = call.settings;
  const connection = await connectionOf(await loadKubeconfig(kubeconfigFiles), env, context);
  return { id: clusterId(connection.server), context, client: clientOf(call, connection) };
}

async function openInstalledHost(call: Call, context: string): Promise<Host> {
  const host = await openCluster(call, context);
  for (const kind of CATALOG_KINDS)
    if (await host.client.discovery.serves(kind, { signal: call.signal })) return host;
  throw new Error(
    `planeyard is not installed in "${context}". Install it with: planeyard init --host ${context}`,
  );
}

export async function openLocalHost(call: Call, refresh?: StartOptions['refresh']): Promise<Host> {
  const { signal } = call;
  const control = localControl(call);
  const { setup } = await control.start({
    signal,
    refresh,
    onProgress: (parts) => call.progress('local host', parts),
  });
  call.endProgress('local host');
  const kubeconfig = await readFile(control.folder.kubeconfig, 'utf8');
  const client = clientOf(call, connectionFromSecret(kubeconfig, control.folder.kubeconfig));
  const context = await addLocalContext(call, kubeconfig);
  control.keepUp(setup, signal).catch((error: unknown) => call.fail(error));
  return { id: localHostId(call), context, client, local: { control, setup } };
}

export function clientOf(call: Call, connection: KubeClient['connection']): KubeClient {
  const client = new HostClient(connection, {
    fieldManager: CLI_FIELD_MANAGER,
    onWarning: (text) => call.note(`warning: ${text}`),
  });
  call.defer(() => client.close());
  return client;
}

/** When two homes share a kubeconfig, the second gets a numbered name. */
async function addLocalContext(call: Call, kubeconfig: string): Promise<string> {
  const editor = editorOf(call);
  const owner = { host: localHostId(call) };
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
    call.note(`warning: context ${name} was not added: ${messageOf(error)}`);
  }
  return name;
}
