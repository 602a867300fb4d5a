import { basename } from 'node:path/posix';
import type { Header } from '../../../backup/header.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import { reservePrefix } from '../../../etcd/fill.ts';
import { restoredPrefix } from '../../../etcd/tenants.ts';
import { dataOfSecret, type Secret, secretRef } from '../../../kube/secrets.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { LOCK_HOLDER, type OperationContext } from '../../../parts/operation.ts';
import { isSilent } from '../../../parts/silence.ts';
import { PREFIXES } from '../../facts.ts';
import { isBackingUp } from './backup.ts';
import { backupFiller, cloneFiller, type Filled, targetOf } from './fill.ts';
import { incompatibility, lackOfRoom } from './fit.ts';
import { Job } from './job.ts';
import { dropHeader, headerIn, replacedHeader } from './replaced.ts';
import {
  activePrefix,
  announcedSize,
  BEAT_ANNOTATION,
  enterPhase,
  generationOf,
  HEADER_KEY,
  holdsData,
  REPLACED,
  RESTORE_RECORD,
  type RestoreRecord,
  SET_ASIDE,
  type Staging,
  type Trouble,
  UNDO,
} from './restore-record.ts';
import { putBack, type RestoreInputs, setAside, troubleOf } from './set-aside.ts';
import { carryOutSwitch, decideSwitch, storeOfUndo } from './switch.ts';
import { restoreCommand } from './way-back.ts';

/** A client that was killed must not leave a second copy of the data for ever, nor a plane down for long. */
const UPLOAD_PATIENCE_MS = 3_600_000;
const UPLOAD_PATIENCE_WHILE_DOWN_MS = 30_000;

/** Its purpose is the generation, and the Secret that gets the header. Without one it only measures the backup. */
type FillJob = Job<Filled, string>;

const jobOf = ({ env }: PlaneContext): FillJob | undefined => env.jobs.get('restore') as FillJob | undefined;

async function endJob(context: PlaneContext): Promise<void> {
  await jobOf(context)?.stop();
  context.env.jobs.delete('restore');
}

/** Takes the recorded restore one step on. */
export async function advanceRestore(context: OperationContext, inputs: RestoreInputs): Promise<void> {
  const record = RESTORE_RECORD.get(context);
  if (!record) return;
  if (record.phase !== 'Filling') await endJob(context);
  if (record.phase === 'Switching')
    return carryOutSwitch(context, inputs, record, headerIn(await stagingSecret(context, inputs, record)));
  const { own, resource } = inputs;
  const aside = SET_ASIDE.get(context);
  if (own && aside && (record.phase !== 'Filling' || aside.generation !== record.generation))
    return putBack(context, own, aside.store);
  if (record.phase === 'Filling') return new Filling(context, inputs, record).advance();
  if (!own || own.state?.state === 'Ready') await sweep(context, inputs);

  const asked = resource.spec?.restore;
  if (record.phase === 'Done' || !asked || generationOf(asked) !== record.generation) return;
  const otherwise = holdsData(context) ? 'go on with the data that it has' : 'start empty';
  const message = `${record.message}. Nothing was changed. Raise spec.restore.generation to try again, or to ${otherwise}, remove spec.restore with: ${restoreCommand(resource, '--cancel')}`;
  if (!holdsData(context) || record.source !== undefined) throw new Stalled('RestoreFailed', message);
  context.notice({ type: 'RestoreFailed', reason: 'Failed', message: `The restore failed: ${message}` });
}

/** A store that starts anew has a Secret of its own, since a header speaks only for the store that it was sent for. */
function stagingSecretName(context: PlaneContext, { roots }: RestoreInputs, record: RestoreRecord): string {
  return `${roots.secret}-restore-${record.generation}${SET_ASIDE.get(context) ? '-anew' : ''}`;
}

/** It is pruned once no reconcile asks for it. */
function stagingSecret(context: PlaneContext, inputs: RestoreInputs, record: RestoreRecord): Promise<Secret> {
  const ref = secretRef(context.env.namespace, stagingSecretName(context, inputs, record));
  const { namespace, name, ...kind } = ref;
  return context.env.targets.host.ensure<Secret>(context, ref, () =>
    Promise.resolve({ ...kind, metadata: { namespace, name } }),
  );
}

