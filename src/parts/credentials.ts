import type { Part, Use } from '../engine/graph.ts';
import { connectionFromSecret, renderKubeconfig } from '../kube/kubeconfig.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../kube/secrets.ts';
import { issueLeaf, type KeyPair, type LeafRequest } from '../pki/certificates.ts';
import { renewalTime } from '../pki/renewal.ts';
import type { FileReference } from '../runtime/component.ts';
import type { PlaneContext, PlaneGraph } from './environment.ts';

export interface Identity extends LeafRequest {
  authority: KeyPair;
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

export class Credentials {
  constructor(
    readonly secret: string,
    private readonly entries: Record<string, string>,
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
  content(use: Use): SecretContent;
}

/** A Secret of certificates and kubeconfigs. All of it can be made again, so a deleted or damaged one comes back. */
export function addCredentials(graph: PlaneGraph, definition: CredentialsDefinition): Part<Credentials> {
  const { name, secret, needs } = definition;
  return graph.add({
    name,
    summary: `Secret ${secret}`,
    needs,
    async converge(context) {
      const { namespace, targets } = context.env;
      const stored = textOfSecret(await targets.host.read<Secret>(secretRef(namespace, secret)));
      const entries = await entriesOf(context, definition.content(context.use), stored);
      const data = dataOfSecret(entries);
      await targets.host.apply(context, {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { namespace, name: secret },
        data,
      });
      return new Credentials(secret, entries);
    },
  });
}

async function entriesOf(
  context: PlaneContext,
  { texts = {}, leaves = {}, kubeconfigs = {} }: SecretContent,
  stored: Record<string, string>,
): Promise<Record<string, string>> {
  const entries = { ...texts };
  await Promise.all([
    ...Object.entries(leaves).map(async ([stem, identity]) => {
      const { cert, key } = await current(context, identity, {
        cert: stored[`${stem}.crt`],
        key: stored[`${stem}.key`],
      });
      Object.assign(entries, { [`${stem}.crt`]: cert, [`${stem}.key`]: key });
    }),
    ...Object.entries(kubeconfigs).map(async ([key, { server, identity, names }]) => {
      const leaf = await current(context, identity, leafIn(stored[key]));
      entries[key] = renderKubeconfig({ server, ca: identity.authority.cert, ...leaf, names });
    }),
  ]);
  return entries;
}

async function current(
  context: PlaneContext,
  identity: Identity,
  { cert, key }: Partial<KeyPair>,
): Promise<KeyPair> {
  const { authority, ...request } = identity;
  if (cert && key) {
    const due = renewalTime(authority, { cert, key }, request);
    if (due && due > new Date()) {
      context.wakeAt(due);
      return { cert, key };
    }
  }
  const leaf = await issueLeaf(authority, request);
  const due = renewalTime(authority, leaf, request);
  if (due) context.wakeAt(due);
  return leaf;
}

function leafIn(kubeconfig: string | undefined): Partial<KeyPair> {
  try {
    return kubeconfig ? connectionFromSecret(kubeconfig, 'a kubeconfig of ours') : {};
  } catch {
    return {};
  }
}
