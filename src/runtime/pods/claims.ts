import { Stalled } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import type { KubeClient } from '../../kube/client.ts';
import { describeRef, type KubeObject, type ObjectRef } from '../../kube/objects.ts';
import { type Component, memberName } from '../component.ts';
import { ACCEPT_DATA_ANNOTATION } from '../contract.ts';
import { FILLED_CLAIM } from '../facts.ts';
import { dataVolumeName } from './containers.ts';
import { CLAIM, type Claim } from './kinds.ts';
import type { Site } from './site.ts';
import { claimOf } from './workloads.ts';

export interface Claims {
  claims: Claim[];
  /** Set when a member's data has gone or is about to. */
  trouble?: Stalled;
  /** The members without their data are a majority, and would serve an empty store if they were left to run. */
  mostLost: boolean;
}

export function claimRefOf(component: Component, { namespace }: Site, member: number): ObjectRef {
  return { ...CLAIM, namespace, name: `${dataVolumeName(component)}-${memberName(component.name, member)}` };
}

/** Whether another claim of this name held the member's data. */
export function isReplaced(scope: PartScope, { metadata: { name, uid, annotations } }: Claim): boolean {
  const filled = FILLED_CLAIM.of(name).get(scope);
  return filled !== undefined && filled !== uid && annotations?.[ACCEPT_DATA_ANNOTATION] !== 'true';
}

/** We make the claims before the StatefulSet would, so that they are in the inventory. */
export async function ensureClaims(
  scope: PartScope,
  host: ClusterTarget,
  component: Component,
  site: Site,
): Promise<Claims> {
  const wanted = claimOf(component);
  if (!wanted) return { claims: [], mostLost: false };
  const refs = Array.from({ length: component.replicas }, (_, index) => claimRefOf(component, site, index));
  const claims = await Promise.all(
    refs.map(async (ref) => {
      const labels = { ...wanted.metadata.labels, ...component.selector };
      const metadata = { ...wanted.metadata, namespace: ref.namespace, name: ref.name, labels };
      return host.ensure<Claim>(scope, ref, async () => ({ ...CLAIM, metadata, spec: wanted.spec }), {
        holdsData: true,
      });
    }),
  );
  const lost = claims.filter((claim) => isReplaced(scope, claim));
  const doomed = claims.find((claim) => claim.metadata.deletionTimestamp);
  const named = (claim: Claim): string => describeRef({ ...CLAIM, ...claim.metadata });
  let trouble: Stalled | undefined;
  const afflicted = claims.filter((claim) => lost.includes(claim) || claim.metadata.deletionTimestamp);
  if (component.storage?.change && afflicted.length * 2 < claims.length) return { claims, mostLost: false };
  if (lost[0] && lost.length * 2 < claims.length) {
    trouble = new Stalled(
      'MemberLost',
      `${named(lost[0])} is not the claim that held its member's data. The other members keep serving. Restore the volume, and annotate the claim with ${ACCEPT_DATA_ANNOTATION}=true.`,
    );
  } else if (lost[0]) {
    trouble = new Stalled(
      'DataMissing',
      `${named(lost[0])} is not the claim that held the data, and the store is not started empty. Restore the volume, or to go on with this claim as it is, annotate it with ${ACCEPT_DATA_ANNOTATION}=true.`,
    );
  } else if (doomed) {
    trouble = new Stalled(
      'DataAtRisk',
      `${named(doomed)} was deleted, and its data goes when its pod next stops. Copy the data out now.`,
    );
  }
  return {
    claims,
    trouble,
    mostLost: lost.length * 2 > claims.length,
  };
}

/** Once a store has served, these claims and no others hold its data. */
export async function recordFilled(scope: PartScope, claims: Claim[]): Promise<void> {
  await Promise.all(claims.map(({ metadata }) => FILLED_CLAIM.of(metadata.name).set(scope, metadata.uid)));
}

/** A pod that is made before such a claim is bound only earns the scheduler's back-off. */
export async function bindsWithoutPod(client: KubeClient, { spec }: Claim): Promise<boolean> {
  if (!spec.storageClassName) return true;
  const ref = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name: spec.storageClassName };
  const storageClass = await client.get<KubeObject & { volumeBindingMode?: string }>(ref);
  return storageClass?.volumeBindingMode !== 'WaitForFirstConsumer';
}
