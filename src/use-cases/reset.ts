import type { DataStore } from '../apis/data-store/data-store-schema.ts';
import { DATA_STORE } from '../apis/data-store/names.ts';
import type { ResetStatus } from '../apis/data-store/reset.ts';
import { messageOf } from '../base/errors.ts';
import { isApiError } from '../kube/api-error.ts';
import { until } from '../kube/until.ts';
import type { Call } from './call.ts';
import { OperatedPlane } from './operate.ts';
import { type Labelled, Subject } from './subject.ts';

export interface ResetOptions {
  /** Throws to stop the reset. */
  confirm(question: string): Promise<void>;
}

/** Starts a DataStore that is broken empty, and returns once it is ready. `message` says where its files are. */
export async function reset(
  call: Call,
  name: string,
  options: ResetOptions,
): Promise<Labelled & { message: string }> {
  const { kind, label } = Subject.parse(name, {});
  if (kind.kind !== DATA_STORE.kind)
    throw new Error(`${label} is not a DataStore. Name one as datastore/NAME. A plane is restored instead.`);
  const store = await OperatedPlane.find(call, name, { orStore: true }, 'be reset');
  const { spec, status } = store.resource as DataStore;
  if (spec?.external)
    throw new Error(
      `${label} has an external etcd. Repair or empty that yourself, and then restore its tenants.`,
    );
  await options.confirm(`Start ${label} empty? Each of its tenants must then be restored from a backup.`);

  // Only a later time counts, and another machine's clock may be ahead of ours.
  const time = new Date(Math.max(Date.now(), Date.parse(status?.reset?.time ?? '') + 1 || 0)).toISOString();
  const outcomeIn = (current?: DataStore): ResetStatus | undefined => {
    if (!current) throw new Error(`${label} was deleted.`);
    const { reset: last, parts = [] } = current.status ?? {};
    if (last && Date.parse(last.time) >= Date.parse(time)) return last;
    const own = parts.filter((part) => part.name.startsWith('reset'));
    call.progress(label, own);
    return undefined;
  };
  // Also when the command is cut short, or the request would act on a later fault that nobody has looked at.
  const { host, subject } = store;
  const withdraw = (): Promise<unknown> =>
    host.client.patch(subject.ref, { spec: { reset: null } }).catch((error: unknown) => {
      if (!isApiError(error, 404))
        call.note(`warning: spec.reset of ${label} may still be set: ${messageOf(error)}`);
    });
  const { phase, message } = await store
    .change({ reset: time })
    .then(() => until(host.client, subject.ref, outcomeIn, call.signal))
    .finally(withdraw);
  if (phase === 'Refused') throw new Error(`${label} was not reset: ${message}.`);
  await store.settle();
  return { label, message };
}
