import * as z from 'zod';
import type { Vault } from '../../azure/vault.ts';
import { digestOf } from '../../base/digest.ts';
import { hasCode } from '../../base/errors.ts';
import { Stalled } from '../../engine/errors.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { describeRef, keyOf, type ObjectRef } from '../../kube/objects.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import type { Hosting } from '../api-group.ts';
import type { AzureObject, Values } from './kind.ts';

/** Says which kind, namespace and name a secret was written for, even after that object has gone. */
const FOR_ANNOTATION = 'planeyard.dev/azure-resource';
const FOR_TAG = 'planeyard-resource';
const UID_TAG = 'planeyard-uid';

export interface Stored {
  values: Values;
  revision: string;
  /** `earlier` is an object of the same name that has gone, and `user` is whoever is not an object. */
  author: 'self' | 'earlier' | 'user';
}

/** The place of one object's credentials. */
export interface SecretStore {
  /** For messages. */
  readonly place: string;
  read(): Promise<Stored | undefined>;
  /** Follows a `read`. Returns the revision. */
  write(values: Values): Promise<string>;
  /** Removes only what the object wrote. */
  remove(): Promise<void>;
}

const markOf = ({ kind, metadata }: AzureObject): string => `${kind}/${keyOf(metadata)}`;

export class KubernetesStore implements SecretStore {
  readonly place: string;
  private readonly ref: ObjectRef;
  private found?: Secret;

  constructor(
    private readonly hosting: Pick<Hosting, 'client' | 'objects' | 'signal'>,
    private readonly owner: AzureObject,
    name: string,
  ) {
    this.ref = secretRef(owner.metadata.namespace ?? '', name);
    this.place = describeRef(this.ref);
  }

  async read(): Promise<Stored | undefined> {
    const { client, signal } = this.hosting;
    const secret = (this.found = await client.get<Secret>(this.ref, { signal }));
    if (!secret) return undefined;
    const { ownerReferences = [], annotations } = secret.metadata;
    const { kind, metadata } = this.owner;
    const namesake = ownerReferences.find((owner) => owner.kind === kind && owner.name === metadata.name);
    const wasOurs = namesake !== undefined || annotations?.[FOR_ANNOTATION] === markOf(this.owner);
    const author = namesake?.uid === metadata.uid ? 'self' : wasOurs ? 'earlier' : 'user';
    return { values: textOfSecret(secret), revision: revisionOf(secret), author };
  }

  async write(values: Values): Promise<string> {
    const { client, objects, signal } = this.hosting;
    const { apiVersion, kind, metadata: owner } = this.owner;
    const { uid = '', name } = owner;
    const { namespace, name: secretName, ...type } = this.ref;
    const before = this.found?.metadata;
    const metadata = {
      ...before,
      namespace,
      name: secretName,
      labels: { ...before?.labels, [OWNER_LABEL]: uid },
      annotations: { ...before?.annotations, [FOR_ANNOTATION]: markOf(this.owner) },
      ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
    };
    const wanted = {
      ...this.found,
      ...type,
      metadata,
      data: { ...this.found?.data, ...dataOfSecret(values) },
    };
    this.found = await (before
      ? client.replace<Secret>(wanted, { signal })
      : client.create<Secret>(wanted, { signal }));
    await objects.wrote(this.found);
    return revisionOf(this.found);
  }

  async remove(): Promise<void> {
    const { client, signal } = this.hosting;
    if ((await this.read())?.author === 'self')
      await client.delete(this.ref, { uid: this.found?.metadata.uid, signal });
  }

  /** Frees it from the garbage collector. */
  async orphan(): Promise<void> {
    if ((await this.read())?.author !== 'self') return;
    const metadata = { ownerReferences: null, labels: { [OWNER_LABEL]: null } };
    await this.hosting.client.patch(this.ref, { metadata }, { signal: this.hosting.signal });
  }
}

/** Not a digest of the data, against which a reader of status could test guesses of a password. */
function revisionOf({ metadata }: Secret): string {
  return digestOf([metadata.uid, metadata.resourceVersion]);
}

const vaultValue = z.record(z.string(), z.string());

/** One secret of a vault, whose value is a JSON object of base64 strings. */
export class VaultStore implements SecretStore {
  readonly place: string;

  constructor(
    private readonly vault: Vault,
    private readonly owner: AzureObject,
    private readonly name: string,
  ) {
    this.place = `the secret ${name} of ${vault.url}`;
  }

  async read(): Promise<Stored | undefined> {
    const secret = await this.vault.read(this.name);
    if (!secret) return undefined;
    const { [FOR_TAG]: mark = markOf(this.owner), [UID_TAG]: uid } = secret.tags ?? {};
    // The names of namespace a-b's c and of namespace a's b-c are the same here.
    if (mark !== markOf(this.owner))
      throw new Stalled('SecretTaken', `${this.place} belongs to ${mark}. Choose another name or vault.`);
    try {
      const values = textOfSecret({ ...this.owner, data: vaultValue.parse(JSON.parse(secret.value)) });
      // One with no tags is Azure Service Operator's.
      return { values, revision: secret.id, author: uid === this.owner.metadata.uid ? 'self' : 'earlier' };
    } catch {
      return { values: {}, revision: secret.id, author: 'user' };
    }
  }

  write(values: Values): Promise<string> {
    const tags = { [FOR_TAG]: markOf(this.owner), [UID_TAG]: this.owner.metadata.uid ?? '' };
    return this.vault.write(this.name, { value: JSON.stringify(dataOfSecret(values)), tags });
  }

  async remove(): Promise<void> {
    try {
      // One that is gone may still have to be purged.
      if (((await this.read())?.author ?? 'self') === 'self') await this.vault.delete(this.name);
    } catch (error) {
      // A deleted vault has no address, and its secrets went with it.
      if (!hasCode(error, 'ENOTFOUND') && !(error instanceof Stalled)) throw error;
    }
  }
}
