import { messageOf } from '../base/errors.ts';
import type { ControllerOptions } from '../engine/controller.ts';
import { Queue } from '../engine/queue.ts';
import { startInformer } from '../engine/targets/owned-objects.ts';
import { describeRef, type ObjectRef } from '../kube/objects.ts';

const RESYNC_MS = 10 * 60_000;

/**
 * Runs `converge` now, whenever the object changes, and now and then. Only a failure of the first run is
 * thrown; later ones are retried. Returns the way to ask for a run.
 */
export async function keepObject(
  ref: ObjectRef,
  converge: () => Promise<void>,
  { client, log, signal }: ControllerOptions,
): Promise<() => void> {
  const onError = (error: unknown): void => {
    if (!signal.aborted) log.warn({ object: describeRef(ref), error: messageOf(error) }, 'upkeep failed');
  };
  const queue = new Queue({
    workers: 1,
    signal,
    onError: (_, error) => onError(error),
    async work() {
      await converge();
      return { wakeAt: new Date(Date.now() + RESYNC_MS) };
    },
  });
  const wake = (): void => queue.add(ref.name);
  await converge();
  const only = { namespace: ref.namespace, fieldSelector: `metadata.name=${ref.name}`, onError };
  await startInformer(client, ref, only, signal, wake);
  wake();
  return wake;
}
