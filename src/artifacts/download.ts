import { ftruncateSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { InterruptedError, NotOnOfferError, RateLimitedError } from './errors.ts';
import type { Headers, HttpResponse } from './http-client.ts';

const RETRY_DELAYS_MS = [100, 400, 1600];
// For a rate limit that does not say when it ends.
const RATE_LIMIT_DELAYS_MS = [1000, 4000, 16_000];
const LONGEST_WAIT_MS = 60_000;
const PROGRESS_EVERY_MS = 100;

class StillLimitedError extends RateLimitedError {}

/** Makes the request anew, with these headers added: `(headers) => client.get(url, headers)`. */
export type Get = (headers: Headers) => Promise<HttpResponse>;

export interface DownloadOptions {
  /** What to call it in a message, such as "the manifest". */
  what: string;
  maxBytes: number;
  signal?: AbortSignal;
  onBytes?: (done: number, total: number | undefined) => void;
  /** Says why nothing happens for a while. */
  onWait?: (message: string) => void;
}

/** Downloads something small into memory. */
export function downloadBytes(
  get: Get,
  options: DownloadOptions,
): Promise<{ body: Buffer; headers: HttpResponse['headers'] }> {
  return withRetries(options, async () => {
    const response = await get({});
    if (response.status !== 200) throw refusal(response, options.what);
    const chunks: Buffer[] = [];
    for await (const chunk of limited(response, 0, options)) chunks.push(chunk);
    return { body: Buffer.concat(chunks), headers: response.headers };
  });
}

/** Downloads into a file. A cut download goes on where it stopped, or starts again if the server cannot do that. */
export async function downloadFile(get: Get, path: string, options: DownloadOptions): Promise<void> {
  const file = await open(path, 'a', 0o600);
  let done = 0;
  let furthest = 0;
  let etag: string | undefined;
  let reportedAt = 0;

  const attempt = async (): Promise<void> => {
    const response = await get(done ? { range: `bytes=${done}-`, ...(etag && { 'if-range': etag }) } : {});
    const resumed =
      response.status === 206 && response.headers['content-range']?.startsWith(`bytes ${done}-`);
    if (response.status === 200) {
      done = 0;
      etag = response.headers.etag?.startsWith('"') ? response.headers.etag : undefined;
    } else if (!resumed) {
      if (response.status === 206 || response.status === 416) done = 0;
      throw refusal(response, options.what);
    }
    // No waiting before the first read: a cut connection drops what has arrived and is still unread.
    ftruncateSync(file.fd, done);
    const total = totalOf(response, done);
    for await (const chunk of limited(response, done, options)) {
      await file.appendFile(chunk);
      done += chunk.length;
      furthest = Math.max(furthest, done);
      if (done !== total && Date.now() - reportedAt < PROGRESS_EVERY_MS) continue;
      reportedAt = Date.now();
      options.onBytes?.(done, total);
    }
  };
  try {
    await withRetries(options, attempt, () => furthest);
  } finally {
    await file.close();
  }
}

/** Only attempts that get no further than the ones before count against the limit. */
async function withRetries<T>(
  { signal, onWait }: DownloadOptions,
  attempt: () => Promise<T>,
  progress: () => number = () => 0,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    const before = progress();
    try {
      return await attempt();
    } catch (error) {
      if (progress() > before) failures = 0;
      const wait = waitAfter(error, failures);
      if (error instanceof RateLimitedError) onWait?.(`waiting, as ${error.message}`);
      await delay(wait, undefined, { signal });
    }
  }
}

/** Throws where another try is of no use. */
function waitAfter(error: unknown, failures: number): number {
  // The last error is of another class, so that a download around this one does not multiply the attempts.
  const tried = `(tried ${failures + 1} times)`;
  const isLast = failures >= RETRY_DELAYS_MS.length;
  if (error instanceof InterruptedError) {
    if (isLast) throw new Error(`${error.message} ${tried}`);
    return RETRY_DELAYS_MS[failures] ?? 0;
  }
  if (!(error instanceof RateLimitedError) || error instanceof StillLimitedError) throw error;
  if (isLast) throw new StillLimitedError(`${error.message} ${tried}`, error.waitMs);
  const wait = error.waitMs ?? RATE_LIMIT_DELAYS_MS[failures] ?? 0;
  if (wait > LONGEST_WAIT_MS) throw error;
  return wait;
}

function totalOf(response: HttpResponse, offset: number): number | undefined {
  const length = response.headers['content-length'];
  return length === undefined ? undefined : offset + Number(length);
}

async function* limited(
  response: HttpResponse,
  offset: number,
  { what, maxBytes }: DownloadOptions,
): AsyncGenerator<Buffer> {
  const check = (size: number): void => {
    if (size <= maxBytes) return;
    response.discard();
    throw new NotOnOfferError(`${what} is larger than ${maxBytes} bytes`);
  };
  check(totalOf(response, offset) ?? 0);
  let size = offset;
  for await (const chunk of response.chunks()) {
    check((size += chunk.length));
    yield chunk;
  }
}

/** Retry-After holds seconds or a date (RFC 9110, 10.2.3). GitHub may give the time at which its count starts anew. */
function askedWaitMs({ headers }: HttpResponse): number | undefined {
  const after = headers['retry-after'] ?? '';
  if (/^\d+$/.test(after)) return Number(after) * 1000;
  const reset = headers['x-ratelimit-remaining'] === '0' ? Number(headers['x-ratelimit-reset']) * 1000 : NaN;
  // By the server's clock, as ours may be wrong.
  const wait = (Date.parse(after) || reset) - (Date.parse(headers.date ?? '') || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

function refusal(response: HttpResponse, what: string): Error {
  response.discard();
  const { status, url } = response;
  const message = `${url.host} answered ${status} for ${what}`;
  const waitMs = askedWaitMs(response);
  if (status === 429 || (waitMs !== undefined && [403, 503].includes(status))) {
    const seconds = Math.ceil((waitMs ?? 0) / 1000);
    const time = seconds < 120 ? `${seconds} s` : `${Math.ceil(seconds / 60)} min`;
    const asked = waitMs === undefined ? '' : `, and it asks for a wait of ${time}`;
    return new RateLimitedError(`${message}: its rate limit is reached${asked}`, waitMs);
  }
  if (status >= 500 || [206, 408, 416].includes(status)) return new InterruptedError(message);
  return [401, 403, 404, 410].includes(status) ? new NotOnOfferError(message) : new Error(message);
}
