import { hasCode } from '../base/errors.ts';
import { ApiError, type Status } from './api-error.ts';
import type { KubeClient, Selection } from './client.ts';
import { DEFAULT_TIMEOUT_MS, timeoutError } from './deadline.ts';
import { Intake } from './limits.ts';
import type { Kind, KubeObject } from './objects.ts';

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export interface WatchOptions extends Selection {
  resourceVersion: string;
  idleTimeoutMs: number;
  signal: AbortSignal;
}

const NEWLINE = 0x0a;

function parseEvent<T>(line: string, server: string): WatchEvent<T> {
  let event: WatchEvent<T> | { type: 'ERROR'; object: Status };
  try {
    event = JSON.parse(line) as typeof event;
  } catch {
    // The parser's message quotes the line, which may be a Secret.
    throw new Error(`${server} sent a watch event that is not JSON. Check any proxy before it.`);
  }
  if (event.type === 'ERROR') throw new ApiError(event.object);
  return event;
}

/** The events of one watch request, until the server ends it. An ERROR event is thrown as an ApiError. */
export async function* watch<T extends KubeObject>(
  client: KubeClient,
  kind: Kind,
  options: WatchOptions,
): AsyncGenerator<WatchEvent<T>> {
  const { namespace, labelSelector, fieldSelector, resourceVersion, idleTimeoutMs, signal } = options;
  const { server, allowance } = client.transport;
  // The server ends a healthy watch well before the idle deadline, so silence means a frozen connection.
  const timeoutSeconds = Math.max(1, Math.floor((idleTimeoutMs / 1000) * (0.5 + Math.random() / 4)));
  const stream = await client.stream({
    path: await client.pathOf(kind, namespace, { signal }),
    query: {
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion,
      timeoutSeconds,
      labelSelector,
      fieldSelector,
    },
    timeoutMs: Math.min(idleTimeoutMs, DEFAULT_TIMEOUT_MS),
    signal,
  });
  const idle = setTimeout(
    () => stream.destroy(timeoutError(`The API server ${server}`, idleTimeoutMs)),
    idleTimeoutMs,
  );
  const intake = new Intake(`one event of the watch on ${kind.kind}`, allowance, signal);
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      idle.refresh();
      for (let start = 0; start < chunk.length;) {
        const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
        await intake.add(chunk.subarray(start, end));
        start = end;
        const line = chunk[end - 1] === NEWLINE && intake.take().trim();
        if (!line) continue;
        const { type, object } = parseEvent<T>(line, server);
        yield { type, object: client.decode(object) };
      }
    }
  } catch (error) {
    throw hasCode(error, 'ECONNRESET') ? client.transport.unreachable(error) : error;
  } finally {
    clearTimeout(idle);
    intake.drop();
  }
}
