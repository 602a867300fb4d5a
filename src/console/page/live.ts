import { useEffect, useState } from 'preact/hooks';
import type { HostState, Requests, Row, ToPage, ToServer, Update } from '../protocol.ts';

// The page's one connection to the console's process.

const RECONNECT_MS = 1000;

export interface Live {
  /** Unset until the first message. */
  host?: HostState;
  rows: Map<string, Row>;
  /** The console's process does not answer. */
  isCutOff: boolean;
}

interface Pending {
  resolve(result: never): void;
  reject(error: Error): void;
  onUpdate?(update: Update): void;
}

let live: Live = { rows: new Map(), isCutOff: false };
const listeners = new Set<(now: Live) => void>();
const pending = new Map<number, Pending>();
let socket: WebSocket;
let lastId = 0;

function publish(change: Partial<Live>): void {
  live = { ...live, ...change };
  for (const listener of listeners) listener(live);
}

function receive(message: ToPage): void {
  if ('host' in message) {
    const rows = message.rows ? new Map(message.rows.map((row) => [row.key, row])) : live.rows;
    return publish({ host: message.host, rows, isCutOff: false });
  }
  if ('changed' in message) {
    const rows = new Map(live.rows);
    for (const row of message.changed) rows.set(row.key, row);
    for (const key of message.removed) rows.delete(key);
    return publish({ rows });
  }
  const asker = pending.get(message.id);
  if ('result' in message) asker?.resolve(message.result as never);
  else if ('error' in message) asker?.reject(new Error(message.error));
  else return asker?.onUpdate?.(message);
  pending.delete(message.id);
}

export function connect(): void {
  socket = new WebSocket(`ws://${location.host}${location.pathname}live`);
  socket.addEventListener('message', ({ data }: MessageEvent<string>) => receive(JSON.parse(data) as ToPage));
  socket.addEventListener('close', () => {
    for (const asker of pending.values())
      asker.reject(new Error('The connection to the console was lost. What was begun goes on.'));
    pending.clear();
    publish({ isCutOff: true });
    setTimeout(connect, RECONNECT_MS);
  });
}

export function ask<Method extends keyof Requests>(
  method: Method,
  params: Requests[Method][0],
  { onUpdate, signal }: { onUpdate?: (update: Update) => void; signal?: AbortSignal } = {},
): Promise<Requests[Method][1]> {
  const [id, current] = [++lastId, socket];
  const send = (message: ToServer): void => current.send(JSON.stringify(message));
  return new Promise((resolve, reject) => {
    if (current.readyState !== WebSocket.OPEN) throw new Error('The console does not answer.');
    pending.set(id, { resolve, reject, onUpdate });
    signal?.addEventListener('abort', () => pending.delete(id) && send({ cancel: id }));
    send({ id, method, params });
  });
}

export function useLive(): Live {
  const [now, setNow] = useState(live);
  useEffect(() => {
    setNow(live);
    listeners.add(setNow);
    return () => listeners.delete(setNow);
  }, []);
  return now;
}

export const isConnected = ({ host, isCutOff }: Live): boolean =>
  !isCutOff && host !== undefined && host.problem === undefined;

export interface Answer<Result> {
  /** The last one, also while a newer is awaited. */
  result?: Result;
  error?: string;
  isPending: boolean;
}

/** Asks again when the parameters or `again` change, once they have rested for `restMs`. With no parameters, it does not ask. */
export function useAnswer<Method extends keyof Requests>(
  method: Method,
  params: Requests[Method][0] | undefined,
  { again = '', restMs = 0 }: { again?: string; restMs?: number } = {},
): Answer<Requests[Method][1]> {
  const question = JSON.stringify([params, again]);
  const [answer, setAnswer] = useState<{ to?: string; result?: Requests[Method][1]; error?: string }>({});
  const connected = isConnected(useLive());
  useEffect(() => {
    if (!params || !connected) return undefined;
    const stop = new AbortController();
    const timer = setTimeout(() => {
      ask(method, params, { signal: stop.signal }).then(
        (result) => setAnswer({ to: question, result }),
        (error: Error) => setAnswer({ to: question, error: error.message }),
      );
    }, restMs);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [question, connected]);
  return { ...answer, isPending: params !== undefined && answer.to !== question };
}

/** A count that rises at this interval. */
export function useTicks(everyMs: number): number {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((count) => count + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return ticks;
}
