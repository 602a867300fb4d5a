import type { KubeClient } from './client.ts';
import { Informer } from './informer.ts';
import { keyOf, type KubeObject, type ObjectRef } from './objects.ts';

/** Watches one object until `check` returns something. It is given undefined while there is no such object. */
export async function until<T extends KubeObject, Result>(
  client: KubeClient,
  ref: ObjectRef,
  check: (object: T | undefined) => Result | undefined,
  signal: AbortSignal,
): Promise<Result> {
  const done = new AbortController();
  const stop = AbortSignal.any([signal, done.signal]);
  const informer = new Informer<T>(client, ref, {
    namespace: ref.namespace,
    fieldSelector: `metadata.name=${ref.name}`,
  });
  try {
    await informer.start(stop);
    return await new Promise<Result>((resolve, reject) => {
      const look = (): void => {
        try {
          const result = check(informer.get(keyOf(ref)));
          if (result !== undefined) resolve(result);
        } catch (error) {
          reject(error);
        }
      };
      stop.addEventListener('abort', () => reject(stop.reason), { once: true });
      stop.throwIfAborted();
      informer.onChange(look);
      look();
    });
  } finally {
    done.abort();
  }
}
