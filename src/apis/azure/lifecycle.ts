import type { Azure } from '../../azure/azure.ts';
import { isAbsence, isAzureError, unlessAbsent } from '../../azure/errors.ts';
import { type ArmBody, type ArmRef, phaseOf } from '../../azure/resource-manager.ts';
import { digestOf } from '../../base/digest.ts';
import { Stalled } from '../../engine/errors.ts';
import { agrees, hasTags, keeping, mergedTags, tagsOf } from './compare.ts';
import { Credentials, removeCredentials, type Subject } from './credentials.ts';
import type { Family } from './family.ts';
import type { Context, Piece } from './kind.ts';
import { awaitAppearance, begin, describeWork, follow, Pending } from './operations.ts';
import { REGISTERING } from './story.ts';

/** The resource itself, among the keys of `record.applied`. */
const ITSELF = '.';
/** In place of a digest: a sub-resource that was sent, with no word yet that it took. */
const UNCONFIRMED = 'unconfirmed';

/** Azure will not take this spec, however often it is sent. */
export class Refused extends Stalled {}

/** A parent that no object stands for gives no event when it appears, so Azure is asked again. */
const missingParent = (error: Error): Pending => new Pending(`waits for its parent: ${error.message}`);

function asRefusal(error: unknown): never {
  if (isAbsence(error)) throw missingParent(error);
  throw isAzureError(error) && error.remedy === 'permanent' ? new Refused(error.code, error.message) : error;
}

/** Observe, create, update and delete, for any kind. Each returns when it is done, and throws to say why it is not. */
export class Lifecycle {
  private readonly subscriptionId: string;
  private readonly subscription: string;
  private readonly ref: ArmRef;
  private observed?: Promise<ArmBody | undefined>;

  constructor(
    private readonly subject: Subject,
    private readonly azure: Azure,
    private readonly family: Family,
  ) {
    const { kind, object, story } = subject;
    this.subscriptionId = kind.subscriptionId?.(object.spec) ?? azure.settings.subscriptionId;
    this.subscription = `/subscriptions/${this.subscriptionId}`;
    const id = this.subscription + kind.path(object.spec, object.metadata.name);
    this.ref = { id, apiVersion: kind.apiVersion };
    const earlier =
      story.record.claimed && /^\/subscriptions\/[^/]+/i.exec(story.status.resourceId ?? '')?.[0];
    if (earlier && earlier.toLowerCase() !== this.subscription.toLowerCase()) {
      throw new Stalled(
        'SubscriptionChanged',
        `The resource is in subscription ${earlier}, and the operator's settings now name ${this.subscription}. Restore the settings, or annotate this object with skipreconcile=true and delete it.`,
      );
    }
  }

  converge(): Promise<void> {
    return this.provision().catch((error: unknown) => this.registerIfAsked(error));
  }

  remove(): Promise<void> {
    return this.deprovision().catch((error: unknown) => this.registerIfAsked(error));
  }

  private async registerIfAsked(error: unknown): Promise<never> {
    if (!isAzureError(error) || error.remedy !== 'register') throw error;
    // Azure may name another provider than the resource's own, such as that of a subnet in its rules.
    const named = /^Microsoft(\.\w+)+$/i.exec(error.target ?? '')?.[0];
    const provider = named ?? this.ref.id.split('/')[6] ?? 'Microsoft.Resources';
    await this.azure.providers.register(this.subscriptionId, provider).catch((failure: unknown) => {
      if (!isAzureError(failure, 400, 403, 404)) throw failure;
      throw new Stalled(
        'MissingSubscriptionRegistration',
        `The resource provider ${provider} is not registered, and the operator could not register it (${failure.code}). Have a Contributor of the subscription run: az provider register --namespace ${provider} --subscription ${this.subscriptionId}`,
      );
    });
    throw new Pending(
      `waits for Azure to register the resource provider ${provider}`,
      undefined,
      REGISTERING,
    );
  }

