import type { StartingState } from '../../engine/handler.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { kubeconfigTarget } from '../../engine/targets/targets.ts';
import type { KubeClient } from '../../kube/client.ts';
import { type KubeObject, type ObjectRef, refOf } from '../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { componentsOf, WEBHOOKS } from '../../plane/features/ocm/hub-spec.ts';
import { HUB_SECRET } from '../../plane/features/ocm/kinds.ts';
import { INHERITED } from '../../plane/features/ocm/shared-objects.ts';
import { DEPLOYMENT, SERVICE } from '../../runtime/pods/kinds.ts';
import { AGENTS, agentsOf } from './agents/klusterlet-spec.ts';
import type { OcmEnvironment } from './environment.ts';
import { kubeconfigOf, OCM_GROUP } from './names.ts';
import { hubSpecOf, INHERITED_NAME, isKlusterlet, klusterletSpecOf, type OcmResource } from './translate.ts';

const HOSTED_FINALIZER = `${OCM_GROUP}/klusterlet-hosted-cleanup`;

const isUpstreams = ({ metadata }: KubeObject): boolean => !metadata.labels?.[OWNER_LABEL];

/**
 * Clears the way in a resource that upstream's operator has looked after. Its accounts, roles, CRDs and Secrets are
 * adopted as they are. Its workloads and Services hold no state, and an apply would mix their fields with ours.
 */
export async function takeOver(
  host: KubeClient,
  resource: OcmResource,
  env: OcmEnvironment,
): Promise<StartingState | undefined> {
  if (!resource.status?.relatedResources?.length) return undefined;
  const { namespace } = env;
  const { name } = resource.metadata;
  const workloads = isKlusterlet(resource)
    ? agentsOf(klusterletSpecOf(resource)).map((agent) => AGENTS[agent].workload)
    : componentsOf(hubSpecOf(resource));
  const replaced: ObjectRef[] = workloads.map((workload) => ({
    ...DEPLOYMENT,
    namespace,
    name: `${name}-${workload}`,
  }));
  if (!isKlusterlet(resource)) {
    await unhook(resource, env);
    replaced.push(
      ...WEBHOOKS.map((webhook) => ({ ...SERVICE, namespace, name: `cluster-manager-${webhook}-webhook` })),
    );
  }
  for (const ref of replaced) {
    const stored = await host.get(ref);
    if (stored && isUpstreams(stored)) await host.delete(ref, { uid: stored.metadata.uid });
  }
  const inherited = textOfSecret(await host.get<Secret>(secretRef(namespace, HUB_SECRET)))['cluster-name'];
  return {
    id: env.id,
    facts: { ...INHERITED.entry(true), ...(inherited && INHERITED_NAME.entry(inherited)) },
  };
}

/** In a Detached hub upstream calls webhooks by Service and we by URL, and no object may have both. */
async function unhook(resource: OcmResource, { targets }: OcmEnvironment): Promise<void> {
  const source = kubeconfigOf(resource);
  if (!source) return;
  const { client } = await targets.openCluster(kubeconfigTarget(source.namespace, source.name, source.key));
  type Hooked = KubeObject & {
    webhooks?: { clientConfig: object }[];
    spec?: { conversion?: { strategy: string } };
  };
  // Nothing answers here, so writes stay refused until our own configuration is in.
  const nowhere = { url: 'https://planeyard.invalid', service: null };
  for (const kind of ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration']) {
    for (const stored of await client.list<Hooked>({ apiVersion: 'admissionregistration.k8s.io/v1', kind })) {
      if (
        !/\.admission\.(cluster|work)\.open-cluster-management\.io$/.test(stored.metadata.name) ||
        !isUpstreams(stored)
      )
        continue;
      const webhooks = stored.webhooks?.map((webhook) => ({
        ...webhook,
        clientConfig: { url: nowhere.url },
      }));
      await client.patch(refOf(stored), { webhooks });
    }
  }
  for (const plural of ['clustermanagementaddons', 'managedclusteraddons']) {
    const ref = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      name: `${plural}.addon.open-cluster-management.io`,
    };
    const crd = await client.get<Hooked>(ref);
    if (crd?.spec?.conversion?.strategy === 'Webhook' && isUpstreams(crd))
      await client.patch(ref, { spec: { conversion: { webhook: { clientConfig: nowhere } } } });
  }
}

/** A merge patch that drops the second finalizer of upstream's operator, which nobody else would remove. */
export function withoutHostedFinalizer({ metadata: { finalizers = [] } }: KubeObject): object | undefined {
  if (!finalizers.includes(HOSTED_FINALIZER)) return undefined;
  return { metadata: { finalizers: finalizers.filter((finalizer) => finalizer !== HOSTED_FINALIZER) } };
}
