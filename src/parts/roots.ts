import { randomBytes } from 'node:crypto';
import { digestOf } from '../base/digest.ts';
import { Stalled } from '../engine/errors.ts';
import type { Part } from '../engine/graph.ts';
import { describeRef, type Manifest } from '../kube/objects.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../kube/secrets.ts';
import { createAuthority, type KeyPair } from '../pki/certificates.ts';
import { generateKey, type KeyAlgorithm } from '../pki/keys.ts';
import type { PlaneContext, PlaneGraph } from './environment.ts';

const FORMAT_ANNOTATION = 'planeyard.dev/format-version';
const FORMAT_VERSION = '1';
const DIGEST_FACT = 'roots.digest';

/** The keys that cannot be made again. Every other Secret of a plane is derived from these. */
export class Roots {
  constructor(private readonly entries: Record<string, string>) {}

  authority(name: string): KeyPair {
    return { cert: this.text(`${name}.crt`), key: this.text(`${name}.key`) };
  }

  text(key: string): string {
    const text = this.entries[key];
    if (!text)
      throw new Stalled(
        'RootsIncomplete',
        `the Secret of root keys has no "${key}". Restore it from a copy.`,
      );
    return text;
  }
}

export interface RootsDefinition {
  secret: string;
  needs: Part[];
  algorithm: KeyAlgorithm;
  /** Common names, by the stem of their keys in the Secret. */
  authorities: Record<string, string>;
  signingKeys?: string[];
  /** 32 random bytes each, in base64. */
  encryptionKeys?: string[];
  /** Entries to start from instead of new ones, such as a CA that the user brings. Asked only when the Secret is made. */
  seed?(context: PlaneContext): Promise<Record<string, string>>;
}

/** Made only when the API says that the Secret does not exist and the plane has never had one. */
export function addRoots(graph: PlaneGraph, definition: RootsDefinition): Part<Roots> {
  return graph.add({
    name: 'authorities',
    summary: `Secret ${definition.secret}: ${definition.algorithm} CAs and root keys`,
    needs: definition.needs,
    async converge(context) {
      const ref = secretRef(context.env.namespace, definition.secret);
      const recorded = context.recall(DIGEST_FACT);
      const make = async (): Promise<Manifest> => {
        if (recorded !== undefined) {
          throw new Stalled(
            'RootsMissing',
            `${describeRef(ref)} is gone. New keys would lock every client out and make the plane's Secrets unreadable, so none are made. Restore it from a copy.`,
          );
        }
        const { apiVersion, kind, namespace, name } = ref;
        const data = dataOfSecret({ ...(await generate(definition)), ...(await definition.seed?.(context)) });
        return {
          apiVersion,
          kind,
          metadata: { namespace, name, annotations: { [FORMAT_ANNOTATION]: FORMAT_VERSION } },
          data,
        };
      };
      const secret = await context.env.targets.host.ensure<Secret>(context, ref, make, { holdsData: true });
      const format = secret.metadata.annotations?.[FORMAT_ANNOTATION] ?? FORMAT_VERSION;
      if (format !== FORMAT_VERSION) {
        throw new Stalled(
          'NewerFormat',
          `${describeRef(ref)} has format ${format}, from a later planeyard. Upgrade the operator.`,
        );
      }
      const digest = digestOf(secret.data);
      if (recorded !== undefined && recorded !== digest) {
        throw new Stalled(
          'RootsChanged',
          `${describeRef(ref)} was edited, so it is not used. Put its earlier content back.`,
        );
      }
      await context.remember(DIGEST_FACT, digest);
      return new Roots(textOfSecret(secret));
    },
  });
}

async function generate(definition: RootsDefinition): Promise<Record<string, string>> {
  const { algorithm, authorities, signingKeys = [], encryptionKeys = [] } = definition;
  const entries: Record<string, string> = {};
  await Promise.all([
    ...Object.entries(authorities).map(async ([stem, commonName]) => {
      const { cert, key } = await createAuthority({ commonName, algorithm });
      Object.assign(entries, { [`${stem}.crt`]: cert, [`${stem}.key`]: key });
    }),
    ...signingKeys.map(async (key) => (entries[key] = await generateKey(algorithm))),
  ]);
  for (const key of encryptionKeys) entries[key] = randomBytes(32).toString('base64');
  return entries;
}
