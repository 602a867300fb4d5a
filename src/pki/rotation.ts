import { X509Certificate } from 'node:crypto';
import { createAuthority, expiryOf, type KeyPair } from './certificates.ts';
import type { KeyAlgorithm } from './keys.ts';

/** Each stage works with programs that are still in the one before, so that they can be replaced one by one. */
export const ROTATION_STAGES = ['TrustingBoth', 'Reissuing', 'DroppingOld'] as const;

export type RotationStage = (typeof ROTATION_STAGES)[number];

export interface Rotation {
  /** Of the CAs that sign, or will once the rotation is over. */
  generation: number;
  /** Unset when no rotation is under way. */
  stage?: RotationStage;
  /** The CAs that are trusted besides those that sign: first the new ones, and then the old, without their keys. */
  others?: Record<string, { cert: string; key?: string }>;
}

/** CAs by the stem of their names. */
export interface Authorities {
  signers: Record<string, KeyPair>;
  rotation: Rotation;
}

function mapValues<From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value)]));
}

export async function beginRotation(
  signers: Record<string, KeyPair>,
  generation: number,
  algorithm: KeyAlgorithm,
): Promise<Authorities> {
  const making = Object.entries(signers).map(async ([stem, { cert }]) => {
    const commonName = String(new X509Certificate(cert).toLegacyObject().subject.CN ?? stem);
    return [stem, await createAuthority({ commonName, algorithm })] as const;
  });
  const others = Object.fromEntries(await Promise.all(making));
  // A plane with an expired CA serves nobody, and could never finish the first stage.
  const isDead = Object.values(signers).some(({ cert }) => expiryOf(cert) <= new Date());
  return isDead
    ? { signers: others, rotation: { generation, stage: 'DroppingOld' } }
    : { signers, rotation: { generation, stage: 'TrustingBoth', others } };
}

/** Returns only the signers that change. */
export function nextStage({ signers, rotation }: Authorities): Authorities {
  const { generation, stage, others = {} } = rotation;
  if (stage !== 'TrustingBoth') {
    return {
      signers: {},
      rotation: { generation, stage: stage === 'Reissuing' ? 'DroppingOld' : undefined },
    };
  }
  const replaced = Object.fromEntries(Object.entries(signers).filter(([stem]) => stem in others));
  return {
    signers: mapValues(others, ({ cert, key = '' }) => ({ cert, key })),
    rotation: { generation, stage: 'Reissuing', others: mapValues(replaced, ({ cert }) => ({ cert })) },
  };
}
