import type { ApiGroup, Hosting } from '../apis/api-group.ts';
import type { CatalogGroup } from '../apis/catalog.ts';
import type { ResourceDefinition } from '../apis/schema/crd.ts';
import { messageOf } from '../base/errors.ts';
import type { RunningController } from '../engine/controller.ts';
import { Holds } from '../engine/holds.ts';
import type { Managed } from '../engine/managed.ts';
import type { ComingCa } from '../plane/operations/rotation.ts';
import { OwnedObjects } from '../engine/targets/owned-objects.ts';
import type { Kind } from '../kube/objects.ts';
import { followAuthorities, installCrd, restoreCrdWhenChanged, restoreCrdWhenDeleted } from './crds.ts';
import { describeStandingBack, Upstreams } from './upstream.ts';
import { registerWebhooks } from './webhooks/registration.ts';
import { LOOPBACK_ROUTE } from './webhooks/route.ts';
import { startWebhooks, type Webhooks } from './webhooks/webhooks.ts';

export interface GroupState {
  standingBack: boolean;
  controllers: RunningController[];
}

export interface OperatorOptions extends Omit<Hosting, 'objects' | 'serves'> {
  groups: CatalogGroup[];
  /** Left out, they are served on loopback for as long as this runs, which suits the local host. */
  webhooks?: Webhooks;
  /** Called once the CRDs and the webhooks are in the host. */
  onInstalled?: () => void;
  /** Set for the local host. */
  hasOneServer?: boolean;
  /** Called once every resource that exists has had a reconcile. */
  onRunning?: (controllers: RunningController[]) => void;
  onGroup?: (name: string, state: GroupState) => void;
}

/**
 * The work that only one operator may do: installs the groups' CRDs, registers their webhooks and runs their
 * controllers until the signal. Nothing of it is left running when it returns or throws.
 */
export async function runOperator(operator: OperatorOptions): Promise<void> {
  const { groups, webhooks, onInstalled, onRunning, onGroup, hasOneServer = false, ...rest } = operator;
  const ended = new AbortController();
  const signal = AbortSignal.any([operator.signal, ended.signal]);
  const options = {
    ...rest,
    signal,
    deletionHolds: new Holds<Managed>(),
    rotationHolds: new Holds<ComingCa>(),
  };
  const { client, log } = options;
  const running: Promise<void>[] = [];
  try {
    const loaded = await Promise.all(groups.map(async (group) => ({ ...group, api: await group.load() })));
    const apis = loaded.map(({ api }) => api);
    const upstreams = await Upstreams.watch(apis, options);
    const free = (): ApiGroup[] => apis.filter((api) => !upstreams.rivalOf(api));
    const serving = webhooks ? Promise.resolve(webhooks) : startWebhooks(apis, LOOPBACK_ROUTE, options);
    const register = async (): Promise<void> =>
      upstreams.onChange(await registerWebhooks(await serving, free, options));
    // All come before any controller, since one group's may read another's kinds.
    const installed = free();
    await Promise.all([register(), ...installed.map((api) => installCrds(api, serving, options))]);
    onInstalled?.();

    const objects = new OwnedObjects(client, signal, (error) =>
      log.warn({ error: messageOf(error) }, 'watch failed'),
    );
    objects.hasOneServer = hasOneServer;
    const serves = ({ apiVersion, kind }: Kind): boolean =>
      free().some(({ definitions }) =>
        definitions.some((it) => it.kind === kind && apiVersion.startsWith(`${it.group}/`)),
      );
    const settled = new Map<string, RunningController[]>();
    for (const { name, api } of loaded) {
      const onSettled = (controllers: RunningController[]): void => {
        if (settled.has(name) || signal.aborted) return;
        if (settled.set(name, controllers).size === loaded.length) onRunning?.([...settled.values()].flat());
      };
      const onState = (state: GroupState): void => onGroup?.(name, state);
      const group = { name, api, upstreams, serving, installed: installed.includes(api) };
      running.push(serveGroup({ ...group, onState, onSettled }, { ...options, objects, serves }));
    }
    await Promise.all(running);
  } catch (error) {
    if (!operator.signal.aborted) throw error;
  } finally {
    ended.abort();
    await Promise.allSettled(running);
  }
}

interface Group {
  name: string;
  api: ApiGroup;
  upstreams: Upstreams;
  serving: Promise<Webhooks>;
  installed: boolean;
  onState: (state: GroupState) => void;
  /** The group stands back, or each of its resources has had a reconcile. */
  onSettled: (controllers: RunningController[]) => void;
}

async function installCrds(
  api: ApiGroup,
  serving: Promise<Webhooks>,
  { client, signal }: Omit<Hosting, 'objects' | 'serves'>,
): Promise<void> {
  // Only a CRD that converts has to wait for the webhooks.
  const install = async (definition: ResourceDefinition): Promise<void> =>
    installCrd(client, definition, signal, definition.older && (await serving));
  await Promise.all(api.definitions.map(install));
}

/** Serves a group whenever its upstream operator does not. It ends by throwing, also at the signal. */
async function serveGroup(group: Group, hosting: Hosting): Promise<never> {
  const { name, api, upstreams } = group;
  for (let { installed } = group; ; installed = false) {
    hosting.signal.throwIfAborted();
    const rival = upstreams.rivalOf(api);
    if (rival) {
      hosting.log.warn({ group: name, detail: describeStandingBack(name, rival) }, 'standing back');
      group.onState({ standingBack: true, controllers: [] });
      group.onSettled([]);
      await upstreams.until(api, 'stopped', hosting.signal);
    } else {
      await serveUntilRival({ ...group, installed }, hosting);
    }
  }
}

async function serveUntilRival(group: Group, whole: Hosting): Promise<void> {
  const { name, api, upstreams } = group;
  const term = new AbortController();
  const hosting = { ...whole, signal: AbortSignal.any([whole.signal, term.signal]) };
  const { client, log, signal } = hosting;
  let controllers: RunningController[] = [];
  const serve = async (): Promise<void> => {
    if (!group.installed) await installCrds(api, group.serving, hosting);
    signal.throwIfAborted();
    controllers = api.controllers(hosting);
    log.info({ group: name }, 'serving');
    group.onState({ standingBack: false, controllers });
    await Promise.all(controllers.map((controller) => controller.start()));
    group.onSettled(controllers);
    const webhooks = await group.serving;
    await Promise.all([
      ...api.definitions.map((definition) => restoreCrdWhenDeleted(client, definition, signal, webhooks)),
      ...(api.upstream?.lease ? api.definitions : []).map((it) =>
        restoreCrdWhenChanged(client, it, signal, () => upstreams.hasGivenLease),
      ),
      followAuthorities(client, api.definitions, signal, webhooks),
    ]);
  };
  try {
    await Promise.race([upstreams.until(api, 'running', signal), serve()]);
  } finally {
    term.abort();
    await Promise.all(controllers.map((controller) => controller.stopped()));
  }
}
