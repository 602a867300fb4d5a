/** Takes pieces of chosen lengths from a stream, and holds little more than one piece. */
export class ByteReader {
  private readonly chunks: AsyncIterator<Uint8Array>;
  private held: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Uint8Array>) {
    this.chunks = source[Symbol.asyncIterator]();
  }

  /** Fewer bytes only at the end of the stream. */
  async peek(length: number): Promise<Buffer> {
    if (this.held.length < length) await this.fill(length);
    return this.held.subarray(0, length);
  }

  /** Fewer bytes only at the end of the stream. */
  async read(length: number): Promise<Buffer> {
    if (this.held.length < length) await this.fill(length);
    const piece = this.held.subarray(0, length);
    this.skip(piece.length);
    return piece;
  }

  /** Of bytes that `peek` has given. */
  skip(length: number): void {
    this.held = this.held.subarray(length);
  }

  async *rest(): AsyncGenerator<Buffer> {
    try {
      while ((await this.peek(1)).length > 0) yield await this.read(this.held.length);
    } finally {
      await this.close();
    }
  }

  async close(): Promise<void> {
    await this.chunks.return?.();
  }

  private async fill(length: number): Promise<void> {
    const pieces: Buffer[] = this.held.length > 0 ? [this.held] : [];
    for (let total = this.held.length; total < length;) {
      const next = await this.chunks.next();
      if (next.done) break;
      pieces.push(Buffer.from(next.value.buffer, next.value.byteOffset, next.value.length));
      total += next.value.length;
    }
    this.held = pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
  }
}
