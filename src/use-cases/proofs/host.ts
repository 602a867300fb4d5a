import type { ApiGroup } from '../../apis/api-group.ts';
import { CATALOG } from '../../apis/catalog.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { crdRef, isServedByUs } from '../../operator/crds.ts';
import { hostVersion, isTooOld, OLDEST_HOST } from '../../operator/host-version.ts';
import { choicesIn, installedDeployment, installedNamespace } from '../../operator/install/installed.ts';
import { parseSettings } from '../../operator/settings.ts';
import { etcdProgram } from '../../plane/kubernetes/programs.ts';
import type { Call } from '../call.ts';
import { notChecked, type Proof } from './proof.ts';
import { proveWebhook, type WebhookOptions } from './webhook.ts';

const DEFAULT_CLASS = 'storageclass.kubernetes.io/is-default-class';
const DEFAULT_CLASS_BETA = 'storageclass.beta.kubernetes.io/is-default-class';

/** The proofs that change nothing, for an operator that serves these groups. */
export async function proveHost(
  call: Call,
  client: KubeClient,
  apis: ApiGroup[],
  webhook: WebhookOptions,
): Promise<Proof[]> {
  const storesData = apis.some((api) => api.images().includes(etcdProgram().image));
  const proofs = await Promise.all([
    proveVersion(call, client),
    proveWebhook(call, client, apis, webhook),
    storesData ? proveStorage(call, client) : undefined,
  ]);
  return proofs.filter((proof) => proof !== undefined);
}

/** The same, for whatever operator a host has, and for a user who may not read its install. */
export async function examineHost(call: Call, client: KubeClient): Promise<Proof[]> {
  const { signal } = call;
  const namespace = await installedNamespace(client, signal).catch(() => undefined);
  const deployment = namespace && (await installedDeployment(client, namespace, signal).catch(() => {}));
  const { settings, webhookPort } = deployment ? choicesIn(deployment) : {};
  const groups = settings ? parseSettings({ controllers: settings.controllers }).groups : CATALOG;
  const apis: ApiGroup[] = [];
  for (const group of groups) {
    const [kind] = group.kinds;
    if (!kind || !(await client.discovery.serves(kind, { signal }))) continue;
    const api = await group.load();
    const crds = await Promise.all(
      api.definitions.slice(0, 1).map((it) => client.get(crdRef(it), { signal })),
    ).catch(() => []);
    // The CRD may be an upstream operator's.
    if (crds.every(isServedByUs)) apis.push(api);
  }
  return proveHost(call, client, apis, { namespace, port: webhookPort });
}

async function proveVersion({ signal }: Call, client: KubeClient): Promise<Proof> {
  const version = await hostVersion(client, signal);
  const found = { check: 'version', message: `Kubernetes ${version.gitVersion}` } as const;
  return isTooOld(version)
    ? { ...found, status: 'problem', fix: `Upgrade the cluster to ${OLDEST_HOST} or later.` }
    : { ...found, status: 'ok' };
}

async function proveStorage({ signal }: Call, client: KubeClient): Promise<Proof> {
  try {
    return judgeClasses(
      await client.list({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' }, { signal }),
    );
  } catch (error) {
    return notChecked(
      'storage',
      error,
      'Ask an administrator whether the cluster has a default StorageClass.',
    );
  }
}

/** Only warns, since a plane may name its class, or bind a volume that has none. */
function judgeClasses(classes: KubeObject[]): Proof {
  const check = 'storage';
  const all = classes.map(({ metadata }) => metadata);
  const marksOf = ({ annotations }: KubeObject['metadata']): string[] =>
    [DEFAULT_CLASS, DEFAULT_CLASS_BETA].filter((mark) => annotations?.[mark] === 'true');
  // As Kubernetes chooses: the newest, and of those the first by name, which is the list's order.
  const [chosen, ...others] = all
    .filter((it) => marksOf(it).length > 0)
    .sort((a, b) => (b.creationTimestamp ?? '').localeCompare(a.creationTimestamp ?? ''));
  if (!chosen) {
    const names = all.map(({ name }) => name);
    const start =
      names.length > 0 ? `Make one of ${names.join(', ')}` : 'Install a storage driver, and make its class';
    return {
      check,
      status: 'warning',
      message: 'the cluster has no default StorageClass, so a plane that names no class waits for its volume',
      fix: `${start} the default: kubectl annotate storageclass NAME --overwrite ${DEFAULT_CLASS}=true`,
    };
  }
  if (others.length === 0)
    return { check, status: 'ok', message: `the default StorageClass is ${chosen.name}` };
  const names = others.map(({ name }) => name);
  const removals = [...new Set(others.flatMap(marksOf))].map((mark) => `${mark}-`);
  return {
    check,
    status: 'warning',
    message: `several StorageClasses are the default, and planes get the newest, ${chosen.name}, not ${names.join(' or ')}`,
    fix: `Leave one default, as with: kubectl annotate storageclass ${[...names, ...removals].join(' ')}`,
  };
}