/** Removes the prefixes that hold neither the plane's data nor the only copy of what that replaced. */
async function sweep(context: PlaneContext, inputs: RestoreInputs): Promise<void> {
  const { keyspace } = inputs;
  const known = PREFIXES.get(context);
  // A backup may still be reading a prefix that has since been replaced.
  if (!known || isBackingUp(context) || LOCK_HOLDER.get(context) === 'move') return;
  const replaced = REPLACED.get(context);
  const wanted = [activePrefix(context, keyspace.first), replaced?.backup ? undefined : replaced?.prefix];
  if (replaced?.backup && known.includes(replaced.prefix ?? '')) await dropHeader(context, inputs);
  for (const prefix of known) if (!wanted.includes(prefix)) await keyspace.remove(prefix);
  await PREFIXES.set(
    context,
    known.filter((prefix) => wanted.includes(prefix)),
  );
}

/** One reconcile over a restore that has not been decided yet. */
class Filling {
  private readonly record: RestoreRecord;

  constructor(
    private readonly context: OperationContext,
    private readonly inputs: RestoreInputs,
    record: RestoreRecord,
  ) {
    const size = record.size ?? announcedSize(record.generation, inputs.resource.metadata.annotations);
    this.record = { ...record, size };
  }

  async advance(): Promise<void> {
    const { context, inputs, record } = this;
    if (record.source === UNDO && !REPLACED.get(context)?.backup) return this.returnToReplaced();
    const found = await this.trouble();
    if (found) return this.leaveStore(found);
    const staging = record.staging ?? (await this.stage());
    const secret = await stagingSecret(context, inputs, record);
    const staged = headerIn(secret);
    if (staged === 'unreadable')
      return this.fail(`Secret ${staging.secret} holds no header that can be read`);
    if (staged) return this.decide(staging.prefix, staged);
    return record.source === undefined ? this.awaitClient(secret) : this.read(staging);
  }

  private async fail(message: string): Promise<never> {
    await enterPhase(this.context, this.record, 'Failed', { message });
    throw new Waiting('Restoring', `removing what was restored: ${message}`);
  }

  private async amend(change: Partial<RestoreRecord>, doing: string): Promise<never> {
    await RESTORE_RECORD.set(this.context, { ...this.record, ...change });
    throw new Waiting('Restoring', doing);
  }

  /** Such a store harms nobody by running full, so data that may fit is tried. */
  private get isEmptyAndOwn(): boolean {
    const { context, inputs } = this;
    return inputs.own !== undefined && (SET_ASIDE.get(context) !== undefined || !holdsData(context));
  }

  private async trouble(): Promise<Trouble | undefined> {
    const { context, inputs, record } = this;
    if (record.trouble) return record.trouble;
    const trouble = await troubleOf(context, inputs).catch(async (error: unknown) => {
      // What it has failed to write meanwhile is written again.
      if (record.staging) await endJob(context);
      throw error;
    });
    if (trouble || !record.size) return trouble;
    const room = record.staging ? record.staging.room : await this.room();
    const cause = lackOfRoom(record.size, room, this.isEmptyAndOwn);
    return cause === undefined ? undefined : { cause };
  }

  private async room(): Promise<number | undefined> {
    const { context, inputs } = this;
    if (!SET_ASIDE.get(context)) await sweep(context, inputs);
    return inputs.keyspace.room();
  }

  /** Nothing is stopped before the backup is known to be whole. */
  private async leaveStore(trouble: Trouble): Promise<void> {
    const { context, inputs, record } = this;
    const { own, keyspace, resource } = inputs;
    const { cause } = trouble;
    const isFull = /is full|quota/.test(cause);
    const mayStartAnew = own && !SET_ASIDE.get(context) && !resource.spec?.restore?.cloneOf;
    // An emptyDir cannot be set aside, so it is given up only when it is of no use.
    if (!mayStartAnew || (own.ephemeral && !trouble.lost))
      return this.fail(isFull ? `${cause}. Raise the quota` : cause);
    if (!record.size && record.source !== undefined) return this.read(undefined);
    if (!record.size)
      return this.fail(
        `${cause}, and the client has not said what it brings. Use the CLI of the operator's release`,
      );
    const tooMuch = lackOfRoom(record.size, keyspace.quota, true);
    if (tooMuch) return this.fail(`${tooMuch}. Raise the quota`);
    await endJob(context);
    if (!record.trouble)
      return this.amend({ trouble, staging: undefined }, `setting etcd aside, since ${cause}`);
    return setAside(context, own, record, trouble);
  }

  private async stage(): Promise<never> {
    const { context, inputs, record } = this;
    const { keyspace } = inputs;
    const room = await this.room();
    const prefix = restoredPrefix(keyspace.first, record.generation);
    const known = PREFIXES.get(context) ?? [activePrefix(context, keyspace.first)];
    await PREFIXES.set(context, [...new Set([...known, prefix])]);
    await keyspace.prepare(prefix);
    const { name: secret } = (await stagingSecret(context, inputs, record)).metadata;
    // A client's late writes must not fill a store that has taken this one's place.
    const etcd = keyspace.connect();
    await reservePrefix(etcd, prefix, secret).finally(() => etcd.close());
    return this.amend({ staging: { prefix, secret, room } }, `filling ${prefix}`);
  }