  private async provision(): Promise<void> {
    const { kind, object, story } = this.subject;
    const { record, status } = story;
    const finished = await follow(story, this.azure, this.ref).catch((error: unknown) => {
      // What failed may have been an earlier spec's, and a poll that failed is no refusal.
      const isVerdict = isAzureError(error) && error.status === undefined;
      return isVerdict && status.specHash === record.sentFor ? asRefusal(error) : Promise.reject(error);
    });
    if (!record.claimed) {
      story.change({ state: 'Waiting' });
      this.family.awaitNeeds(object);
      this.family.take(object, this.resourceId);
    }
    this.noteCreated();
    if (record.sentAt) await this.observe();
    if (record.sentAt && this.wasApplied) awaitAppearance(story);

    const context = this.context();
    const pieces = await kind.pieces(context);
    // Azure's word that an operation succeeded is not checked again until the next resync.
    const vouchedFor = pieces.findIndex(({ path = ITSELF }) => path === finished);
    for (const [index, piece] of pieces.entries()) await this.apply(piece, index <= vouchedFor);
    if (kind.credentials) await context.secret.write(await kind.credentials(context));
    await this.prune(pieces);
    if (kind.tagged) record.tags = Object.keys(tagsOf(object.metadata.labels));
  }

  private async deprovision(): Promise<void> {
    const { object, story } = this.subject;
    if (story.record.claimed && !this.family.rivalOf(object, this.resourceId)) {
      const wasDeleting = story.status.pollingUrlKind === 'Delete';
      // A create must end first, or it could outlive the deletion. How it ends makes no difference.
      await follow(story, this.azure, this.ref).catch((error: unknown) => {
        if (wasDeleting || !isAzureError(error) || error.status !== undefined) throw error;
      });
      this.noteCreated();
      const observed = await this.azure.resources.get(this.ref).catch((error: unknown) => {
        if (!isAbsence(error)) throw error;
        if (error.code !== 'ResourceGroupNotFound') awaitAppearance(story);
      });
      if (observed) await this.delete(observed);
    }
    await removeCredentials(this.subject, this.azure);
  }

  private get resourceId(): string {
    return decodeURIComponent(this.ref.id);
  }

  private get wasApplied(): boolean {
    return this.subject.story.record.applied?.[ITSELF] !== undefined;
  }

  /** Until a create is known to have ended, a 404 may only mean that Azure is still at work. */
  private noteCreated(): void {
    const { kind, story } = this.subject;
    if (this.wasApplied && !kind.appearsLate) story.record.sentAt = undefined;
  }

  private context(): Context<unknown> {
    const { object, story } = this.subject;
    const { record } = story;
    return {
      name: object.metadata.name,
      spec: object.spec,
      azure: this.azure,
      ref: this.ref,
      subscription: this.subscription,
      wasApplied: this.wasApplied,
      observe: () => this.observe(),
      secret: new Credentials(this.subject, this.azure),
      managed(setting, value, reset) {
        if (value === undefined) return record.managed?.includes(setting) ? reset : undefined;
        record.managed = [...new Set(record.managed).add(setting)];
        return value;
      },
    };
  }

  /** Reads the resource once in a reconcile. */
  private observe(): Promise<ArmBody | undefined> {
    const { kind, object, story } = this.subject;
    const read = async (): Promise<ArmBody | undefined> => {
      try {
        const observed = await this.azure.resources.get(this.ref);
        story.record.sentAt = undefined;
        return observed;
      } catch (error) {
        if (!isAbsence(error)) throw error;
        story.unsettle();
        this.family.awaitNeeds(object);
        const isParent = /^(ResourceGroup|ParentResource)NotFound$/.test(error.code);
        if (isParent && kind.kind !== 'ResourceGroup') throw missingParent(error);
        return undefined;
      }
    };
    return (this.observed ??= read());
  }

  private refOf(path: string): ArmRef {
    return path === ITSELF ? this.ref : { ...this.ref, id: this.ref.id + path };
  }

