import { setTimeout as delay } from 'node:timers/promises';
import { CONTROL_PLANE } from '../apis/control-plane/names.ts';
import { DATA_STORE, DEFAULT_STORE } from '../apis/data-store/names.ts';
import { currentCondition } from '../engine/managed.ts';
import {
  formatQuota,
  parseQuota,
  QUOTA_FLAG,
  QUOTA_PATTERN,
  QUOTA_RULE,
  QUOTA_VARIABLE,
  type Usage,
} from '../etcd/quota.ts';
import { amountOf } from '../kube/quantity.ts';
import { until } from '../kube/until.ts';
import { LOCAL_CONTEXT } from '../operator/local-host/home.ts';
import { claimedSize, DEFAULT_CLAIM_SIZE, SIZE_PATTERN } from '../runtime/component.ts';
import { CLAIM_RESIZE } from '../runtime/contract.ts';
import type { Call } from './call.ts';
import { localControl } from './host.ts';
import { OperatedPlane, type OperationOptions } from './operate.ts';
import { askedSpecOf } from './plane-options.ts';
import { type Labelled, type Resource, Subject } from './subject.ts';

const POLL_MS = 100;

interface Sizes {
  quota?: string;
  storage?: string;
}

export type ResizeOptions = OperationOptions & Sizes;

export interface Resized extends Labelled, Sizes {
  state: 'asked' | 'asleep' | 'done';
}

interface EtcdFields {
  extraArgs?: Record<string, unknown>;
  env?: { name: string }[];
  storage?: { size?: string };
  local?: {
    volumeData?: { volumeClaim?: { spec: Record<string, unknown> }; emptyDir?: object; hostPath?: object };
  };
  external?: object;
}

/** Of a ControlPlane, a Karmada or a DataStore. */
interface SpecWithEtcd {
  backend?: string;
  dataStore?: string;
  components?: { etcd?: EtcdFields };
  etcd?: EtcdFields;
  external?: object;
}

export async function resizeNodes(
  call: Call,
  name: string,
  nodes: number,
  options: OperationOptions,
): Promise<Resized> {
  const spec = askedSpecOf({ nodes });
  const plane = await OperatedPlane.find(call, name, options, 'have nodes');
  const { label } = plane.subject;
  if (plane.resource.spec?.type !== 'k8s')
    throw new Error(`${label} is not of type k8s, so it cannot have simulated nodes.`);
  await plane.change(spec);
  if (!options.wait) return { label, state: 'asked' };
  return { label, state: (await plane.settle()).spec?.sleep ? 'asleep' : 'done' };
}

/** Gives the etcd of a plane, a DataStore or the local host another quota, or larger volumes. */
export async function resize(call: Call, name: string, options: ResizeOptions): Promise<Resized> {
  const { quota, storage, wait } = options;
  if (!quota && !storage) throw new Error('Say what is to change, with --quota, --storage or --nodes.');
  if (quota && !new RegExp(QUOTA_PATTERN).test(quota)) throw new Error(`--quota ${QUOTA_RULE}.`);
  if (storage && !SIZE_PATTERN.test(storage)) throw new Error('--storage must be a size, such as 16Gi.');
  if (name === LOCAL_CONTEXT) return resizeLocalHost(call, options);

  const plane = await OperatedPlane.find(call, name, { ...options, orStore: true }, 'be resized');
  const { host, subject, resource } = plane;
  const { label } = subject;
  requireRoomForData(label, quota, resource.status?.usage);
  await plane.change(patchOf(resource, options, !host.local));
  // A process has no volume, as the condition `Unsupported` says.
  const sizes = { label, quota, storage: host.local ? undefined : storage };
  if (!wait) return { ...sizes, state: 'asked' };
  if (resource.spec?.sleep) return { ...sizes, state: 'asleep' };

  const waitUntil = (holds: (current: Resource) => boolean): Promise<Resource> => {
    const check = (current?: Resource): Resource | undefined => {
      if (!current) throw new Error(`${label} was deleted.`);
      return currentCondition(current, 'Ready') && holds(current) ? current : undefined;
    };
    return until(host.client, subject.ref, check, call.signal);
  };
  // First, since an etcd whose volume is full does not run until that has grown.
  const grown = await waitUntil((current) => {
    const { reason, message } = currentCondition(current, CLAIM_RESIZE) ?? {};
    const isGrowing = Boolean(storage) && reason === 'Growing';
    if (isGrowing) call.progress(label, [{ name: 'etcd', state: 'Waiting', message }]);
    return !isGrowing;
  });
  const obstacle = storage && currentCondition(grown, CLAIM_RESIZE)?.message;
  if (quota || !obstacle) await plane.settle();
  if (quota) await waitUntil(({ status }) => hasQuota(status?.usage, quota));
  if (obstacle)
    throw new Error(`${label} ${quota ? `has a quota of ${quota}, but ` : ''}keeps its volumes: ${obstacle}`);
  return { ...sizes, state: 'done' };
}

