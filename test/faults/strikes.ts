import { execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { isRunning } from '../../src/base/process-identity.ts';
import { isApiError } from '../../src/kube/api-error.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { type KubeObject, refOf } from '../../src/kube/objects.ts';
import type { Secret } from '../../src/kube/secrets.ts';
import type { Fault, Kind } from './plan.ts';
import type { Running } from './site.ts';
import { ROOTS, type Subject, type View } from './subject.ts';
import { ensure, persist } from './waiting.ts';

export interface Struck {
  /** Keeps the fault up for its time, and then takes it away. */
  hold?(): Promise<void>;
  /** Throws while the damage is not fixed. */
  checkMended?: () => Promise<void>;
}

/** Returns nothing while there is nothing to strike, as before a program has started. */
type Strike = (fault: Fault, subject: Subject, view: View) => Promise<Struck | undefined>;

const GARBAGE = btoa('damaged');

async function victimsOf({ target }: Fault, { site }: Subject): Promise<Running[]> {
  return (await site.running()).filter(({ name }) => name === target);
}

function signal(victims: Running[], name: NodeJS.Signals): Running[] {
  return victims.filter((victim) => {
    try {
      return isRunning(victim) && process.kill(victim.pid, name);
    } catch {
      return false;
    }
  });
}

async function repeatedly(work: () => Promise<unknown>, forMs: number): Promise<void> {
  for (const end = Date.now() + forMs; Date.now() < end; await delay(200)) await work();
}

const kill: Strike = async (fault, subject) => {
  if (signal(await victimsOf(fault, subject), 'SIGKILL').length === 0) return undefined;
  if (fault.target !== 'operator') return {};
  return { hold: () => delay(fault.holdMs).then(() => subject.site.reviveOperator()) };
};

const freeze: Strike = async (fault, subject) => {
  const frozen = signal(await victimsOf(fault, subject), 'SIGSTOP');
  if (frozen.length === 0) return undefined;
  return { hold: () => delay(fault.holdMs).then(() => void signal(frozen, 'SIGCONT')) };
};

/** Resets the connections that this server has accepted, and no others. Returns whether there were any. */
async function resetClients(server: Running): Promise<boolean> {
  const { pid, address } = server;
  if (!address || !isRunning(server)) return false;
  const ss = ['ss', '--kill', '-Htn', 'state', 'established', 'sport', '=', `:${address.port}`];
  const { stdout } = await promisify(execFile)('nsenter', ['-t', String(pid), '-n', ...ss]).catch((error) => {
    // One that is exiting has left its network already.
    if (!String(error).includes(`/proc/${pid}/ns/net`)) throw error;
    return { stdout: '' };
  });
  return stdout.trim() !== '';
}

const cut: Strike = async (fault, subject) => {
  const cutAll = async (): Promise<boolean> =>
    (await Promise.all((await victimsOf(fault, subject)).map(resetClients))).includes(true);
  return (await cutAll()) ? { hold: () => repeatedly(cutAll, fault.holdMs) } : undefined;
};

const fillDisk: Strike = async ({ holdMs }, { site: { disk } }) => {
  ensure(disk, 'there is no small disk');
  // A writer that meets the full disk may give its own room back at once.
  for (let tries = 0; !(await disk.fill()); tries++) ensure(tries < 20, 'the small disk does not fill');
  return { hold: () => repeatedly(() => disk.fill(), holdMs).finally(() => disk.free()) };
};

function objectOf({ target }: Fault, subject: Subject, view: View): KubeObject | undefined {
  const [kind, word = ''] = target.split('/');
  const name = { api: subject.name, staging: `${ROOTS}-restore-1` }[word] ?? word;
  // Until they are recorded nothing was signed with the root keys, and new ones would be right.
  if (name === ROOTS && !view.plane()?.status?.record?.facts?.['roots.digest']) return undefined;
  return view
    .objects()
    .find(({ metadata }) => (kind === 'Pod' ? metadata.name.startsWith(name) : metadata.name === name));
}

/** The root keys cannot be made again. The plane must say so, and then gets the user's copy. */
async function putRootsBack(copy: Secret, subject: Subject, { holdMs, operation }: Fault): Promise<void> {
  if (operation === 'delete') return;
  const { host } = subject.site;
  const isOurDoing = (found?: Secret): boolean => !found || found.data?.['ca.crt'] === GARBAGE;
  await persist('ready', async () => {
    const [plane, found] = await Promise.all([subject.get(), host.get<Secret>(refOf(copy))]);
    const isSaid = plane && conditionOf(plane, 'Stalled')?.reason?.startsWith('Roots');
    ensure(isSaid || !isOurDoing(found), 'the plane does not say that its root keys were harmed');
  });
  await delay(holdMs);
  const found = await host.get<Secret>(refOf(copy));
  // Keys that the operator has made in their place are left for the check to find.
  if (!isOurDoing(found)) return;
  if (found) await host.patch(refOf(copy), { data: copy.data });
  else await host.create({ ...copy, metadata: { ...copy.metadata, resourceVersion: undefined } });
}

function damageOf(object: KubeObject): { patch: object; shows: (stored: any) => boolean } {
  if (object.kind === 'Service')
    return {
      patch: { spec: { selector: { app: 'none' } } },
      shows: ({ spec }) => spec.selector.app === 'none',
    };
  if (object.kind !== 'Secret')
    return { patch: { spec: { replicas: 0 } }, shows: ({ spec }) => !spec.replicas };
  const keys = Object.keys((object as Secret).data ?? { 'header-1.json': '' });
  const data = Object.fromEntries(keys.map((key) => [key, GARBAGE]));
  return { patch: { data }, shows: (stored) => Object.values(stored.data ?? {}).includes(GARBAGE) };
}

const harmObject: Strike = async (fault, subject, view) => {
  const { host } = subject.site;
  const object = objectOf(fault, subject, view);
  if (!object || object.metadata.deletionTimestamp) return undefined;
  const [ref, { patch, shows }] = [refOf(object), damageOf(object)];
  try {
    // The client's own delete would not say whether the object was still there.
    const path = `${await host.pathOf(ref, ref.namespace)}/${ref.name}`;
    await (fault.kind === 'edit-object' ? host.patch(ref, patch) : host.request({ method: 'DELETE', path }));
  } catch (error) {
    if (isApiError(error, 404)) return undefined;
    throw error;
  }
  if (ref.name === ROOTS) return { hold: () => putRootsBack(object, subject, fault) };
  // These are wanted only for a time.
  const mayStayAway = ref.kind === 'Pod' || fault.target === 'Secret/staging' || fault.operation === 'delete';
  return {
    async checkMended() {
      const stored = await host.get(ref);
      const isMended = stored
        ? !stored.metadata.deletionTimestamp && (ref.kind === 'Pod' || !shows(stored))
        : mayStayAway;
      ensure(isMended, `${fault.target} is not fixed`);
    },
  };
};

export const STRIKES: Record<Kind, Strike> = {
  'kill-operator': kill,
  'kill-etcd': kill,
  'kill-apiserver': kill,
  freeze,
  cut,
  'fill-disk': fillDisk,
  'delete-object': harmObject,
  'edit-object': harmObject,
};
