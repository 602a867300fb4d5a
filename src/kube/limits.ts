import { MIB } from '../base/disk.ts';
import { setTimeout as delay } from 'node:timers/promises';

/** A parsed value takes about this much memory besides its text, so `[{},{},…]` is far larger than it looks. */
const BYTES_OF_A_VALUE = 32;

/** How much a client takes from one server. Sizes count the text, and 32 bytes for each JSON value in it. */
export interface Limits {
  /** One reply, page of a list or watch event. */
  replyBytes: number;
  /** All that is held at once: replies on their way in, lists, caches and discovery. */
  heldBytes: number;
  listObjects: number;
  listMs: number;
  /** Once `heldBytes` have come in a burst, reading slows to this. */
  bytesPerSecond: number;
}

/** For a server that a user's resource names, or whose image it chooses. */
export const TENANT_LIMITS: Limits = {
  replyBytes: 8 * MIB,
  heldBytes: 64 * MIB,
  listObjects: 50_000,
  listMs: 120_000,
  bytesPerSecond: 2 * MIB,
};

export class LimitError extends Error {
  override readonly name = 'LimitError';
}

/** A shorter page may fit. */
export class ReplyTooLargeError extends LimitError {}

function inMib(bytes: number): string {
  return `${Number((bytes / MIB).toPrecision(3))} MiB`;
}

function sizeOf(value: unknown): number {
  let size = 0;
  // No recursion, since the server chooses the depth.
  for (const pending = [value]; pending.length > 0;) {
    const next = pending.pop();
    size += BYTES_OF_A_VALUE + (typeof next === 'string' ? next.length : 0);
    if (typeof next !== 'object' || next === null) continue;
    if (!Array.isArray(next)) for (const key of Object.keys(next)) size += key.length;
    for (const inner of Object.values(next)) pending.push(inner);
  }
  return size;
}

const [QUOTE, BACKSLASH, COMMA, BRACE, BRACKET] = Buffer.from('"\\,{[');

/** Measures JSON text that comes in pieces, without parsing it. */
export class JsonMeter {
  #inString = false;
  #escaped = false;

  /** What this piece adds to the size, as limits count it. */
  sizeOf(piece: Buffer): number {
    let values = 0;
    for (let index = 0; index < piece.length; index++) {
      const byte = piece[index];
      if (this.#escaped) this.#escaped = false;
      else if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = byte === BACKSLASH;
      else if (byte === COMMA || byte === BRACE || byte === BRACKET) values++;
    }
    return piece.length + values * BYTES_OF_A_VALUE;
  }
}

/** What one client may still take from its server. */
export class Allowance {
  #held = 0;
  /** What has been read and not yet made up for by time. */
  #recent = 0;
  #recentAt = 0;
  #slowedUntil = -Infinity;

  constructor(
    readonly limits: Limits,
    private readonly server: string,
  ) {}

  /** Whether reading has been slowed, which is then the cause of a missed deadline. */
  get isSlowed(): boolean {
    return performance.now() < this.#slowedUntil + 1000;
  }

  /** Waits as long as the rate asks for. The server is held back meanwhile by TCP. */
  async pace(bytes: number, signal?: AbortSignal): Promise<void> {
    const { bytesPerSecond, heldBytes } = this.limits;
    const now = performance.now();
    this.#recent = Math.max(0, this.#recent - ((now - this.#recentAt) / 1000) * bytesPerSecond) + bytes;
    this.#recentAt = now;
    const waitMs = ((this.#recent - heldBytes) / bytesPerSecond) * 1000;
    if (waitMs <= 0) return;
    this.#slowedUntil = now + waitMs;
    await delay(waitMs, undefined, { signal });
  }

  /** Negative to give back. */
  hold(bytes: number): void {
    this.#held += bytes;
  }

  check(subject: string): void {
    if (this.#held > this.limits.heldBytes)
      throw this.refusal(`more than ${inMib(this.limits.heldBytes)} to hold at once, last for ${subject}`);
  }

  checkList(subject: string, objects: number, elapsedMs: number): void {
    const { listObjects, listMs } = this.limits;
    if (objects > listObjects)
      throw this.refusal(`more than ${listObjects.toLocaleString('en')} objects in ${subject}`);
    if (elapsedMs > listMs) throw this.refusal(`pages of ${subject} for more than ${listMs / 1000} s`);
  }

  tooFast(): LimitError {
    return this.refusal(`more than ${inMib(this.limits.bytesPerSecond)} a second`);
  }

  tooLarge(subject: string): LimitError {
    const { message } = this.refusal(`more than ${inMib(this.limits.replyBytes)} in ${subject}`);
    return new ReplyTooLargeError(message);
  }

  private refusal(excess: string): LimitError {
    return new LimitError(
      `${this.server} sent ${excess}, which is planeyard's limit for one cluster. Check that the address and the image are an API server's, and remove what is in excess.`,
    );
  }
}

/** Counts what its owner keeps of a server's objects. Without an allowance it counts nothing. */
export class Holding {
  readonly #sizes = new Map<string | number, number>();

  constructor(private readonly allowance?: Allowance) {}

  set(key: string | number, value: unknown): void {
    if (!this.allowance) return;
    const size = sizeOf(value);
    this.allowance.hold(size - (this.#sizes.get(key) ?? 0));
    this.#sizes.set(key, size);
  }

  delete(key: string | number): void {
    this.allowance?.hold(-(this.#sizes.get(key) ?? 0));
    this.#sizes.delete(key);
  }

  clear(): void {
    for (const key of this.#sizes.keys()) this.delete(key);
  }
}

/** Gathers one reply or watch event, and refuses it before it is parsed. */
export class Intake {
  #chunks: Buffer[] = [];
  #size = 0;
  #meter = new JsonMeter();

  constructor(
    private readonly subject: string,
    private readonly allowance?: Allowance,
    private readonly signal?: AbortSignal,
  ) {}

  async add(chunk: Buffer): Promise<void> {
    this.#chunks.push(chunk);
    const { allowance, subject } = this;
    if (!allowance) return;
    // A chunk costs as much as a few values, however short it is.
    const size = this.#meter.sizeOf(chunk) + 4 * BYTES_OF_A_VALUE;
    this.#size += size;
    allowance.hold(size);
    await allowance.pace(size, this.signal);
    if (this.#size > allowance.limits.replyBytes) throw allowance.tooLarge(subject);
    allowance.check(subject);
  }

  /** The text so far. The next chunk begins another. */
  take(): string {
    const text = Buffer.concat(this.#chunks).toString();
    this.drop();
    return text;
  }

  drop(): void {
    this.allowance?.hold(-this.#size);
    this.#chunks = [];
    this.#size = 0;
    this.#meter = new JsonMeter();
  }
}
