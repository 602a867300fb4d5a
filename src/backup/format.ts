import { createHash } from 'node:crypto';
import { ByteReader } from '../base/byte-reader.ts';
import type { StoredKey } from '../etcd/snapshot.ts';
import { type Header, headerSchema } from './header.ts';

// A backup is the line "planeyard-backup 1", then frames: one header, a frame for each key, and an end. A frame is
// a byte for its type, its length in four bytes, and its content. All numbers are big-endian.
//   H  the header, as JSON
//   K  the lease's seconds left (4 bytes), the key's length (4), the key, the value
//   E  the SHA-256 of every byte before it, this frame's type and length included

export const MAGIC = 'planeyard-backup ';
const FORMAT_VERSION = 1;
const FIRST_LINE = new RegExp(`^${MAGIC}(\\d{1,6})\n`);
const LONGEST_FIRST_LINE = 32;

const FRAME_START = 5;
const KEY_START = 8;
const DIGEST_BYTES = 32;
/** Far above what etcd takes for a value. A damaged length must not make us gather gigabytes. */
const LONGEST_FRAME = 32 << 20;
const CHUNK_BYTES = 256 << 10;

/** Its message continues a sentence that starts with the backup's name. */
export class BadBackup extends Error {}

const altered = (detail: string): BadBackup => new BadBackup(`was altered or damaged: ${detail}.`);

function frameStart(type: 'H' | 'K' | 'E', length: number, room = 0): Buffer {
  if (length > LONGEST_FRAME) throw new Error(`a backup cannot hold a value of ${length} bytes`);
  const start = Buffer.allocUnsafe(FRAME_START + room);
  start.write(type, 'latin1');
  start.writeUInt32BE(length, 1);
  return start;
}

export async function* encodeBackup(header: Header, keys: AsyncIterable<StoredKey>): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  const json = Buffer.from(JSON.stringify(header));
  let pieces = [Buffer.from(`${MAGIC}${FORMAT_VERSION}\n`), frameStart('H', json.length), json];
  let bytes = 0;
  const chunk = (): Buffer => {
    const whole = Buffer.concat(pieces);
    hash.update(whole);
    [pieces, bytes] = [[], 0];
    return whole;
  };
  for await (const { key, value, ttl } of keys) {
    const start = frameStart('K', KEY_START + key.length + value.length, KEY_START);
    start.writeUInt32BE(Math.min(ttl, 0xffff_ffff), FRAME_START);
    start.writeUInt32BE(key.length, FRAME_START + 4);
    pieces.push(start, key, value);
    bytes += start.length + key.length + value.length;
    if (bytes >= CHUNK_BYTES) yield chunk();
  }
  pieces.push(frameStart('E', DIGEST_BYTES));
  yield chunk();
  yield hash.digest();
}

/** Reads one backup once: the header, and then the keys. Nothing that it gives is verified until the keys have ended. */
export class BackupDecoder {
  /** In hexadecimal, once it has been verified. */
  checksum?: string;
  private readonly hash = createHash('sha256');
  private readonly reader: ByteReader;

  constructor(source: AsyncIterable<Uint8Array>) {
    this.reader = new ByteReader(source);
  }

  async header(): Promise<Header> {
    await this.readFirstLine();
    const { type, content } = await this.frame();
    try {
      if (type === 'H') return headerSchema.parse(JSON.parse(content.toString()));
    } catch {
      // Both parsers quote their input, which holds keys.
    }
    throw altered('its header cannot be read');
  }

  async *keys(): AsyncGenerator<StoredKey> {
    for (;;) {
      const { type, content } = await this.frame();
      if (type === 'E') return await this.verify(content);
      const keyEnd = KEY_START + (content.length >= KEY_START ? content.readUInt32BE(4) : 0);
      if (type !== 'K' || keyEnd > content.length) throw altered('one of its keys cannot be read');
      yield {
        key: content.subarray(KEY_START, keyEnd),
        value: content.subarray(keyEnd),
        ttl: content.readUInt32BE(),
      };
    }
  }

  close(): Promise<void> {
    return this.reader.close();
  }

  private async readFirstLine(): Promise<void> {
    const start = (await this.reader.peek(LONGEST_FIRST_LINE)).toString('latin1');
    if (start === '') throw new BadBackup('is empty.');
    const [line, version] = FIRST_LINE.exec(start) ?? [];
    if (line === undefined) {
      if (`${MAGIC}${FORMAT_VERSION}`.startsWith(start)) throw cutShort();
      throw new BadBackup('is not a backup that planeyard wrote.');
    }
    if (Number(version) > FORMAT_VERSION) {
      throw new BadBackup(
        `has format version ${version}, and this planeyard reads version ${FORMAT_VERSION}. Upgrade planeyard.`,
      );
    }
    this.hash.update(await this.reader.read(line.length));
  }

  private async frame(): Promise<{ type: string; content: Buffer }> {
    const start = await this.reader.read(FRAME_START);
    if (start.length < FRAME_START) throw cutShort();
    const [type, length] = [start.toString('latin1', 0, 1), start.readUInt32BE(1)];
    if (length > LONGEST_FRAME) throw altered('a length in it is impossible');
    const content = await this.reader.read(length);
    if (content.length < length) throw cutShort();
    this.hash.update(start);
    if (type !== 'E') this.hash.update(content);
    return { type, content };
  }

  private async verify(stated: Buffer): Promise<void> {
    if (!this.hash.digest().equals(stated)) throw altered('its checksum does not match');
    if ((await this.reader.peek(1)).length > 0) throw altered('something follows its end');
    this.checksum = stated.toString('hex');
  }
}

function cutShort(): BadBackup {
  return new BadBackup('is cut short: it ends before its checksum.');
}
