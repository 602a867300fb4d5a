import { addAbortListener, setMaxListeners } from 'node:events';

export const DEFAULT_TIMEOUT_MS = 30_000;

export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** Calls back when the signal aborts, and returns the way to stop listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => {};
  // One signal rightly serves many requests at once, which Node 20 would report as a leak.
  setMaxListeners(0, signal);
  const listening = addAbortListener(signal, listener);
  return () => listening[Symbol.dispose]();
}

/**
 * Settles by the deadline or the caller's abort, even if the work ignores its signal.
 * AbortSignal.any is no help: on Node 20 it leaks an entry for each use of a long-lived signal.
 */
export async function withDeadline<T>(
  subject: string,
  { signal, timeoutMs = DEFAULT_TIMEOUT_MS }: CallOptions,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const stopped = new Promise<never>((_, reject) => {
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason));
  });
  const timer = setTimeout(() => controller.abort(timeoutError(subject, timeoutMs)), timeoutMs);
  const stopListening = onAbort(signal, () => controller.abort(signal?.reason));
  try {
    return await Promise.race([stopped, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

export function timeoutError(subject: string, timeoutMs: number): Error {
  const message = `${subject} gave no answer in ${timeoutMs / 1000} s. Check that it is running and reachable.`;
  return Object.assign(new Error(message), { code: 'ETIMEDOUT' });
}
