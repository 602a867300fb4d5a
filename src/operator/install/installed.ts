import type { KubeClient } from '../../kube/client.ts';
import { hasLabels, type KubeObject, refOf } from '../../kube/objects.ts';
import { DEPLOYMENT, type Deployment } from '../../runtime/pods/kinds.ts';
import { CLUSTER_ROLE_BINDING, namespaceRef, OPERATOR_NAME } from '../names.ts';
import { SHARED_SETTINGS, variableOf } from '../setting-list.ts';
import type { Install } from './install.ts';
import { BACKUP_VOLUME, CONTAINER_NAME, POD_LABELS, WEBHOOK_VARIABLE, webhookEnv } from './objects.ts';

/** Where the operator is installed, by any means. */
export async function installedNamespace(
  client: KubeClient,
  signal: AbortSignal,
): Promise<string | undefined> {
  const binding = await client.get<KubeObject & { subjects?: { name: string; namespace?: string }[] }>(
    CLUSTER_ROLE_BINDING,
    { signal },
  );
  return binding?.subjects?.find(({ name }) => name === OPERATOR_NAME)?.namespace;
}

export function installedDeployment(
  client: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<Deployment | undefined> {
  return client.get({ ...DEPLOYMENT, namespace, name: OPERATOR_NAME }, { signal });
}

export function installedAccount(
  client: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<KubeObject | undefined> {
  return client.get({ apiVersion: 'v1', kind: 'ServiceAccount', namespace, name: OPERATOR_NAME }, { signal });
}

/** Deleting an install's namespace takes Helm's record too, and leaves the ClusterRole and its binding to nobody. */
export async function isAbandoned(
  client: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<boolean> {
  const [home, account, deployment] = await Promise.all([
    client.get(namespaceRef(namespace), { signal }),
    installedAccount(client, namespace, signal),
    installedDeployment(client, namespace, signal),
  ]);
  return home?.metadata.deletionTimestamp !== undefined || !(account ?? deployment);
}

/** Whoever applied it. */
export function isPartOfAnInstall(object: KubeObject): boolean {
  return hasLabels(object, POD_LABELS);
}

/** The arguments that name the Helm release of an object, if it has one. */
export function helmReleaseOf(object: KubeObject | undefined): string | undefined {
  const { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } =
    object?.metadata.annotations ?? {};
  return name && `${name} -n ${namespace}`;
}

/** The Deployment is the only record of an install's choices, so a `kubectl scale` or `set env` counts too. */
export function choicesIn({ spec }: Deployment): Partial<Install> {
  const { containers, nodeSelector, tolerations, imagePullSecrets, volumes } = spec.template.spec ?? {};
  const container = containers?.find(({ name }) => name === CONTAINER_NAME);
  const settings = Object.keys(SHARED_SETTINGS).flatMap((setting) => {
    const value = container?.env?.find(({ name }) => name === variableOf(setting))?.value;
    return value ? [[setting, value] as const] : [];
  });
  const webhookPort = container?.ports?.find(({ name }) => name === 'webhook')?.containerPort;
  return {
    ...(webhookPort && { webhookPort }),
    ...(container?.image && { image: container.image, resources: container.resources }),
    replicas: spec.replicas || 1,
    settings: Object.fromEntries(settings),
    nodeSelector,
    tolerations,
    imagePullSecrets,
    backupClaim: volumes?.find(({ name }) => name === BACKUP_VOLUME)?.persistentVolumeClaim?.claimName,
  };
}

/** An apply would keep the earlier port beside the new one, where kubectl had applied it too. */
export async function moveWebhookPort(
  client: KubeClient,
  deployment: Deployment,
  port: Install['webhookPort'],
  signal: AbortSignal,
): Promise<void> {
  const earlier = choicesIn(deployment).webhookPort;
  if (earlier === undefined || earlier === port) return;
  const [variable = { name: WEBHOOK_VARIABLE, $patch: 'delete' }] = webhookEnv(port);
  const ports = [
    { containerPort: earlier, $patch: 'delete' },
    { name: 'webhook', containerPort: port },
  ];
  const spec = { containers: [{ name: CONTAINER_NAME, ports, env: [variable] }] };
  await client.patch(refOf(deployment), { spec: { template: { spec } } }, { type: 'strategic', signal });
}
