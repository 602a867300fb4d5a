import { sameJson } from '../../base/digest.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { OwnerReference } from '../../kube/objects.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { checkAuthority, createAuthority, expiryOf, type KeyPair } from '../../pki/certificates.ts';
import { MADE_BY_US, WEBHOOK_SECRET } from '../names.ts';

// The replicas share only the CAs. Each issues its own serving certificate, so renewing one writes nothing.

/** Key pairs as JSON, oldest first. The 1 is the version of that format. */
const KEY = 'authorities-1.json';
const YEAR_MS = 365 * 24 * 3_600_000;
const ADD_SUCCESSOR_MS = 2 * YEAR_MS;
const HAND_OVER_MS = YEAR_MS;

export interface Authorities {
  /** All that the API server must trust. */
  trusted: KeyPair[];
  signer: KeyPair;
}

/** A successor is trusted long before it signs, and its predecessor long after, so no request fails on the way. */
export async function renewAuthorities(stored: KeyPair[], now: number): Promise<Authorities> {
  const left = ({ cert }: KeyPair): number => expiryOf(cert).getTime() - now;
  const trusted = stored.filter((pair) => left(pair) > 0);
  let newest = trusted.at(-1);
  if (!newest || left(newest) < ADD_SUCCESSOR_MS) {
    const commonName = `planeyard-webhook-ca@${Math.floor(now / 1000)}`;
    newest = await createAuthority({ commonName, algorithm: 'ECDSA-P256' });
    trusted.push(newest);
  }
  return { trusted, signer: trusted.find((pair) => left(pair) > HAND_OVER_MS) ?? newest };
}

function authoritiesIn(secret: Secret | undefined): KeyPair[] {
  try {
    const pairs = JSON.parse(textOfSecret(secret)[KEY] ?? '[]') as KeyPair[];
    pairs.forEach(checkAuthority);
    return pairs;
  } catch {
    // Only the webhook configuration trusts these, so damaged ones are simply replaced.
    return [];
  }
}

/** Any replica may renew them. Every write is conditional, so all end up with the same ones. */
export async function sharedAuthorities(
  client: KubeClient,
  place: { namespace: string; ownerReferences?: OwnerReference[] },
  signal: AbortSignal,
): Promise<Authorities> {
  const secret = await client.get<Secret>(secretRef(place.namespace, WEBHOOK_SECRET), { signal });
  const stored = authoritiesIn(secret);
  const authorities = await renewAuthorities(stored, Date.now());
  if (sameJson(stored, authorities.trusted)) return authorities;
  const data = { ...secret?.data, ...dataOfSecret({ [KEY]: JSON.stringify(authorities.trusted) }) };
  const metadata = { name: WEBHOOK_SECRET, labels: MADE_BY_US, ...place };
  try {
    if (secret) await client.replace<Secret>({ ...secret, data }, { signal });
    else await client.create<Secret>({ apiVersion: 'v1', kind: 'Secret', metadata, data }, { signal });
    return authorities;
  } catch (error) {
    if (!isApiError(error, 409)) throw error;
    return sharedAuthorities(client, place, signal);
  }
}