function hasQuota(usage: Usage | undefined, quota: string): boolean {
  return usage?.quota === formatQuota(parseQuota(quota));
}

function requireRoomForData(label: string, quota: string | undefined, usage: Usage | undefined): void {
  if (!quota || !usage?.percent) return;
  const [asked, has] = [parseQuota(quota), parseQuota(usage.quota)];
  if (asked < has && asked <= (has * usage.percent) / 100)
    throw new Error(
      `${label} uses over ${usage.percent}% of ${usage.quota}, so it would be full at ${quota}.`,
    );
}

/** A merge patch of the spec. */
function patchOf(resource: Resource, { quota, storage }: Sizes, onPods: boolean): object {
  const label = Subject.of(resource)?.label;
  const spec = (resource.spec ?? {}) as SpecWithEtcd;
  const etcd = spec.etcd ?? spec.components?.etcd ?? {};
  if (spec.external ?? etcd.external)
    throw new Error(`${label} has an external etcd. Raise its --${QUOTA_FLAG} and its volumes yourself.`);
  if (spec.backend === 'shared') {
    const flags = Object.entries({ quota, storage }).flatMap(([flag, it]) => (it ? `--${flag} ${it}` : []));
    const command = `planeyard resize datastore/${spec.dataStore ?? DEFAULT_STORE} ${flags.join(' ')}`;
    throw new Error(`${label} has no etcd of its own. Resize its store, for all tenants, with: ${command}`);
  }

  const { volumeClaim, emptyDir, hostPath } = etcd.local?.volumeData ?? {};
  if (!volumeClaim && ((storage && hostPath) ?? (onPods && emptyDir))) {
    const why = hostPath ? 'a hostPath, which has no size' : 'an emptyDir, and would lose it in a restart';
    throw new Error(`${label} cannot be resized: its etcd keeps its data in ${why}.`);
  }
  // One that could not be reached may be taken back.
  const wasRefused = currentCondition(resource, CLAIM_RESIZE)?.reason === 'CannotGrow';
  const size = etcd.storage?.size ?? claimedSize({ claim: volumeClaim?.spec ?? {} }) ?? DEFAULT_CLAIM_SIZE;
  if (storage && !wasRefused && amountOf(storage) < amountOf(size))
    throw new Error(`${label} has volumes of ${size}, and a volume cannot shrink to ${storage}.`);

  const volume = storage && { size: storage };
  if (resource.kind === DATA_STORE.kind) return { quota, etcd: volume && { storage: volume } };
  if (resource.kind === CONTROL_PLANE.kind)
    return { components: { etcd: { quota, storage: volume, ...(quota && withoutQuotaSettings(etcd)) } } };
  const volumeData = storage && { volumeClaim: { spec: { resources: { requests: { storage } } } } };
  return { components: { etcd: { local: { quota, volumeData } } } };
}

/** The field takes the place of the flag and the variable. */
function withoutQuotaSettings({ extraArgs = {}, env = [] }: EtcdFields): object {
  const others = env.filter(({ name }) => name !== QUOTA_VARIABLE);
  return {
    ...(QUOTA_FLAG in extraArgs && { extraArgs: { [QUOTA_FLAG]: null } }),
    ...(others.length < env.length && { env: others }),
  };
}

/** Through a file, since the API of a full host takes no write. */
async function resizeLocalHost(call: Call, { quota, storage, wait }: ResizeOptions): Promise<Resized> {
  const label = LOCAL_CONTEXT;
  if (storage || !quota) throw new Error(`${label} keeps its data in a folder, so leave out --storage.`);
  const control = localControl(call);
  if (!(await control.exists())) throw new Error('There is no local host yet. Start it with: planeyard up');
  requireRoomForData(label, quota, (await control.status())?.store?.usage);
  await control.folder.etcd.write({ quota });
  if (!wait) return { label, quota, state: 'asked' };
  const { signal } = call;
  for (;;) {
    const { store } = await control.start({ signal, onProgress: (parts) => call.progress(label, parts) });
    if (hasQuota(store?.usage, quota)) break;
    await delay(POLL_MS, undefined, { signal });
  }
  call.endProgress(label);
  return { label, quota, state: 'done' };
}
