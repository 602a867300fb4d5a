import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { digestOf } from '../base/digest.ts';
import { Stalled } from '../engine/errors.ts';
import { asJson, asText, Fact } from '../engine/facts.ts';
import type { Part } from '../engine/graph.ts';
import { describeRef, type Manifest, type ObjectRef } from '../kube/objects.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../kube/secrets.ts';
import { createAuthority, type KeyPair } from '../pki/certificates.ts';
import { generateKey, type KeyAlgorithm } from '../pki/keys.ts';
import type { Authorities, Rotation } from '../pki/rotation.ts';
import { LEAF_GENERATION } from './credentials.ts';
import type { PlaneContext, PlaneGraph } from './environment.ts';

export const ROOTS_PART = 'authorities';

const FORMAT_ANNOTATION = 'planeyard.dev/format-version';
const FORMAT_VERSION = '1';
const DIGEST = new Fact('roots.digest', asText);
/** Of the content that we are about to write. */
const NEXT_DIGEST = new Fact('roots.nextDigest', asText);
/** Only ever in a dry run's memory. */
const STAND_IN = new Fact('roots.standIn', asJson(z.record(z.string(), z.string())));
/** Beside the keys, so that one write changes both and a copy of the Secret has both. */
const ROTATION_KEY = 'rotation.json';

/** The keys that cannot be made again. Every other Secret of a plane is derived from these. */
export class Roots {
  readonly rotation: Rotation;

  constructor(
    readonly secret: string,
    readonly entries: Record<string, string>,
  ) {
    this.rotation = JSON.parse(entries[ROTATION_KEY] ?? '{"generation":0}') as Rotation;
  }

  /** The CA that signs, and all that a verifier is to trust in its place. */
  authority(stem: string): KeyPair & { trusted: string } {
    return {
      cert: this.stored(`${stem}.crt`),
      key: this.text(`${stem}.key`),
      trusted: this.text(`${stem}.crt`),
    };
  }

  /** While a CA is rotated, its `.crt` holds two certificates, of which the first goes with its `.key`. */
  text(key: string): string {
    const other = key.endsWith('.crt') && this.rotation.others?.[key.slice(0, -'.crt'.length)];
    return other ? `${this.stored(key).trimEnd()}\n${other.cert}` : this.stored(key);
  }

  get signers(): Record<string, KeyPair> {
    const stems = Object.keys(this.entries).flatMap((key) => /^(.+)\.crt$/.exec(key)?.[1] ?? []);
    return Object.fromEntries(
      stems.map((stem) => [stem, { cert: this.stored(`${stem}.crt`), key: this.stored(`${stem}.key`) }]),
    );
  }

  private stored(key: string): string {
    const text = this.entries[key];
    if (!text)
      throw new Stalled(
        'RootsIncomplete',
        `the Secret of root keys has no "${key}". Restore it from a copy.`,
      );
    return text;
  }
}

export function entriesOfAuthorities({ signers, rotation }: Authorities): Record<string, string> {
  const pairs = Object.entries(signers).flatMap(([stem, { cert, key }]): [string, string][] => [
    [`${stem}.crt`, cert],
    [`${stem}.key`, key],
  ]);
  return { ...Object.fromEntries(pairs), [ROTATION_KEY]: JSON.stringify(rotation) };
}

/** What a spec asks of a plane's certificates. Raising a generation replaces them. */
export interface Generations {
  generation?: number;
  caGeneration?: number;
}

export interface RootsDefinition {
  secret: string;
  needs: Part[];
  algorithm: KeyAlgorithm;
  generations?: Generations;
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
    name: ROOTS_PART,
    summary: `Secret ${definition.secret}: ${definition.algorithm} CAs and root keys`,
    needs: definition.needs,
    dryRun: (context) => standInRoots(context, definition),
    async converge(context) {
      const ref = secretRef(context.env.namespace, definition.secret);
      const recorded = DIGEST.get(context);
      const make = async (): Promise<Manifest> => {
        if (recorded !== undefined) {
          throw new Stalled(
            'RootsMissing',
            `${describeRef(ref)} is gone. New keys would lock every client out and make the plane's Secrets unreadable, so none are made. Restore it from a copy.`,
          );
        }
        return manifestOf(ref, { ...(await generate(definition)), ...(await definition.seed?.(context)) });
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
      if (recorded !== undefined && recorded !== digest && NEXT_DIGEST.get(context) !== digest) {
        throw new Stalled(
          'RootsChanged',
          `${describeRef(ref)} was edited, so it is not used. Put its earlier content back.`,
        );
      }
      await Promise.all([
        DIGEST.set(context, digest),
        NEXT_DIGEST.get(context) === digest && NEXT_DIGEST.clear(context),
        raiseLeafGeneration(context, definition.generations),
      ]);
      return new Roots(definition.secret, textOfSecret(secret));
    },
  });
}

/** Throwaway keys, which last from one dry run to the next unless the CAs would be rotated. */
async function standInRoots(context: PlaneContext, definition: RootsDefinition): Promise<Roots> {
  const { secret, generations } = definition;
  const held = STAND_IN.get(context);
  let roots = held === undefined ? undefined : new Roots(secret, held);
  if (!roots || roots.rotation.generation < (generations?.caGeneration ?? 0))
    roots = new Roots(secret, await generate({ ...definition, algorithm: 'ECDSA-P256' }));
  await STAND_IN.set(context, roots.entries);
  await context.env.targets.host.apply(context, manifestOf(secretRef('', secret), roots.entries));
  await raiseLeafGeneration(context, generations);
  return roots;
}

/** Writes the Secret's whole content anew. After a kill it holds the old or the new, and either is accepted. */
export async function replaceRoots(
  context: PlaneContext,
  secret: string,
  entries: Record<string, string>,
): Promise<void> {
  // A key that an apply leaves out would stay if the Secret was created with it.
  const whole = { ...entriesOfAuthorities({ signers: {}, rotation: { generation: 0 } }), ...entries };
  const manifest = manifestOf(secretRef(context.env.namespace, secret), whole);
  await NEXT_DIGEST.set(context, digestOf(manifest.data));
  await context.env.targets.host.apply(context, manifest, { holdsData: true });
  // The fact may be from before a kill, and our own write wakes nobody.
  context.wakeAt(new Date());
}

async function raiseLeafGeneration(
  context: PlaneContext,
  { generation = 0 }: Generations = {},
): Promise<void> {
  if (generation > (LEAF_GENERATION.get(context) ?? 0)) await LEAF_GENERATION.set(context, generation);
}

function manifestOf(
  { apiVersion, kind, namespace, name }: ObjectRef,
  entries: Record<string, string>,
): Manifest {
  const metadata = { namespace, name, annotations: { [FORMAT_ANNOTATION]: FORMAT_VERSION } };
  return { apiVersion, kind, metadata, data: dataOfSecret(entries) };
}

async function generate(definition: RootsDefinition): Promise<Record<string, string>> {
  const { algorithm, authorities, generations, signingKeys = [], encryptionKeys = [] } = definition;
  const signers: Record<string, KeyPair> = {};
  const entries: Record<string, string> = {};
  await Promise.all([
    ...Object.entries(authorities).map(async ([stem, commonName]) => {
      signers[stem] = await createAuthority({ commonName, algorithm });
    }),
    ...signingKeys.map(async (key) => (entries[key] = await generateKey(algorithm))),
  ]);
  for (const key of encryptionKeys) entries[key] = randomBytes(32).toString('base64');
  const rotation = { generation: generations?.caGeneration ?? 0 };
  return { ...entries, ...entriesOfAuthorities({ signers, rotation }) };
}
