import * as z from 'zod';
import { Stalled, Waiting } from '../../engine/errors.ts';
import { asJson, Fact } from '../../engine/facts.ts';
import type { Graph, Part, PartContext } from '../../engine/graph.ts';
import type { PartState } from '../../engine/part-state.ts';
import { timestamp } from '../../kube/schema-fields.ts';
import type { Credentials } from '../../parts/credentials.ts';
import { Operation, type OperationContext } from '../../parts/operation.ts';
import { changeStore } from '../../plane/operations/backups/set-aside.ts';
import { meansLostData } from '../../plane/stores/etcd-component.ts';
import { DATA_FOLDER } from '../../runtime/facts.ts';
import type { StoreEnvironment } from './store-environment.ts';

// A store that has lost its data, or cannot read it, starts empty beside its files. Each tenant is then restored.

export const resetStatusSchema = z.object({
  time: timestamp().describe('The value of `spec.reset` that was last processed.'),
  phase: z.enum(['Stopping', 'Done', 'Refused']),
  message: z.string(),
});

export type ResetStatus = z.output<typeof resetStatusSchema>;

const RESET = new Fact('reset.record', asJson(resetStatusSchema));
const ETCD = { name: 'etcd' };
const LOOK_AGAIN_MS = 1000;

const operation = new Operation('restore', (facts) => RESET.get(facts)?.phase === 'Stopping');

export function resetAdvice(label: string): string {
  return `To restore its tenants from their backups, first start it empty with: planeyard reset ${label}`;
}

interface ResetDefinition {
  label: string;
  /** The time in the spec. */
  asked?: string;
  running: Part;
  access: Part<Credentials>;
}

/** Returns what has become of the last request. */
export function addReset(
  graph: Graph<StoreEnvironment>,
  { label, asked, running, access }: ResetDefinition,
): Part<ResetStatus | undefined> {
  graph.explain(running, (error) => {
    if (error instanceof Stalled && meansLostData(error))
      error.message = `${error.message.replace(/\.$/, '')}. ${resetAdvice(label)}`;
  });
  const decided = graph.add({
    name: 'reset-request',
    summary: 'the request for a reset, if there is a new one',
    needs: [access],
    after: [running],
    async converge(context) {
      const last = RESET.get(context);
      if (!asked || (last && (last.phase === 'Stopping' || Date.parse(asked) <= Date.parse(last.time))))
        return;
      const verdict = await verdictOn(context, context.stateOf(running), context.use(access));
      await RESET.set(context, { time: asked, ...verdict });
    },
  });
  return operation.addStep(graph, {
    name: 'reset',
    summary: "on a reset, an empty etcd; the broken one's files are kept",
    // A later request waits for etcd, which this step must first let run again.
    after: [decided],
    async converge(context) {
      const record = RESET.get(context);
      if (record?.phase === 'Stopping') await startEmpty(context, record);
      if (record?.phase === 'Refused' && record.time === asked) {
        const message = `spec.reset is not carried out: ${record.message}.`;
        context.notice({ type: 'ResetIgnored', reason: 'NotBroken', message });
      }
      return record;
    },
  });
}

/** Throws `Waiting` while it cannot be told whether the data is of any use. */
async function verdictOn(
  context: PartContext<StoreEnvironment>,
  state: PartState | undefined,
  access: Credentials,
): Promise<Omit<ResetStatus, 'time'>> {
  if (state?.reason === 'DataMissing') return { phase: 'Stopping', message: 'its volume was lost' };
  // Only a store with a quorum answers this.
  const alarms = await context.env.clients
    .as('root', access)
    .alarms()
    .catch(() => undefined);
  if (alarms?.some(({ type }) => type === 'CORRUPT'))
    return { phase: 'Stopping', message: 'its data was corrupt' };
  if (alarms) return { phase: 'Refused', message: 'it answers and is not corrupt, so it keeps its data' };
  if (state?.state === 'Stalled') {
    return meansLostData(state)
      ? { phase: 'Stopping', message: 'its data was damaged' }
      : {
          phase: 'Refused',
          message: `its data may be intact, and etcd ${state.message?.replace(/\.$/, '')}`,
        };
  }
  context.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
  throw new Waiting('Resetting', 'waits until etcd either answers or is known to be broken');
}

async function startEmpty(context: OperationContext, { time, message }: ResetStatus): Promise<never> {
  await context.lock('any');
  await context.stop('all', { startsAnew: true });
  const dataFolder = DATA_FOLDER.of(ETCD.name);
  const earlier = dataFolder.get(context);
  const next = `restore-${Number(earlier?.split('-')[1] ?? 0) + 1}`;
  const files = `Any earlier files stay in the folder ${earlier ? `${earlier}/` : ''}member of each member's volume`;
  // These reach the host in one write.
  await Promise.all([
    changeStore(context, ETCD, dataFolder.entry(next)),
    RESET.set(context, {
      time,
      phase: 'Done',
      message: `etcd was started empty, since ${message}. ${files}`,
    }),
  ]);
  throw new Waiting('Resetting', 'starting an empty etcd');
}
