import { type Header, headerSchema } from '../../../backup/header.ts';
import { checkRoots } from '../../../backup/source.ts';
import { IDENTITY_KEY } from '../../../backup/take.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import { restoredPrefix } from '../../../etcd/tenants.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import type { OperationContext } from '../../../parts/operation.ts';
import { PREFIXES } from '../../facts.ts';
import type { BackupInputs } from './backup.ts';
import { backupFiller, cloneFiller, targetOf } from './fill.ts';
import { incompatibility } from './fit.ts';
import { Job } from './job.ts';
import {
  activePrefix,
  enterPhase,
  generationOf,
  HEADER_KEY,
  RESTORE_RECORD,
  type RestoreRecord,
} from './restore-record.ts';
import { carryOutSwitch, decideSwitch } from './switch.ts';

/** A client that was killed must not leave a second copy of the data for ever. */
const UPLOAD_PATIENCE_MS = 3_600_000;

/** Its purpose is the restore's generation. */
type FillJob = Job<void, number>;

const jobOf = ({ env }: PlaneContext): FillJob | undefined => env.jobs.get('restore') as FillJob | undefined;

/** Takes the recorded restore one step on. */
export async function advanceRestore(context: OperationContext, inputs: BackupInputs): Promise<void> {
  const record = RESTORE_RECORD.get(context);
  if (!record) return;
  if (record.phase === 'Switching')
    return carryOutSwitch(
      context,
      inputs.keyspace,
      inputs.roots,
      record,
      await stagedIn(context, inputs, record),
    );
  const filling = jobOf(context);
  if (filling && (filling.purpose !== record.generation || record.phase !== 'Filling')) {
    await filling.stop();
    context.env.jobs.delete('restore');
  }
  await sweep(context, inputs, record);
  if (record.phase === 'Filling') return fill(context, inputs, record);
  const asked = inputs.resource.spec?.restore;
  if (record.phase === 'Done' || !asked || generationOf(asked) !== record.generation) return;
  const isNew = !targetOf(context, inputs).roots;
  const message = `${record.message}. Nothing was changed. Raise spec.restore.generation to try again, or remove spec.restore${isNew ? ' to start empty' : ''}.`;
  if (isNew || record.source !== undefined) throw new Stalled('RestoreFailed', message);
  context.notice({ type: 'RestoreFailed', reason: 'Failed', message: `The restore failed: ${message}` });
}

function stagingSecretOf({ roots }: BackupInputs, { generation }: RestoreRecord): string {
  return `${roots.secret}-restore-${generation}`;
}

/** The Secret is pruned once no reconcile asks for it. */
async function stagedIn(
  context: PlaneContext,
  inputs: BackupInputs,
  record: RestoreRecord,
): Promise<Header | 'unreadable' | undefined> {
  const { namespace, name, ...kind } = secretRef(context.env.namespace, stagingSecretOf(inputs, record));
  const empty = Promise.resolve({ ...kind, metadata: { namespace, name } });
  const secret = await context.env.targets.host.ensure<Secret>(
    context,
    { ...kind, namespace, name },
    () => empty,
  );
  const text = textOfSecret(secret)[HEADER_KEY];
  try {
    const header = text === undefined ? undefined : headerSchema.parse(JSON.parse(text));
    if (header) checkRoots(header.roots);
    return header;
  } catch {
    return 'unreadable';
  }
}

async function sweep(
  context: PlaneContext,
  { keyspace }: BackupInputs,
  { staging }: RestoreRecord,
): Promise<void> {
  const known = PREFIXES.get(context);
  if (!known) return;
  const wanted = [activePrefix(context, keyspace.first), staging?.prefix];
  for (const prefix of known) if (!wanted.includes(prefix)) await keyspace.remove(prefix);
  await PREFIXES.set(
    context,
    known.filter((prefix) => wanted.includes(prefix)),
  );
}

async function fill(context: OperationContext, inputs: BackupInputs, record: RestoreRecord): Promise<void> {
  const fail = async (message: string): Promise<never> => {
    await enterPhase(context, record, 'Failed', { message });
    throw new Waiting('Restoring', `removing what was restored: ${message}`);
  };
  const target = targetOf(context, inputs);
  const staged = await stagedIn(context, inputs, record);
  const staging = record.staging ?? (await stage(context, inputs, record));
  if (staged === 'unreadable') return fail(`Secret ${staging.secret} holds no header that can be read`);
  if (staged) {
    const problem = incompatibility(staged, target) ?? (await lackOfData(inputs, staging.prefix));
    return problem ? fail(problem) : decideSwitch(context, inputs.roots, { ...record, staging }, staged);
  }

  if (record.source === undefined) {
    if (!target.roots) throw new Waiting('AwaitingData', 'waits for the data from planeyard restore');
    if (Date.now() > Date.parse(record.since) + UPLOAD_PATIENCE_MS)
      return fail('no data came within an hour');
    const message = 'A restore waits for its data. The plane serves what it had until that is whole.';
    return context.notice({ type: 'Restoring', reason: 'AwaitingData', message });
  }
  const { outcome } = jobOf(context) ?? (await startFill(context, inputs, record, staging));
  if (outcome && 'problem' in outcome) return fail(outcome.problem);
  throw new Waiting('Restoring', `reading ${record.source}`);
}

/** The switch ends with the removal of the old data, so a header alone must not bring it about. */
async function lackOfData({ keyspace }: BackupInputs, prefix: string): Promise<string | undefined> {
  const etcd = keyspace.connect();
  const system = await etcd.get(prefix + IDENTITY_KEY).finally(() => etcd.close());
  return system ? undefined : `the keys under ${prefix} are not those of a plane, as kube-system is missing`;
}

async function stage(
  context: PlaneContext,
  inputs: BackupInputs,
  record: RestoreRecord,
): Promise<NonNullable<RestoreRecord['staging']>> {
  const { keyspace } = inputs;
  const prefix = restoredPrefix(keyspace.first, record.generation);
  await PREFIXES.set(context, [activePrefix(context, keyspace.first), prefix]);
  await keyspace.prepare(prefix);
  const staging = { prefix, secret: stagingSecretOf(inputs, record), room: await keyspace.room() };
  await RESTORE_RECORD.set(context, { ...record, staging });
  return staging;
}

async function startFill(
  context: PlaneContext,
  inputs: BackupInputs,
  { generation }: RestoreRecord,
  staging: NonNullable<RestoreRecord['staging']>,
): Promise<FillJob> {
  const asked = inputs.resource.spec?.restore ?? {};
  const filler = asked.cloneOf
    ? cloneFiller(context, inputs, asked.cloneOf, staging)
    : await backupFiller(context, inputs, asked, staging);
  const { namespace, targets } = context.env;
  const { client } = await targets.openCluster(HOST);
  const job = new Job(context, generation, async (scope) => {
    // An operator that was killed may have filled some of it.
    await inputs.keyspace.prepare(staging.prefix);
    const data = dataOfSecret({ [HEADER_KEY]: JSON.stringify(await filler(scope)) });
    await client.patch(secretRef(namespace, staging.secret), { data });
  });
  context.env.jobs.set('restore', job);
  return job;
}
