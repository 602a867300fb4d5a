import type { Item } from '../../engine/ledger.ts';
import { ClusterTarget, type Owner } from '../../engine/targets/cluster-target.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { Connection } from '../../kube/connection.ts';
import { ANSWER_TIMEOUT_MS } from '../../parts/checks.ts';
import { openPlane, type PlaneEnvironment } from '../../parts/environment.ts';
import { release } from '../../plane/features/ocm/shared-objects.ts';
import type { Hosting } from '../api-group.ts';
import { fromOutside } from './reach.ts';
import { homeOf, type OcmResource } from './translate.ts';

export interface OcmEnvironment extends PlaneEnvironment {
  /** Gives a connection that the programs would use the way there from the operator. */
  reach: (connection: Connection) => Connection;
  /** Sets the labels of all that is applied from now on. */
  labelWith(labels: Record<string, string>): void;
}

export function openOcm(
  hosting: Hosting,
  resource: OcmResource,
  { id, wake }: Pick<Owner, 'id' | 'wake'>,
): OcmEnvironment {
  const reach = (connection: Connection): Connection =>
    plane.runtime.cluster && !hosting.settings.env.KUBERNETES_SERVICE_HOST
      ? fromOutside(hosting.client, connection)
      : connection;
  let labels: Record<string, string> = {};
  // Every name that we use is OCM's own, so an object of that name and of no other resource was left by upstream's operator.
  const owner: Owner = {
    id,
    wake,
    vet: reach,
    labels: () => labels,
    adopts: ({ metadata }) => !metadata.labels?.[OWNER_LABEL],
  };
  const host = new ClusterTarget(HOST, hosting.objects, owner);
  const plane = openPlane(homeOf(resource), owner, host, hosting.runtime);

  async function remove(item: Item): Promise<void> {
    if (!item.apiVersion) return plane.remove(item);
    const target = await plane.targets.openCluster(item.target);
    // The cache of a cluster that has died would go on saying that an object is being deleted.
    if (target !== host)
      await target.client.request({ path: '/version', timeoutMs: ANSWER_TIMEOUT_MS, signal: hosting.signal });
    await release(target, item, id);
  }
  return { ...plane, reach, remove, labelWith: (wanted) => void (labels = wanted) };
}
