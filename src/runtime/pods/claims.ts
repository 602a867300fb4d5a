import { Stalled } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import type { KubeClient } from '../../kube/client.ts';
import { describeRef, type KubeObject, type ObjectRef } from '../../kube/objects.ts';
import { type Component, memberName } from '../component.ts';
import { CLAIM, type Claim } from './kinds.ts';
import { dataVolumeName } from './pod-template.ts';
import type { Site } from './site.ts';
import { claimOf } from './workloads.ts';

/** The user's word that a claim which we did not fill holds the data to use, as after restoring a volume. */
const ACCEPT_ANNOTATION = 'planeyard.dev/accept-data';

export interface Claims {
  claims: Claim[];
  /** Set when a member's data has gone or is about to. */
  trouble?: Stalled;
  /** No member has its data, so the store would start empty if it were left to run. */
  allLost: boolean;
  /** Another operator's pods filled these claims, as root. */
  inherited: boolean;
}

const inheritedFact = ({ name }: Component): string => `${name}.inheritedData`;
const filledFact = (claim: string): string => `claim.${claim}`;

/** We make the claims before the StatefulSet would, so that they are in the inventory. */
export async function ensureClaims(
  scope: PartScope,
  host: ClusterTarget,
  component: Component,
  site: Site,
): Promise<Claims> {
  const wanted = claimOf(component);
  if (!wanted) return { claims: [], allLost: false, inherited: false };
  const refs = Array.from({ length: component.replicas }, (_, index): ObjectRef => ({
    ...CLAIM,
    namespace: site.namespace,
    name: `${dataVolumeName(component)}-${memberName(component.name, index)}`,
  }));
  const claims = await Promise.all(
    refs.map(async (ref) => {
      const found = await host.read(ref);
      if (
        found &&
        !found.metadata.labels?.[OWNER_LABEL] &&
        host.mayAdopt(found) &&
        !scope.recall(filledFact(ref.name))
      ) {
        await scope.remember(inheritedFact(component), 'true');
      }
      const labels = { ...wanted.metadata.labels, ...component.selector };
      const metadata = { ...wanted.metadata, namespace: ref.namespace, name: ref.name, labels };
      return host.ensure<Claim>(scope, ref, async () => ({ ...CLAIM, metadata, spec: wanted.spec }), {
        holdsData: true,
      });
    }),
  );
  const lost = claims.filter(({ metadata: { name, uid, annotations } }) => {
    const filled = scope.recall(filledFact(name));
    return filled !== undefined && filled !== uid && annotations?.[ACCEPT_ANNOTATION] !== 'true';
  });
  const doomed = claims.find((claim) => claim.metadata.deletionTimestamp);
  const named = (claim: Claim): string => describeRef({ ...CLAIM, ...claim.metadata });
  let trouble: Stalled | undefined;
  if (lost[0]) {
    trouble = new Stalled(
      'DataMissing',
      `${named(lost[0])} is not the claim that held the data, and the store is not started empty. Restore the volume, or to go on with this claim as it is, annotate it with ${ACCEPT_ANNOTATION}=true.`,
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
    allLost: claims.length > 0 && lost.length === claims.length,
    inherited: scope.recall(inheritedFact(component)) !== undefined,
  };
}

/** Once a store has served, these claims and no others hold its data. */
export async function recordFilled(scope: PartScope, claims: Claim[]): Promise<void> {
  await Promise.all(
    claims.map(({ metadata }) => scope.remember(filledFact(metadata.name), metadata.uid ?? '')),
  );
}

/** A pod that is made before such a claim is bound only earns the scheduler's back-off. */
export async function bindsWithoutPod(client: KubeClient, { spec }: Claim): Promise<boolean> {
  if (!spec.storageClassName) return true;
  const ref = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name: spec.storageClassName };
  const storageClass = await client.get<KubeObject & { volumeBindingMode?: string }>(ref);
  return storageClass?.volumeBindingMode !== 'WaitForFirstConsumer';
}
