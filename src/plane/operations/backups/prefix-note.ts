import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { VERSION_FACT } from '../../kubernetes/versions.ts';
import {
  RESTORED_PREFIX_FACT,
  type RestoreRecord,
  restoreRecord,
  writeRestoreRecord,
} from './restore-record.ts';

// A resource that is created again without its status, as by a restore of the host, finds its id and keys in its
// namespace. Without this note it would then start empty on its first prefix, and a later restore would clear the real one.

const KEY = 'restored-1.json';

interface Note {
  prefix: string;
  record: RestoreRecord;
}

/** Keeps the outcome of the last restore beside the plane's keys, and takes it up if status has none. */
export async function keepPrefixNote(context: PlaneContext): Promise<void> {
  const { env, recall } = context;
  const ref = secretRef(env.namespace, `planeyard-restored-${env.id}`);
  if (!restoreRecord(context) && recall(VERSION_FACT) === undefined) {
    const text = textOfSecret(await env.targets.host.read<Secret>(ref))[KEY];
    if (text === undefined) return;
    const { prefix, record } = JSON.parse(text) as Note;
    await Promise.all([context.remember(RESTORED_PREFIX_FACT, prefix), writeRestoreRecord(context, record)]);
    // A shared store's part may have had its turn in this reconcile.
    context.wakeAt(new Date());
  }
  const [prefix, record] = [recall(RESTORED_PREFIX_FACT), restoreRecord(context)];
  if (prefix === undefined || record?.phase !== 'Done') return;
  const { apiVersion, kind, ...metadata } = ref;
  const data = dataOfSecret({ [KEY]: JSON.stringify({ prefix, record } satisfies Note) });
  await env.targets.host.apply(context, { apiVersion, kind, metadata, data }, { holdsData: true });
}
