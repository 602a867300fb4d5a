import type { GraphResult } from '../engine/converge.ts';
import type { Part } from '../engine/graph.ts';
import { expiryOf } from '../pki/certificates.ts';
import type { RotationStage } from '../pki/rotation.ts';
import { earliest } from '../pki/validity.ts';
import type { Credentials } from './credentials.ts';
import type { PlaneGraph } from './environment.ts';
import { type Roots, ROOTS_PART } from './roots.ts';

export interface CertificateStatus {
  certificateExpiry?: string;
  certificateRenewal?: string;
  caExpiry?: string;
  rotation?: { generation: number; caGeneration: number; stage?: RotationStage };
}

function first(times: (Date | undefined)[]): string | undefined {
  return earliest(times)?.toISOString().replace(/\.\d+/, '');
}

/** A Secret that the reconcile did not reach may be the one that is expiring, so then status keeps what it said. */
export function certificateStatus(graph: PlaneGraph, { outputOf }: GraphResult): CertificateStatus {
  const parts = graph.tagged('credentials') as Part<Credentials>[];
  const leaves = parts.flatMap((part) => outputOf(part)?.leaves ?? []);
  const roots = outputOf<Roots>({ name: ROOTS_PART });
  const caExpiry = first(Object.values(roots?.signers ?? {}).map(({ cert }) => expiryOf(cert)));
  if (leaves.length < parts.length) return { caExpiry };
  return {
    caExpiry,
    certificateExpiry: first(leaves.map(({ expiry }) => expiry)),
    certificateRenewal: first(leaves.map(({ due }) => due)),
    rotation: roots && {
      generation: Math.min(...leaves.map(({ generation }) => generation)),
      caGeneration: roots.rotation.generation,
      stage: roots.rotation.stage,
    },
  };
}