  private async apply(piece: Piece, vouchedFor: boolean): Promise<void> {
    const { kind, object, story } = this.subject;
    const { record } = story;
    const { path = ITSELF, body, revision } = piece;
    const tags = kind.tagged && path === ITSELF ? tagsOf(object.metadata.labels) : undefined;
    const digest = digestOf([body, tags, revision]);
    const applied = record.applied?.[path];
    if (vouchedFor && applied === digest) return;

    const observed = await (path === ITSELF
      ? this.observe()
      : this.azure.resources.get(this.refOf(path)).catch(unlessAbsent));
    if (observed && phaseOf(observed) === 'running') {
      story.unsettle();
      throw new Pending(`Azure is busy with it: ${String(observed.properties?.provisioningState)}`);
    }
    const shows = (copy: ArmBody): boolean => agrees(piece.normalize?.(copy) ?? copy, body);
    const holds =
      observed && phaseOf(observed) === 'done' && shows(observed) && hasTags(observed.tags, tags ?? {});
    // The digest shows what reading cannot: a field that was dropped, or a new password.
    const isCurrent = applied === undefined || applied === digest || applied === UNCONFIRMED;
    if (!holds || !isCurrent) {
      story.unsettle();
      this.family.awaitNeeds(object);
      const kept = (observed && piece.keeps?.(observed)) ?? [];
      const request = keeping((await piece.send?.(observed)) ?? body, observed, kept);
      const tagged = tags && { ...request, tags: mergedTags(observed?.tags, tags, record.tags) };
      if (tags) record.tags = [...new Set([...(record.tags ?? []), ...Object.keys(tags)])];
      await this.put(path, tagged ?? request, digest, { creating: !observed && path === ITSELF });
      if (piece.ifIgnored && !shows(await this.azure.resources.get(this.refOf(path))))
        throw new Refused('NotApplied', piece.ifIgnored);
    }
    this.claim();
    record.applied = { ...record.applied, [path]: digest };
    this.noteCreated();
  }

  private claim(): void {
    this.subject.story.record.claimed = true;
    this.subject.story.change({ resourceId: this.resourceId });
  }

  private async put(
    path: string,
    body: ArmBody,
    digest: string,
    { creating }: { creating: boolean },
  ): Promise<void> {
    const { story } = this.subject;
    const { record, status } = story;
    const before = { record: structuredClone(record), resourceId: status.resourceId };
    const updating = !creating && (path === ITSELF || status.state !== 'Creating');
    story.change({ state: updating ? 'Updating' : 'Creating', containsUpdate: updating || undefined });
    // Noted before it is sent, so that a kill cannot leak the resource.
    this.claim();
    record.sentFor = status.specHash;
    if (creating) Object.assign(record, { applied: undefined, sentAt: new Date().toISOString() });
    if (path !== ITSELF) record.applied = { ...record.applied, [path]: UNCONFIRMED };
    await story.beforeStep(describeWork(story));

    const operation = await this.azure.resources.put(this.refOf(path), body).catch((error: unknown) => {
      // After a 5xx or a broken connection the request may have been carried out. After a 4xx it was not.
      if (isAzureError(error) && (error.status ?? 500) < 500) {
        const { claimed, sentAt, applied } = before.record;
        Object.assign(record, { claimed, sentAt, applied });
        story.change({ resourceId: before.resourceId });
      }
      return asRefusal(error);
    });
    if (!operation) return;
    record.running = { piece: path, digest };
    throw begin(story, operation, 'CreateOrUpdate');
  }

  /** Deletes the sub-resources that the spec no longer asks for. */
  private async prune(pieces: Piece[]): Promise<void> {
    const { record } = this.subject.story;
    for (const key of Object.keys(record.applied ?? {})) {
      if (pieces.some(({ path = ITSELF }) => path === key)) continue;
      await this.azure.resources.delete(this.refOf(key));
      delete record.applied?.[key];
    }
  }

  private async delete(observed: ArmBody): Promise<void> {
    const { story } = this.subject;
    story.record.sentAt = undefined;
    if (observed.properties?.provisioningState === 'Deleting') throw new Pending('Azure is deleting it');
    const operation = await this.azure.resources.delete(this.ref);
    if (operation) throw begin(story, operation, 'Delete');
  }
}
