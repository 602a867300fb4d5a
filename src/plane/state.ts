import * as z from 'zod';
import { messageOf } from '../base/errors.ts';
import { Stalled } from '../engine/errors.ts';
import { asJson } from '../engine/facts.ts';
import type { StartingState, StateStore } from '../engine/handler.ts';
import type { InventoryEntry, LedgerContent } from '../engine/ledger.ts';
import type { ClusterTarget } from '../engine/targets/cluster-target.ts';
import { OWNER_LABEL } from '../engine/targets/target.ts';
import { HOST } from '../engine/targets/targets.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { describeRef, type KubeObject, type ObjectRef, refOf } from '../kube/objects.ts';
import { int32 } from '../kube/schema-fields.ts';
import { type Secret, secretOf, secretRef, textOfSecret } from '../kube/secrets.ts';
import { FILLED_CLAIM } from '../runtime/facts.ts';
import { DATA_OLDER_THAN, RESTORED_PREFIX } from './facts.ts';
import { RESTORE_RECORD, restoreRecordSchema } from './operations/backups/restore-record.ts';

// A resource's inventory and facts are kept in a Secret beside its root keys, since tools that copy or restore
// objects drop status.

const STATE_KEY = 'state.json';
const FORMAT_VERSION = 1;

export const inventoryEntrySchema = z.object({
  target: z.string(),
  apiVersion: z.string().optional(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  holdsData: z.boolean().optional(),
  part: z.string(),
  depth: int32(),
});

const factsSchema = z.record(z.string(), z.string());

const stateFormat = asJson(
  z.object({
    formatVersion: z.literal(FORMAT_VERSION),
    /** Of the Secret itself. A copy has another. */
    uid: z.string().optional(),
    inventory: z.array(inventoryEntrySchema),
    facts: factsSchema,
  }),
);
const anyStateFormat = asJson(z.object({ formatVersion: z.number() }));

/** Undefined if it is damaged. */
function contentOf(secret: Secret): LedgerContent | undefined {
  const text = textOfSecret(secret)[STATE_KEY] ?? '';
  const { data } = stateFormat.safeDecode(text);
  if (!data) {
    const format = anyStateFormat.safeDecode(text).data?.formatVersion ?? FORMAT_VERSION;
    if (format === FORMAT_VERSION) return undefined;
    throw new Stalled(
      'NewerFormat',
      `${describeRef(refOf(secret))} has format ${format}, from a later planeyard. Upgrade the operator.`,
    );
  }
  // A restore of the host gives the claims new UIDs too. The store's identity still shows whether they hold the data.
  const isCopy = data.uid !== undefined && data.uid !== secret.metadata.uid;
  return { inventory: data.inventory, facts: isCopy ? FILLED_CLAIM.without(data.facts) : data.facts };
}

export interface StatePlace {
  host: () => Promise<ClusterTarget>;
  secret: ObjectRef;
  id: string;
  /** A Secret that has gone is then made again only for what is retained. */
  deleting: boolean;
  /** Nothing is written until the namespace has this resource's label. */
  ownsNamespace?: boolean;
  /** Whoever may write Secrets in that namespace could have written this. Returns what is safe to act on. */
  trusted?(content: LedgerContent): LedgerContent | Promise<LedgerContent>;
  /** Where release 0.1.0 left the facts of a retained plane. */
  formerHolder?: ObjectRef;
  /** Returns what the next resource of this name is to find of a deleted one that kept its data. */
  retain?(content: LedgerContent): LedgerContent | Promise<LedgerContent>;
}

export class StateSecret implements StateStore {
  /** What the Secret holds, if it exists. */
  private stored?: { uid?: string; text?: string };

  constructor(private readonly place: StatePlace) {}

  async open(mirror: LedgerContent): Promise<LedgerContent> {
    const { secret, id, deleting, formerHolder } = this.place;
    const host = await this.place.host();
    const found = await host.read<Secret>(secret);
    const ours = found?.metadata.labels?.[OWNER_LABEL] === id ? found : undefined;
    this.stored = ours && { uid: ours.metadata.uid, text: textOfSecret(ours)[STATE_KEY] };
    const read = (ours && contentOf(ours)) ?? mirror;
    const trusted = (await this.place.trusted?.(read)) ?? read;
    const content = deleting ? trusted : withoutPrefixNote(trusted, id);
    const holder = (await this.write(content)) && formerHolder && (await host.read(formerHolder));
    if (holder && holder.metadata.annotations?.[RETAINED_FACTS] !== undefined)
      await host.client.patch(formerHolder, { metadata: { annotations: { [RETAINED_FACTS]: null } } });
    return content;
  }

  write(content: LedgerContent): Promise<boolean> {
    return this.save(content, !this.place.deleting);
  }

  async close(kept: LedgerContent): Promise<void> {
    // A resource from release 0.1.0 may be deleted before it has had this Secret.
    if (kept.inventory.length > 0) await this.save((await this.place.retain?.(kept)) ?? kept, true);
    else await (await this.place.host()).remove({ target: '', ...this.place.secret });
  }

  private async save(content: LedgerContent, creates: boolean): Promise<boolean> {
    const state = { formatVersion: FORMAT_VERSION, uid: this.stored?.uid, ...content } as const;
    const text = stateFormat.encode(state);
    if (text === this.stored?.text) return true;
    const host = await this.place.host();
    const { namespace = '', name } = this.place.secret;
    const exists = this.stored !== undefined && (await host.read(this.place.secret)) !== undefined;
    if (!exists && !(creates && (await this.hasNamespace(host)))) return false;
    try {
      const manifest = secretOf(namespace, name, { [STATE_KEY]: text });
      // It is in no inventory, since it holds the inventory.
      const written = await host.apply({ own: () => Promise.resolve() }, manifest);
      this.stored = { uid: written.metadata.uid, text };
      return true;
    } catch (error) {
      if (isApiError(error, 404) || /being terminated/.test(messageOf(error))) return false;
      throw error;
    }
  }

  private async hasNamespace(host: ClusterTarget): Promise<boolean> {
    const { secret, id, ownsNamespace } = this.place;
    if (!ownsNamespace) return true;
    const namespace = await host.read({ apiVersion: 'v1', kind: 'Namespace', name: secret.namespace ?? '' });
    return namespace?.metadata.labels?.[OWNER_LABEL] === id;
  }
}

export interface Remains {
  id: string;
  state: ObjectRef;
  /** The root keys, and a Secret that a running plane has and a retained one has not. */
  keys?: { roots: ObjectRef; derived: ObjectRef };
  formerHolder?: KubeObject;
}

/** The state of a resource that has no status, from what is in its namespace. */
export async function recoverState(client: KubeClient, remains: Remains): Promise<StartingState> {
  const { id, state } = remains;
  const secret = await client.get<Secret>(state);
  if (secret?.metadata.labels?.[OWNER_LABEL] !== id) return { id, ...(await formerState(client, remains)) };
  const content = contentOf(secret);
  if (content) return { id, ...content };
  throw new Stalled(
    'StateDamaged',
    `${describeRef(state)} cannot be read. Restore it from a copy, or delete it to go on with what the plane's store holds.`,
  );
}

// Release 0.1.0 kept the state in status, and copied some of it to these two places.

const RETAINED_FACTS = 'planeyard.dev/retained-facts-1';
const prefixNoteName = (id: string): string => `planeyard-restored-${id}`;
const prefixNoteFormat = asJson(z.object({ prefix: z.string(), record: restoreRecordSchema }));

/** Has the note pruned. It would be out of date after the next restore. */
function withoutPrefixNote({ inventory, facts }: LedgerContent, id: string): LedgerContent {
  const prunable = (entry: InventoryEntry): InventoryEntry =>
    entry.name === prefixNoteName(id) ? { ...entry, holdsData: undefined } : entry;
  return { inventory: inventory.map(prunable), facts };
}

/** The facts that no operation changes. */
const LASTING = /\.(plainPeers|reformed|inheritedData|dataVersion|hasData|applied)$|^store\.name$/;

async function formerState(client: KubeClient, remains: Remains): Promise<LedgerContent> {
  if (!remains.keys) return { inventory: [], facts: {} };
  const { roots: rootsRef, derived: derivedRef } = remains.keys;
  const noteRef = secretRef(remains.state.namespace ?? '', prefixNoteName(remains.id));
  const [roots, derived, noteSecret] = await Promise.all(
    [rootsRef, derivedRef, noteRef].map((ref) => client.get<Secret>(ref)),
  );
  const annotation = remains.formerHolder?.metadata.annotations?.[RETAINED_FACTS];
  const retained = annotation === undefined ? undefined : asJson(factsSchema).decode(annotation);
  const note = prefixNoteFormat.safeDecode(textOfSecret(noteSecret)['restored-1.json'] ?? '').data;
  const inventory = note ? [{ target: HOST, ...noteRef, part: 'backup-records', depth: 0 }] : [];
  // If the plane has run since it was retained, those facts may be out of date.
  if (retained && !derived) return { inventory, facts: retained };
  if (!roots) {
    throw new Stalled(
      'RootsMissing',
      `an earlier plane of this name was here, and ${describeRef(rootsRef)} is gone. Restore it from a copy, or delete Namespace ${rootsRef.namespace} to start anew.`,
    );
  }
  return {
    inventory,
    facts: {
      ...Object.fromEntries(Object.entries(retained ?? {}).filter(([name]) => LASTING.test(name))),
      ...DATA_OLDER_THAN.entry(new Date()),
      ...(note && { ...RESTORED_PREFIX.entry(note.prefix), ...RESTORE_RECORD.entry(note.record) }),
    },
  };
}
