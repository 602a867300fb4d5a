import type { Azure } from '../../azure/azure.ts';
import { sameJson } from '../../base/digest.ts';
import { Stalled } from '../../engine/errors.ts';
import { covers } from '../../engine/targets/drift.ts';
import type { Hosting } from '../api-group.ts';
import { allowsUrl } from '../policy.ts';
import type { AzureKind, AzureObject, SavedCredentials, Values } from './kind.ts';
import { KubernetesStore, type SecretStore, type Stored, VaultStore } from './secret-stores.ts';
import type { AzureRecord } from './status-schema.ts';
import type { Story } from './story.ts';

type Place = NonNullable<AzureRecord['secret']>;

export interface Subject {
  kind: AzureKind;
  object: AzureObject;
  story: Story;
  hosting: Hosting;
}

function placeOf({ kind, object }: Subject, { settings }: Azure): Place {
  const { name, namespace = '' } = object.metadata;
  const { keyVaultToStoreSecrets: vault = settings.vault } = object.spec as {
    keyVaultToStoreSecrets?: string;
  };
  const own = kind.secretName?.(object.spec, name, settings.secretNaming) ?? name;
  const prefix = settings.secretNaming === '2' ? `${kind.kind.toLowerCase()}-` : '';
  if (vault === undefined) return { name: prefix + own };
  // In lower case, or another spelling of the same vault would count as a move.
  return { vault: vault.toLowerCase(), name: `${prefix}${namespace}-${own}`.replaceAll('.', '-') };
}

function storeAt({ vault: vaultName, name }: Place, { object, hosting }: Subject, azure: Azure): SecretStore {
  if (vaultName === undefined) return new KubernetesStore(hosting, object, name);
  const vault = azure.vault(vaultName);
  const isOperators = vaultName.toLowerCase() === azure.settings.vault?.toLowerCase();
  if (isOperators || allowsUrl(hosting.policy, new URL(vault.url)))
    return new VaultStore(vault, object, name);
  throw new Stalled(
    'NotAllowed',
    `spec.keyVaultToStoreSecrets: the operator may not contact ${vault.url}. Add it to --allow-urls, or leave the field out.`,
  );
}

/** One object's credentials during a reconcile, wherever its spec and the settings put them. */
export class Credentials {
  private readonly wanted: Place;
  private readonly store: SecretStore;
  private stored?: Promise<Stored | undefined>;

  constructor(
    private readonly subject: Subject,
    private readonly azure: Azure,
  ) {
    this.wanted = placeOf(subject, azure);
    this.store = storeAt(this.wanted, subject, azure);
  }

  get place(): string {
    return this.store.place;
  }

  async read(): Promise<SavedCredentials | undefined> {
    // A password that moves stays the same, even if its new place still holds an older one.
    const stored = (await this.formerStore()?.read()) ?? (await (this.stored ??= this.store.read()));
    return stored && { ...stored, inherited: stored.author === 'earlier' };
  }

  /** Writes only if they differ. Returns the revision. */
  async write(values: Values): Promise<string> {
    const { story, kind } = this.subject;
    const stored = await (this.stored ??= this.store.read());
    if (stored?.author === 'user') {
      // A user may bring a login of their own. Their Secret is never changed or deleted.
      const isLogin = kind.keepsPassword && stored.values.password === values.password;
      if (!isLogin) {
        const fix = 'Delete it, or choose another name.';
        throw new Stalled('SecretTaken', `${this.place} exists and was not made for this object. ${fix}`);
      }
    }
    if (!story.record.secret) {
      story.record.secret = this.wanted;
      // No garbage collector looks after a vault, so the place is noted before it is used.
      if (this.wanted.vault) await story.beforeStep(`writing ${this.place}`);
    }
    const isCurrent =
      stored?.author === 'user' || (stored?.author === 'self' && covers(stored.values, values));
    const revision = isCurrent ? stored.revision : await this.store.write(values);
    await this.formerStore()?.remove();
    story.record.secret = this.wanted;
    return revision;
  }

  private formerStore(): SecretStore | undefined {
    const { secret } = this.subject.story.record;
    return secret && !sameJson(secret, this.wanted) ? storeAt(secret, this.subject, this.azure) : undefined;
  }
}

export async function removeCredentials(subject: Subject, azure: Azure): Promise<void> {
  const { record } = subject.story;
  if (record.secret) await storeAt(record.secret, subject, azure).remove();
  record.secret = undefined;
}

/** For a resource that stays in Azure when its object goes. */
export async function keepPassword({ kind, object, story, hosting }: Subject): Promise<void> {
  const { secret } = story.record;
  if (kind.keepsPassword && secret && !secret.vault)
    await new KubernetesStore(hosting, object, secret.name).orphan();
}