  private async decide(prefix: string, header: Header): Promise<never> {
    const { context, inputs, record } = this;
    const problem = incompatibility(header, targetOf(context, inputs));
    if (problem) return this.fail(problem);
    // A header alone must not bring a switch about.
    if (!storeOfUndo(context, record) && !(await inputs.keyspace.holdsPlane(prefix)))
      return this.fail(`the keys under ${prefix} are not those of a plane, as kube-system is missing`);
    return decideSwitch(context, inputs.roots, record, prefix, header);
  }

  private async awaitClient({ metadata }: Secret): Promise<void> {
    const { context, inputs, record } = this;
    const awaiting = new Waiting('AwaitingData', 'waits for the data from planeyard restore');
    if (SET_ASIDE.get(context)) {
      const sign = `${metadata.uid} ${metadata.annotations?.[BEAT_ANNOTATION]}`;
      if (isSilent(context, 'client', sign, UPLOAD_PATIENCE_WHILE_DOWN_MS))
        return this.fail('its client has stopped sending data');
      throw awaiting;
    }
    if (!holdsData(context)) throw awaiting;
    if (Date.now() > Date.parse(record.since) + UPLOAD_PATIENCE_MS)
      return this.fail('no data came within an hour');
    const message = `A restore waits for its data, and the plane keeps what it had until all of it has arrived. If its command has ended, cancel it with: ${restoreCommand(inputs.resource, '--cancel')}`;
    context.notice({ type: 'Restoring', reason: 'AwaitingData', message });
  }

  /** Has the operator read the source, and write it if there is a place that it fits. */
  private async read(staging: Staging | undefined): Promise<never> {
    const { context, record } = this;
    const purpose = `${record.generation} ${staging?.secret}`;
    if (jobOf(context)?.purpose !== purpose) {
      await endJob(context);
      await this.startJob(purpose, staging);
    }
    const { outcome } = jobOf(context) ?? {};
    const reading = `reading ${record.source}`;
    if (outcome && 'problem' in outcome) return this.fail(outcome.problem);
    if (outcome && !outcome.result.header) {
      await endJob(context);
      context.wakeAt(new Date());
      return this.amend({ size: outcome.result.size ?? record.size }, reading);
    }
    throw new Waiting('Restoring', reading);
  }

  private async startJob(purpose: string, staging: Staging | undefined): Promise<void> {
    const { context, inputs, isEmptyAndOwn } = this;
    const asked = inputs.resource.spec?.restore ?? {};
    const place = staging && { ...staging, isEmptyAndOwn };
    // Only by its name, since whoever can edit the state must not get to name a file of the operator's.
    const source = asked.undo ? { from: basename(REPLACED.get(context)?.backup ?? '') } : asked;
    const filler =
      asked.cloneOf && place
        ? cloneFiller(context, inputs, asked.cloneOf, place)
        : await backupFiller(context, inputs, source, place);
    const job: FillJob = new Job(context, purpose, async (scope) => {
      const filled = await filler(scope);
      if (staging && filled.header) await this.send(staging.secret, filled.header);
      return filled;
    });
    context.env.jobs.set('restore', job);
  }

  private async send(secret: string, header: Header): Promise<void> {
    const { namespace, targets } = this.context.env;
    const data = dataOfSecret({ [HEADER_KEY]: JSON.stringify(header) });
    await (await targets.openCluster(HOST)).client.patch(secretRef(namespace, secret), { data });
  }

  /** An undo whose data is still where it was has nothing to fill. */
  private async returnToReplaced(): Promise<never> {
    const { context, inputs, record } = this;
    const { prefix, store, cause } = REPLACED.get(context) ?? {};
    if (!prefix)
      return this.fail(cause ? `nothing was left to keep, as ${cause}` : 'no restore has replaced any data');
    if (store && !inputs.own) return this.fail('the plane has left the etcd that was set aside');
    const trouble = store ? undefined : await troubleOf(context, inputs);
    if (trouble) return this.fail(`that data is in the store, and ${trouble.cause}`);
    const secret = await stagingSecret(context, inputs, record);
    const staged = headerIn(secret);
    if (typeof staged === 'object') return this.decide(prefix, staged);
    const header = await replacedHeader(context, inputs);
    if (!header) return this.fail('the Secret with the keys of that data was removed');
    await this.send(secret.metadata.name, header);
    throw new Waiting('Restoring', `going back to ${UNDO}`);
  }
}
