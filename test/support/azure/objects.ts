import type { KubeClient } from '../../../src/kube/client.ts';
import { type Manifest, refOf } from '../../../src/kube/objects.ts';
import { secretRef, textOfSecret } from '../../../src/kube/secrets.ts';
import { AZURE_GROUP, AZURE_KINDS } from '../../../src/apis/azure/names.ts';

export const LOCATION = 'westus2';

export function azureObject(
  kind: keyof typeof AZURE_KINDS,
  name: string,
  spec: object,
  metadata = {},
): Manifest {
  const apiVersion = `${AZURE_GROUP}/${AZURE_KINDS[kind][0]}`;
  return { apiVersion, kind, metadata: { name, namespace: 'default', ...metadata }, spec };
}

/** Makers of objects in one resource group, whose own object is `group`. */
export function inGroup(resourceGroup: string) {
  const located =
    (kind: keyof typeof AZURE_KINDS) =>
    (name: string, spec = {}, metadata = {}) =>
      azureObject(kind, name, { location: LOCATION, resourceGroup, ...spec }, metadata);
  return {
    group: azureObject('ResourceGroup', resourceGroup, { location: LOCATION }),
    server: located('AzureSqlServer'),
    database: located('AzureSqlDatabase'),
    account: located('StorageAccount'),
    container: located('BlobContainer'),
    vault: located('KeyVault'),
    hubs: located('EventhubNamespace'),
    hub: located('Eventhub'),
    failover: (name: string, spec: object) =>
      located('AzureSqlFailoverGroup')(name, {
        failoverPolicy: 'Automatic',
        failoverGracePeriod: 60,
        secondaryServerResourceGroup: resourceGroup,
        ...spec,
      }),
  };
}

/** What an object's Secret holds, under the default naming. */
export async function secretOf(client: KubeClient, { kind, metadata }: Manifest) {
  return textOfSecret(
    await client.get(secretRef(metadata.namespace!, `${kind.toLowerCase()}-${metadata.name}`)),
  );
}

export async function eventsOf(client: KubeClient, object: Manifest): Promise<string[]> {
  const { name, namespace } = refOf(object);
  const fieldSelector = `involvedObject.name=${name},involvedObject.kind=${object.kind}`;
  const events = await client.list<any>({ apiVersion: 'v1', kind: 'Event' }, { namespace, fieldSelector });
  return events.map(({ type, reason }) => `${type} ${reason}`).sort();
}
