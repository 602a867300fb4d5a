import { Stalled } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import { describeRef, type KubeObject, type ObjectRef, refOf } from '../../kube/objects.ts';
import { amountOf } from '../../kube/quantity.ts';
import { claimedSize, type Component, memberName } from '../component.ts';
import { ACCEPT_DATA_ANNOTATION, CLAIM_RESIZE } from '../contract.ts';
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
      if (site.annotations) metadata.annotations = { ...metadata.annotations, ...site.annotations };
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
export async function bindsWithoutPod(client: KubeClient, claim: Claim): Promise<boolean> {
  return (await classOf(client, claim))?.volumeBindingMode !== 'WaitForFirstConsumer';
}

type StorageClass = KubeObject & { volumeBindingMode?: string; allowVolumeExpansion?: boolean };

async function classOf(client: KubeClient, { spec }: Claim): Promise<StorageClass | undefined> {
  const name = spec.storageClassName;
  return name ? client.get({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name }) : undefined;
}

/** The store works meanwhile, so what stands in the way is a notice. Claims of a spec that gives no size stay as they are. */
export async function resizeClaims(
  scope: PartScope,
  client: KubeClient,
  { storage }: Component,
  claims: Claim[],
): Promise<void> {
  const { volume } = storage ?? {};
  const size = volume && 'claim' in volume && volume.claim.resources ? claimedSize(volume) : undefined;
  if (!size) return;
  // Kubernetes lets no other be resized.
  const bound = claims.filter(
    ({ status, metadata }) => status?.phase === 'Bound' && !metadata.deletionTimestamp,
  );
  const obstacles = await Promise.all(bound.map((claim) => resizeClaim(client, claim, size)));
  const obstacle = obstacles.find((it) => it && it.reason !== 'Growing') ?? obstacles.find(Boolean);
  if (obstacle) scope.notice({ type: CLAIM_RESIZE, ...obstacle });
}

async function resizeClaim(
  client: KubeClient,
  claim: Claim,
  size: string,
): Promise<{ reason: string; message: string } | undefined> {
  const ref = refOf(claim);
  const named = describeRef(ref);
  const requested = claim.spec.resources?.requests?.storage ?? 0;
  if (amountOf(size) < amountOf(requested)) {
    const message = `${named} has ${requested}, and a volume cannot shrink to ${size}. Ask for ${requested}.`;
    return { reason: 'CannotShrink', message };
  }
  // A volume that was made beforehand may be larger than its claim asked.
  if (amountOf(claim.status?.capacity?.storage ?? 0) >= amountOf(size)) return undefined;
  const refused = (cause: string): { reason: string; message: string } => ({
    reason: 'CannotGrow',
    message: `${named} cannot grow from ${requested} to ${size}: ${cause}`,
  });
  if (amountOf(size) > amountOf(requested)) {
    const storageClass = await classOf(client, claim);
    const otherwise = `or ask for ${requested} again`;
    if (!storageClass) return refused(`it has no StorageClass. Grow its volume by hand, ${otherwise}.`);
    if (!storageClass.allowVolumeExpansion) {
      const { name } = storageClass.metadata;
      return refused(
        `StorageClass ${name} does not allow it. Set allowVolumeExpansion there if its driver can, ${otherwise}.`,
      );
    }
    try {
      await client.patch(ref, { spec: { resources: { requests: { storage: size } } } });
    } catch (error) {
      if (!isApiError(error, 403, 422)) throw error;
      return refused(`${error.message}. Lift that limit, ${otherwise}.`);
    }
  }
  const said = claim.status?.conditions?.findLast(({ status, message }) => status === 'True' && message);
  return { reason: 'Growing', message: `${named} is growing to ${size}${said ? `: ${said.message}` : '.'}` };
}
