import { digestOf } from '../base/digest.ts';
import { asCount, Fact } from '../engine/facts.ts';
import type { Part, Use } from '../engine/graph.ts';
import type { Targets } from '../engine/targets/targets.ts';
import { connectionFromSecret, renderKubeconfig } from '../kube/kubeconfig.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../kube/secrets.ts';
import { expiryOf, issueLeaf, type KeyPair, type LeafRequest } from '../pki/certificates.ts';
import { renewalTime } from '../pki/renewal.ts';
import { earliest } from '../pki/validity.ts';
import type { FileReference } from '../runtime/component.ts';
import type { PlaneGraph } from './environment.ts';

/** Leaves of an earlier generation are reissued, however young. */
export const LEAF_GENERATION = new Fact('certificates.generation', asCount);
const GENERATION_ANNOTATION = 'planeyard.dev/leaf-generation';
/** Leaves that were issued moments apart are renewed in one reconcile, so that a component with several rolls once. */
const RENEWED_TOGETHER_MS = 5000;

export interface Identity extends LeafRequest {
  /** A kubeconfig gets `trusted` as its CA, where that is more than the signer. */
  authority: KeyPair & { trusted?: string };
}

export interface KubeconfigEntry {
  server: string;
  identity: Identity;
  names: { cluster: string; user: string; context: string };
}

/** What a Secret should hold. A leaf that still fits its identity is kept until two thirds of its life have passed. */
export interface SecretContent {
  texts?: Record<string, string>;
  /** Each gives `<stem>.crt` and `<stem>.key`. */
  leaves?: Record<string, Identity>;
  kubeconfigs?: Record<string, KubeconfigEntry>;
}

export interface LeafState {
  generation: number;
  /** When the first of them is to be renewed, and when the first expires. */
  due?: Date;
  expiry?: Date;
}

export class Credentials {
  constructor(
    readonly secret: string,
    readonly entries: Readonly<Record<string, string>>,
    readonly leaves: LeafState = { generation: 0 },
  ) {}

  text(key: string): string {
    const text = this.entries[key];
    if (text === undefined) throw new Error(`Secret ${this.secret} has no key "${key}".`);
    return text;
  }

  file(key: string): FileReference {
    return { ref: 'file', secret: this.secret, key, content: this.text(key) };
  }
}

export interface CredentialsDefinition {
  name: string;
  secret: string;
  needs: Part[];
  overlaps?: Part[];
  content(use: Use): SecretContent;
}

/** A Secret as it was last worked out. Checking its leaves again in every reconcile would be most of a reconcile's cost. */
interface Settled {
  /** Digests of what was asked for, and of the Secret's data. */
  content: string;
  data: string;
  leaves: LeafState;
}

const settledByPlane = new WeakMap<Targets, Map<string, Settled>>();

/** A Secret of certificates and kubeconfigs. All of it can be made again, so a deleted or damaged one comes back. */
export function addCredentials(graph: PlaneGraph, definition: CredentialsDefinition): Part<Credentials> {
  const { name, secret, needs, overlaps } = definition;
  return graph.add({
    name,
    tag: 'credentials',
    summary: `Secret ${secret}`,
    needs,
    overlaps,
    async dryRun(context) {
      const entries = outlineOf(definition.content(context.use), LEAF_GENERATION.get(context));
      const manifest = { apiVersion: 'v1', kind: 'Secret', metadata: { name: secret }, data: entries };
      await context.env.targets.host.apply(context, manifest);
      return new Credentials(secret, entries);
    },
    async converge(context) {
      const { namespace, targets } = context.env;
      const stored = await targets.host.read<Secret>(secretRef(namespace, secret));
      const wanted = definition.content(context.use);
      const generation = LEAF_GENERATION.get(context) ?? 0;
      const content = digestOf([wanted, generation]);
      const known = settledByPlane.get(targets) ?? new Map<string, Settled>();
      settledByPlane.set(targets, known);

      let entries = textOfSecret(stored);
      let settled = known.get(secret);
      if (
        settled?.content !== content ||
        isDue(settled.leaves.due) ||
        settled.data !== digestOf(stored?.data)
      ) {
        const isOutdated = Number(stored?.metadata.annotations?.[GENERATION_ANNOTATION] ?? 0) < generation;
        const { entries: fresh, ...times } = await entriesOf(wanted, isOutdated ? {} : entries);
        entries = fresh;
        settled = { content, data: digestOf(dataOfSecret(entries)), leaves: { generation, ...times } };
      }
      if (settled.leaves.due) context.wakeAt(settled.leaves.due);
      const annotations = generation > 0 ? { [GENERATION_ANNOTATION]: String(generation) } : undefined;
      const metadata = { namespace, name: secret, annotations };
      await targets.host.apply(context, {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata,
        data: dataOfSecret(entries),
      });
      known.set(secret, settled);
      return new Credentials(secret, entries, settled.leaves);
    },
  });
}

/** In place of each certificate and key, a text that changes whenever it would be reissued. */
function outlineOf(
  { texts, leaves = {}, kubeconfigs = {} }: SecretContent,
  generation: number | undefined,
): Record<string, string> {
  const pairs = Object.entries(leaves).flatMap(([stem, identity]) =>
    [`${stem}.crt`, `${stem}.key`].map((key) => [key, identity] as const),
  );
  const issued = [...pairs, ...Object.entries(kubeconfigs)];
  return {
    ...texts,
    ...Object.fromEntries(issued.map(([key, asked]) => [key, digestOf([asked, generation])])),
  };
}

async function entriesOf(
  { texts = {}, leaves = {}, kubeconfigs = {} }: SecretContent,
  stored: Record<string, string>,
): Promise<{ entries: Record<string, string> } & Pick<LeafState, 'due' | 'expiry'>> {
  const entries = { ...texts };
  const issued = await Promise.all([
    ...Object.entries(leaves).map(async ([stem, identity]) => {
      const { cert, key, due } = await current(identity, {
        cert: stored[`${stem}.crt`],
        key: stored[`${stem}.key`],
      });
      Object.assign(entries, { [`${stem}.crt`]: cert, [`${stem}.key`]: key });
      return { due, expiry: expiryOf(cert) };
    }),
    ...Object.entries(kubeconfigs).map(async ([entry, { server, identity, names }]) => {
      const { cert, key, due } = await current(identity, leafIn(stored[entry]));
      const ca = identity.authority.trusted ?? identity.authority.cert;
      entries[entry] = renderKubeconfig({ server, ca, cert, key, names });
      return { due, expiry: expiryOf(cert) };
    }),
  ]);
  return {
    entries,
    due: earliest(issued.map(({ due }) => due)),
    expiry: earliest(issued.map(({ expiry }) => expiry)),
  };
}

function isDue(time: Date | undefined): boolean {
  return time !== undefined && time.getTime() <= Date.now() + RENEWED_TOGETHER_MS;
}

async function current(
  { authority, ...request }: Identity,
  { cert, key }: Partial<KeyPair>,
): Promise<KeyPair & { due?: Date }> {
  if (cert && key) {
    const due = renewalTime(authority, { cert, key }, request);
    if (due && !isDue(due)) return { cert, key, due };
  }
  const leaf = await issueLeaf(authority, request);
  return { ...leaf, due: renewalTime(authority, leaf, request) };
}

function leafIn(kubeconfig: string | undefined): Partial<KeyPair> {
  try {
    return kubeconfig ? connectionFromSecret(kubeconfig, 'a kubeconfig of ours') : {};
  } catch {
    return {};
  }
}
