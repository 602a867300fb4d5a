import { createHash } from 'node:crypto';
import { realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import type { KubeClient } from '../../src/kube/client.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { refOf } from '../../src/kube/objects.ts';
import { bundlePath } from './bundle.ts';
import { type Home, succeeded } from './cli.ts';
import { notesIn, passwordIn, putNote, putPassword } from './plane-content.ts';

const PATIENCE = { timeout: 200_000, interval: 250 };

/** For each kind that runs components, edits that ask for nothing new. Each shows when a reconcile has come after it. */
const IDLE_EDITS = [
  {
    kind: { apiVersion: 'tenancy.kflex.kubestellar.org/v1alpha1', kind: 'ControlPlane' },
    field: 'ttl',
    value: '1000h',
  },
  {
    kind: { apiVersion: 'operator.karmada.io/v1alpha1', kind: 'Karmada' },
    field: 'dataRetention',
    value: 'Delete',
  },
  { kind: { apiVersion: 'planeyard.dev/v1alpha1', kind: 'DataStore' }, field: 'quota', value: '2Gi' },
];

/** Kinds that change by themselves, or that only show other clusters' objects. */
const PASSING = /^(events|leases|componentstatuses)\b|\.(metrics\.k8s|search\.karmada)\.io$/;

/** All that an upgrade may do to the host and its planes, besides writing status. */
const ALLOWED = [
  /^host: (added|changed) CustomResourceDefinition \S+\.(planeyard\.dev|kubestellar\.org|karmada\.io|open-cluster-management\.io)\b/,
  /^host: changed ValidatingWebhookConfiguration planeyard at (webhooks\.0\.rules\.|webhooks\S+: unset ->|metadata\.(generation|annotations))/,
  /^host: added Secret \S+\/(planeyard|\S*karmada\S*)-state$/,
  /^host: removed Secret \S+\/planeyard-restored-[0-9a-f]+$/,
  /^host: changed (Namespace|Secret) \S+ at metadata\.annotations\.planeyard\.dev\/retained-facts-1: .* -> unset$/,
  /^\S+: added ClusterRole(Binding)? system:karmada:liveness-probe$/,
];

export interface Upgrade {
  home: Home;
  /** The host's context. */
  host: string;
  /** The contexts of planes that `fill` was given, as the release wrote them. */
  planes: string[];
  /** Each process or container, in words that change when it restarts. */
  running(): Promise<string[]>;
  /** Ends the release's operator and starts that of `home.build`. */
  replaceOperator(): Promise<unknown>;
}

export function onLocalHost(home: Home, planes: string[]): Upgrade {
  return {
    home,
    host: 'planeyard-local',
    planes,
    running: async () =>
      (await home.processes()).flatMap(({ name, pid, command }) =>
        name === 'operator' ? [] : `${pid} ${command}`,
      ),
    async replaceOperator() {
      const daemon = async () => (await home.processes()).find(({ name }) => name === 'operator')?.command;
      expect(await daemon()).not.toContain(await realpath(home.build));
      await home.must(['up']);
      expect(await daemon()).toContain(await realpath(home.build));
    },
  };
}

export async function fill(home: Home, context: string): Promise<void> {
  const plane = await home.clientOf(context);
  await Promise.all([putNote(plane, 'note', context), putPassword(plane, 'throwaway')]);
}

export async function expectFilled(home: Home, context: string): Promise<void> {
  const plane = await home.clientOf(context);
  expect([await notesIn(plane), await passwordIn(plane)]).toEqual([{ note: context }, 'throwaway']);
}

/** Goes from the release to this build, and expects nothing to restart or change. */
export async function checkUpgrade(upgrade: Upgrade): Promise<void> {
  const { home, planes } = upgrade;
  const host = await home.clientOf(upgrade.host);
  const clients = await Promise.all(planes.map((context) => home.clientOf(context)));
  const kubeconfig = join(home.folder, 'kubeconfig-of-the-release');
  await writeFile(kubeconfig, succeeded(await home.kubectl(['config', 'view', '--raw'])), { mode: 0o600 });
  const look = async () => ({
    resources: await settledResources(host),
    running: (await upgrade.running()).sort(),
    objects: await objectsOf(upgrade, kubeconfig),
  });

  // Kubernetes' own controllers are still at work when a plane turns Ready.
  let before = await look();
  await vi.waitFor(async () => {
    const earlier = before;
    before = await look();
    expect([changesOf(earlier.objects, before.objects), before.running]).toEqual([[], earlier.running]);
  }, PATIENCE);
  expect(before.running.length).toBeGreaterThan(planes.length);

  home.build = await bundlePath();
  await upgrade.replaceOperator();
  for (const undo of [false, true]) {
    for (const { kind, field, value } of IDLE_EDITS) {
      for (const resource of await host.list(kind))
        await host.patch(refOf({ ...kind, ...resource }), { spec: { [field]: undo ? null : value } });
    }
    await settledResources(host);
  }

  const after = await look();
  const changes = changesOf(before.objects, after.objects);
  expect.soft(changes.filter((change) => !ALLOWED.some((allowed) => allowed.test(change)))).toEqual([]);
  expect.soft(after.running).toEqual(before.running);
  expect.soft(after.resources).toEqual(before.resources);
  for (const [index, plane] of clients.entries())
    expect([await notesIn(plane), await passwordIn(plane)]).toEqual([{ note: planes[index] }, 'throwaway']);
}

/** Waits until each is Ready or asleep as its spec is now, and returns what users rely on in its status. */
function settledResources(host: KubeClient): Promise<Record<string, object>> {
  return vi.waitFor(async () => {
    const found = {};
    for (const { kind } of IDLE_EDITS) {
      for (const resource of (await host.list(kind)) as any[]) {
        const { metadata, spec, status } = resource;
        const ready = conditionOf(resource, 'Ready');
        expect(ready, `${kind.kind} ${metadata.name}: ${ready?.message}`).toMatchObject({
          observedGeneration: metadata.generation,
          ...(spec?.sleep ? { reason: 'Asleep' } : { status: 'True' }),
        });
        const { id, url, versions, secretRef, apiServerService, postCreateHooks } = status;
        const { lastTransitionTime, reason } = ready!;
        // A Karmada's is stamped anew for each generation, as upstream's is.
        const since = kind.kind === 'Karmada' ? undefined : lastTransitionTime;
        const kept = { id, url, versions, secretRef, apiServerService, postCreateHooks, reason, since };
        found[`${kind.kind} ${metadata.name}`] = kept;
      }
    }
    return found;
  }, PATIENCE);
}

/** Every object that planeyard or the test has written to, in the host and in the planes. */
async function objectsOf({ home, host, planes }: Upgrade, kubeconfig: string): Promise<Record<string, any>> {
  const found = {};
  for (const context of [host, ...planes]) {
    const kubectl = async (...args: string[]) =>
      succeeded(await home.kubectl(['--kubeconfig', kubeconfig, '--context', context, ...args]));
    const kinds = (await kubectl('api-resources', '--verbs=list,watch', '-o=name')).trim().split('\n');
    const lasting = kinds.filter((kind) => !PASSING.test(kind)).join(',');
    const { items } = JSON.parse(await kubectl('get', lasting, '-A', '-o=json', '--show-managed-fields'));
    for (const object of items) {
      const { namespace, name, managedFields = [] } = object.metadata;
      if (!managedFields.some(({ manager }) => /^(planeyard|test)/.test(manager))) continue;
      const key = `${object.kind} ${namespace ? `${namespace}/` : ''}${name}`;
      found[`${context === host ? 'host' : context}: ${key}`] = comparable(object);
    }
  }
  return found;
}

/** A write of its status moves an object's resourceVersion, so there the generation speaks for the rest. */
export function comparable({ status, metadata: { managedFields, ...metadata }, ...object }: any): object {
  if (status) delete metadata.resourceVersion;
  if (IDLE_EDITS.some(({ kind }) => kind.kind === object.kind)) {
    delete metadata.generation;
    object.spec ??= {};
  }
  if (object.kind === 'Secret') {
    const digest = (text: unknown) => createHash('sha256').update(String(text)).digest('hex').slice(0, 8);
    object.data = Object.fromEntries(
      Object.entries(object.data ?? {}).map(([key, text]) => [key, digest(text)]),
    );
  }
  return { ...object, metadata };
}

/** A line for each object that came or went, and for each field that changed. */
export function changesOf(before: Record<string, any>, after: Record<string, any>): string[] {
  return Object.keys({ ...before, ...after }).flatMap((key) => {
    const say = (verb: string) => key.replace(': ', `: ${verb} `);
    if (!before[key] || !after[key]) return say(before[key] ? 'removed' : 'added');
    const fields = fieldChanges([], before[key], after[key]);
    const telling = fields.filter((field) => !field.startsWith('metadata.resourceVersion'));
    return (telling.length > 0 ? telling : fields).map((field) => `${say('changed')} at ${field}`);
  });
}

function fieldChanges(path: string[], before: any, after: any): string[] {
  const [from, to] = [before, after].map((value) => JSON.stringify(value) ?? 'unset');
  if (from === to) return [];
  const keys = typeof (before ?? after) === 'object' ? Object.keys({ ...before, ...after }) : [];
  if (keys.length === 0) return [`${path.join('.')}: ${from.slice(0, 200)} -> ${to.slice(0, 200)}`];
  return keys.flatMap((key) => fieldChanges([...path, key], before?.[key], after?.[key]));
}
