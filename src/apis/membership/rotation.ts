import * as z from 'zod';
import { asWords, Fact, factsOf } from '../../engine/facts.ts';
import { currentCondition, isReady } from '../../engine/managed.ts';
import { certificatesIn, fingerprintOf } from '../../pki/certificates.ts';
import { type ComingCa, ROTATING, WAITING_FOR_TRUST } from '../../plane/operations/rotation.ts';
import { joinedOf, type Link } from './link.ts';
import type { Membership } from './membership-schema.ts';
import type { SideResource } from './sides.ts';

// Karmada fails over from a member that it has not reached for 30 s, and at once if a program that has just started does
// not reach it. So a new CA is handed over while the rotation of either side stands still, and that waits for it.

/** While a side's rotation is in its first stage: the fingerprints of the CAs with which the link is proven. */
const TRUSTED = new Fact('trusted', asWords(z.array(z.string())));

const waitsWith = ({ status }: SideResource, reason: string): boolean =>
  status?.parts?.some((part) => part.reason === reason) ?? false;

/** All of it runs, and its rotation waits for its Memberships. */
export const awaitsTrust = (resource: SideResource): boolean => waitsWith(resource, WAITING_FOR_TRUST);

/** A stage of a rotation is restarting its programs. */
export function isRestarting(resource: SideResource): boolean {
  const isRotating = resource.status?.rotation?.stage !== undefined || waitsWith(resource, ROTATING);
  return isRotating && !isReady(resource) && !awaitsTrust(resource);
}

export function recordTrust(
  { hub, member, scope }: Link,
  sides: (SideResource | undefined)[],
): Promise<void> {
  const isAsked = sides.some((it) => it?.status?.rotation?.stage === 'TrustingBoth');
  const bundles = isAsked && hub.project === 'karmada' ? [member.address.ca, hub.inside.ca] : undefined;
  return TRUSTED.set(scope, bundles?.flatMap(certificatesIn).map(fingerprintOf));
}

/** OCM's agents are not waited for: they register again afterwards, and their workloads stay meanwhile. */
export function holdOnRotation({ id, fingerprint }: ComingCa, all: Membership[]): string | undefined {
  const [first, ...others] = all.filter((it) => {
    const { project, planeId, hubId } = joinedOf(it) ?? {};
    const dialsIt = planeId === id || (hubId === id && it.spec.mode === 'Pull');
    const isAtRest = it.metadata.deletionTimestamp ?? currentCondition(it, 'Ready')?.reason === 'Asleep';
    return project === 'karmada' && dialsIt && !isAtRest && !TRUSTED.get(factsOf(it))?.includes(fingerprint);
  });
  const more = others.length > 0 ? ` and ${others.length} more` : '';
  return first && `waits for Membership ${first.metadata.name}${more} to work with the new CA`;
}
