import * as z from 'zod';
import { toYaml } from '../base/yaml.ts';
import { backup } from '../use-cases/backups/backup.ts';
import { clone } from '../use-cases/backups/clone.ts';
import { backupsOf } from '../use-cases/backups/list.ts';
import { restoreChosen } from '../use-cases/backups/restore-listed.ts';
import type { Call } from '../use-cases/call.ts';
import { create, manifestsOf, type NewPlaneOptions, requestOf } from '../use-cases/create.ts';
import { issueKubeconfig } from '../use-cases/credentials.ts';
import { deleteResources } from '../use-cases/delete.ts';
import { retryHooks } from '../use-cases/hooks.ts';
import { logs } from '../use-cases/logs.ts';
import { join } from '../use-cases/members/membership.ts';
import { restart, rotate, sleep, upgrade, wake } from '../use-cases/operations.ts';
import { Subject } from '../use-cases/subject.ts';
import { detailOf } from './detail.ts';
import { applyEdit, manifestOf, previewEdit } from './editing.ts';
import type { Action, NewPlane, Requests } from './protocol.ts';

// Each request of the page is one use case of the CLI.

const text = z.string();
/** A form sends a field that was left empty. */
const field = text.optional().transform((it) => it?.trim() || undefined);
const target = z.object({ label: text, namespace: text.optional() });
const newPlane = z.object({
  name: text.trim(),
  type: field,
  version: field,
  backend: field,
  nodes: field,
  members: field,
  ttl: field,
  sleepAfter: field,
});

const action: z.ZodType<Action> = z.discriminatedUnion('verb', [
  z.object({ verb: z.literal('create'), plane: newPlane }),
  z.object({ verb: z.enum(['sleep', 'wake', 'backup', 'restart', 'retry', 'rotate', 'kubeconfig']), target }),
  z.object({ verb: z.literal('apply'), target, manifest: text, generation: z.int() }),
  z.object({ verb: z.literal('upgrade'), target, version: text.trim() }),
  z.object({ verb: z.literal('clone'), target, name: text.trim() }),
  z.object({ verb: z.literal('join'), target, hub: target }),
  z.object({ verb: z.literal('restore'), target, from: text, confirmed: text }),
  z.object({ verb: z.literal('delete'), target, confirmed: text }),
]);

const LOG_TAIL = 500;

function optionsOf({ name: _, nodes, members, ...rest }: NewPlane): NewPlaneOptions {
  const countOf = (title: string, given?: string): number | undefined => {
    if (given !== undefined && !/^\d{1,9}$/.test(given))
      throw new Error(`${title} must be a number, and "${given}" is none.`);
    return given === undefined ? undefined : Number(given);
  };
  return {
    ...rest,
    nodes: countOf('Simulated nodes', nodes),
    members: countOf('Members', members),
  } as NewPlaneOptions;
}

async function act(call: Call, asked: Action): Promise<string> {
  if (asked.verb === 'create') {
    const { context } = await create(call, asked.plane.name, { ...optionsOf(asked.plane), select: false });
    return `${asked.plane.name} is ready. Use it with: kubectl --context ${context}`;
  }
  const { label, namespace } = asked.target;
  const options = { namespace, wait: true };
  const { name } = Subject.parse(label, options).ref;
  if ('confirmed' in asked && asked.confirmed.trim() !== name)
    throw new Error(`Type ${name} to confirm. Nothing was changed.`);
  const after = (work: Promise<unknown>, outcome: string): Promise<string> =>
    work.then(() => `${label} ${outcome}.`);
  switch (asked.verb) {
    case 'kubeconfig':
      return issueKubeconfig(call, label, options);
    case 'sleep':
      return after(sleep(call, label, options), 'is asleep');
    case 'wake':
      return after(wake(call, label, options), 'is ready');
    case 'restart':
      return after(restart(call, label, options), 'has restarted, and is ready');
    case 'rotate':
      return after(rotate(call, label, options), 'has new certificates');
    case 'retry':
      return after(retryHooks(call, label, []), 'has run its hooks again');
    case 'backup':
      return `${label} is backed up to ${(await backup(call, label, options)).location}.`;
    case 'apply':
      return applyEdit(call, asked.target, asked.manifest, asked.generation);
    case 'upgrade':
      return `${label} runs Kubernetes ${(await upgrade(call, label, { ...options, version: asked.version })).version}.`;
    case 'clone':
      return `${(await clone(call, label, asked.name, { namespace, select: false })).label} is a clone of ${label}, and ready.`;
    case 'join':
      return after(
        join(call, label, { to: asked.hub.label, namespace: asked.hub.namespace }),
        `is a member of ${asked.hub.label}`,
      );
    case 'restore':
      return after(
        restoreChosen(call, label, { namespace, from: asked.from, confirm: () => Promise.resolve() }),
        'is restored',
      );
    case 'delete':
      return after(deleteResources(call, [label], options), 'is deleted');
  }
}

export interface Listening {
  /** The use case's notes so far. */
  notes: string[];
  onLine(line: string): void;
}

export const ANSWERS: {
  [Method in keyof Requests]: (
    call: Call,
    params: unknown,
    listening: Listening,
  ) => Promise<Requests[Method][1]>;
} = {
  describe: (call, params, { notes }) => detailOf(call, target.parse(params), notes),
  async logs(call, params, listening) {
    const { label, ...options } = target.extend({ component: text }).parse(params);
    const onLine = (line: string, replica?: string): void =>
      listening.onLine(replica ? `[${replica}] ${line}` : line);
    await logs(call, label, { ...options, follow: true, tail: LOG_TAIL, onLine });
    return null;
  },
  async backups(call, params) {
    const { label, namespace } = target.parse(params);
    const { backups } = await backupsOf(call, label, { namespace });
    return backups
      .filter(({ problem }) => !problem)
      .map(({ name, time, bytes, version, reason }) => ({ name, time, bytes, version, reason }));
  },
  async previewCreate(call, params) {
    const plane = newPlane.parse(params);
    return manifestsOf(requestOf(call, plane.name, optionsOf(plane)))
      .map((it) => toYaml(it))
      .join('---\n');
  },
  manifest: (call, params) => manifestOf(call, target.parse(params)),
  previewEdit(call, params) {
    const { manifest, ...which } = target.extend({ manifest: text }).parse(params);
    return previewEdit(call, which, manifest);
  },
  act: (call, params) => act(call, action.parse(params)),
};
