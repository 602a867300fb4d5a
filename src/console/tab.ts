import type { WebSocket } from 'ws';
import * as z from 'zod';
import { messageOf } from '../base/errors.ts';
import { asJson } from '../engine/facts.ts';
import type { PartState } from '../engine/part-state.ts';
import { Call, type Caller } from '../use-cases/call.ts';
import { Steps } from '../use-cases/steps.ts';
import type { Inventory } from './inventory.ts';
import type { Requests, ToPage } from './protocol.ts';
import { ANSWERS } from './requests.ts';

const messageFormat = asJson(
  z.union([
    z.object({
      id: z.int(),
      method: z.enum(Object.keys(ANSWERS) as (keyof Requests)[]),
      params: z.unknown(),
    }),
    z.object({ cancel: z.int() }),
  ]),
);

const TIMEOUTS: Partial<Record<keyof Requests, string>> = { logs: '0', act: '10m' };
/** Lines and steps are sent this often, however fast they come. */
const BATCH_MS = 200;
const MOST_UNSENT_LINES = 2000;
/** A tab that has stopped reading is dropped, and catches up when it comes back. */
const MOST_BUFFERED_BYTES = 32 * 2 ** 20;

/** Serves one open page, until it goes. */
export function serveTab(socket: WebSocket, caller: Caller, inventory: Inventory): void {
  const send = (message: ToPage): void =>
    socket.bufferedAmount > MOST_BUFFERED_BYTES ? socket.terminate() : socket.send(JSON.stringify(message));
  const cancels = new Map<number, AbortController>();

  async function answer(id: number, method: keyof Requests, params: unknown): Promise<void> {
    const stop = new AbortController();
    // An action goes on when its tab is closed, since half a restore helps nobody.
    if (method !== 'act') cancels.set(id, stop);
    const subjects = new Map<string, { steps: Steps; parts: PartState[] }>();
    const [notes, lines] = [[] as string[], [] as string[]];
    const flush = (): void => {
      if (lines.length > 0) send({ id, lines: lines.splice(0).slice(-MOST_UNSENT_LINES) });
      const steps = [...subjects].flatMap(([subject, it]) =>
        it.steps.of(it.parts, performance.now()).map(({ name, state, message }) => ({
          name: subjects.size > 1 ? `${subject}: ${name}` : name,
          state,
          message,
        })),
      );
      if (steps.length > 0) send({ id, steps });
    };
    const call = new Call({
      ...caller,
      timeout: TIMEOUTS[method] ?? '1m',
      signal: caller.signal ? AbortSignal.any([caller.signal, stop.signal]) : stop.signal,
      onNote(note) {
        notes.push(note);
        send({ id, note });
      },
      onProgress(subject, parts) {
        const steps = subjects.get(subject)?.steps ?? new Steps();
        if (!parts || method !== 'act') return void subjects.delete(subject);
        steps.of(parts, performance.now());
        subjects.set(subject, { steps, parts });
      },
    });
    const timer = setInterval(flush, BATCH_MS);
    try {
      await inventory.requireHost(call);
      const result = await call.run<unknown>(() =>
        ANSWERS[method](call, params, { notes, onLine: (line) => lines.push(line) }),
      );
      flush();
      send({ id, result });
    } catch (error) {
      send({ id, error: error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error) });
    } finally {
      clearInterval(timer);
      cancels.delete(id);
    }
  }

  const unsubscribe = inventory.subscribe(send);
  socket.on('message', (data: Buffer) => {
    const message = messageFormat.safeDecode(data.toString()).data;
    if (!message) socket.close(1008, 'not a request');
    else if ('cancel' in message) cancels.get(message.cancel)?.abort();
    else void answer(message.id, message.method, message.params);
  });
  socket.on('error', () => socket.terminate());
  socket.on('close', () => {
    unsubscribe();
    for (const stop of cancels.values()) stop.abort();
  });
}
