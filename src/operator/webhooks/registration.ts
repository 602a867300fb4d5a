import type { ApiGroup } from '../../apis/api-group.ts';
import { digestOf } from '../../base/digest.ts';
import type { ControllerOptions } from '../../engine/controller.ts';
import { covers } from '../../engine/targets/drift.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { CallOptions } from '../../kube/deadline.ts';
import type { Manifest } from '../../kube/objects.ts';
import { keepObject } from '../keep-object.ts';
import { isMadeByUs, MADE_BY_US, WEBHOOK_CONFIGURATION, WEBHOOK_NAME } from '../names.ts';
import type { Webhooks } from './webhooks.ts';

const DIGEST_ANNOTATION = 'planeyard.dev/applied';

/** Only a new or changed spec is sent: status, metadata, finalizers and deletion never wait for the operator. */
function configurationOf({ endpoint, ownerReferences }: Webhooks, apis: ApiGroup[]): Manifest | undefined {
  const definitions = apis.flatMap((api) => (api.validate ? api.definitions : []));
  if (!endpoint || definitions.length === 0) return undefined;
  const webhook = {
    name: WEBHOOK_NAME,
    clientConfig: endpoint,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Fail',
    timeoutSeconds: 10,
    rules: definitions.map(({ group, version, plural }) => ({
      apiGroups: [group],
      apiVersions: [version],
      resources: [plural],
      operations: ['CREATE', 'UPDATE'],
    })),
    matchConditions: [
      {
        name: 'spec-is-new',
        expression: 'oldObject == null || object.metadata.generation != oldObject.metadata.generation',
      },
    ],
  };
  const { apiVersion, kind, name } = WEBHOOK_CONFIGURATION;
  const annotations = { [DIGEST_ANNOTATION]: digestOf([webhook, ownerReferences]) };
  return {
    apiVersion,
    kind,
    metadata: { name, labels: MADE_BY_US, annotations, ownerReferences },
    webhooks: [webhook],
  };
}

export async function unregisterWebhooks(client: KubeClient, options: CallOptions): Promise<void> {
  const stored = await client.get(WEBHOOK_CONFIGURATION, options);
  if (isMadeByUs(stored))
    await client.delete(WEBHOOK_CONFIGURATION, { ...options, uid: stored?.metadata.uid });
}

/** Keeps the host's webhook configuration true to the groups that are served. Returns the way to say that they changed. */
export async function registerWebhooks(
  webhooks: Webhooks,
  served: () => ApiGroup[],
  options: ControllerOptions,
): Promise<() => void> {
  const { client, signal } = options;
  const converge = async (): Promise<void> => {
    const wanted = configurationOf(webhooks, served());
    // One that an earlier operator left would refuse every request.
    if (!wanted) return unregisterWebhooks(client, { signal });
    if (!covers(await client.get(WEBHOOK_CONFIGURATION, { signal }), wanted))
      await client.apply(wanted, { force: true, signal });
  };
  if (!webhooks.endpoint) return converge().then(() => () => {});
  const wake = await keepObject(WEBHOOK_CONFIGURATION, converge, options);
  webhooks.changes.on('change', wake);
  return wake;
}
