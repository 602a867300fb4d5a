import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  ListMultipartUploadsCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  S3Client,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import { messageOf } from '../base/errors.ts';
import { Agents } from '../net/agents.ts';
import { proxyFromEnv } from '../net/proxy.ts';
import {
  ABANDONED_AFTER_MS,
  S3_SCHEME,
  type S3Settings,
  type Storage,
  type UnfinishedWrite,
  within,
} from './storage.ts';

const DEFAULT_REGION = 'us-east-1';
/** With S3's 10,000 parts, that is 48 GiB, where etcd advises at most 8. */
const PART_BYTES = 5 << 20;
const CONNECT_MS = 10_000;
const SILENCE_MS = 120_000;
/** For the requests that begin and abort a multipart upload, which go on after the signal. */
const tidying = (): { abortSignal: AbortSignal } => ({ abortSignal: AbortSignal.timeout(20_000) });

// The SDK is bundled, so its notice about the Node that its later releases need is no use to a user.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

interface ObjectName {
  Bucket: string;
  Key: string;
}

function objectAt(location: string): ObjectName {
  const [Bucket = '', ...key] = location.slice(S3_SCHEME.length).split('/');
  if (!Bucket) throw new Error(`${location} names no bucket. Write s3://BUCKET/KEY.`);
  return { Bucket, Key: key.join('/') };
}

/** At least one. All are in one buffer, so each is good only until the next is asked for. */
async function* partsOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const part = Buffer.allocUnsafeSlow(PART_BYTES);
  let filled = 0;
  for await (let rest of chunks) {
    while (rest.length > 0) {
      if (filled === PART_BYTES) {
        yield part;
        filled = 0;
      }
      const copied = rest.copy(part, filled);
      filled += copied;
      rest = rest.subarray(copied);
    }
  }
  yield part.subarray(0, filled);
}

/** The one that the SDK finds, in AWS_REGION or the profile. Any will do for a start, since S3 names the right one. */
function usualRegion(env: NodeJS.ProcessEnv): Promise<string> {
  return new S3Client().config.region().catch(() => env.AWS_DEFAULT_REGION || DEFAULT_REGION);
}

/** From the answer to a request that was sent to, or signed for, another region. */
function regionOfBucket(error: unknown): string | undefined {
  const { $response } = (error ?? {}) as {
    $response?: { statusCode: number; headers: Record<string, string> };
  };
  if (!$response || ![301, 307, 400].includes($response.statusCode)) return undefined;
  return /^[a-z0-9][-a-z0-9]*$/.exec($response.headers['x-amz-bucket-region'] ?? '')?.[0];
}

export class S3Storage implements Storage {
  private readonly client: S3Client;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    { endpoint, region, credentials, env }: S3Settings,
    private readonly signal: AbortSignal,
  ) {
    const agents = new Agents({ proxyFor: proxyFromEnv(env), keepAlive: true });
    const { httpAgent, httpsAgent } = agents;
    let asked: string | Promise<string> | undefined =
      region ?? (endpoint || credentials ? DEFAULT_REGION : undefined);
    this.client = new S3Client({
      endpoint,
      region: async () => (asked ??= usualRegion(env)),
      credentials,
      forcePathStyle: endpoint !== undefined,
      // Some other servers refuse the SDK's checksums, and a backup has its own.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: CONNECT_MS, socketTimeout: SILENCE_MS, httpAgent, httpsAgent },
    });
    // Not the SDK's `followRegionRedirects`, which forgets the answer and so would send every part twice.
    this.client.middlewareStack.add(
      (next) => async (request) => {
        const tried = await this.client.config.region();
        return next(request).catch((error: unknown) => {
          const actual = regionOfBucket(error);
          if (!actual || actual === tried) throw error;
          if (region)
            throw new Error(
              `S3: the bucket is in the region ${actual}, not ${region}. Correct the region, or leave it out.`,
              { cause: error },
            );
          asked = actual;
          return next(request);
        });
      },
      { step: 'initialize', priority: 'high' },
    );
    const close = (): void => agents.destroy();
    signal.addEventListener('abort', () => void this.writing.then(close, close), { once: true });
  }

  async write(
    location: string,
    chunks: AsyncIterable<Uint8Array>,
    onBegun?: (id: string) => void,
  ): Promise<void> {
    const source = Readable.from(chunks, { objectMode: false, signal: this.signal });
    try {
      await (this.writing = this.upload(objectAt(location), source, onBegun));
    } catch (error) {
      throw explained(error);
    } finally {
      source.destroy();
    }
  }

  /** Not the SDK's `Upload`, which holds 20 MiB, copies each part twice, and cannot be cut short within a request. */
  private async upload(
    object: ObjectName,
    chunks: AsyncIterable<Buffer>,
    onBegun?: (id: string) => void,
  ): Promise<void> {
    const { client } = this;
    const options = { abortSignal: this.signal };
    const Parts: CompletedPart[] = [];
    let upload: (ObjectName & { UploadId: string }) | undefined;
    try {
      for await (const Body of partsOf(chunks)) {
        // A bucket with Object Lock wants a checksum, and every server knows this one.
        const content = { Body, ContentMD5: createHash('md5').update(Body).digest('base64') };
        if (!upload && Body.length < PART_BYTES) {
          await client.send(new PutObjectCommand({ ...object, ...content }), options);
          return;
        }
        if (!upload) {
          const { UploadId = '' } = await client.send(new CreateMultipartUploadCommand(object), tidying());
          upload = { ...object, UploadId };
          onBegun?.(UploadId);
        }
        const PartNumber = Parts.length + 1;
        const part = await client.send(new UploadPartCommand({ ...upload, ...content, PartNumber }), options);
        Parts.push({ PartNumber, ETag: part.ETag });
      }
      if (upload)
        await client.send(
          new CompleteMultipartUploadCommand({ ...upload, MultipartUpload: { Parts } }),
          options,
        );
    } catch (error) {
      if (upload) await client.send(new AbortMultipartUploadCommand(upload), tidying()).catch(() => {});
      throw error;
    }
  }

  async *read(location: string): AsyncGenerator<Uint8Array> {
    try {
      const command = new GetObjectCommand(objectAt(location));
      yield* (await this.client.send(command, { abortSignal: this.signal })).Body as Readable;
    } catch (error) {
      throw explained(error);
    }
  }

  async list(folder: string, start: string): Promise<{ name: string; bytes: number }[]> {
    const { Bucket, Key: Prefix } = objectAt(within(folder, start));
    const files: { name: string; bytes: number }[] = [];
    const pages = paginateListObjectsV2(
      { client: this.client },
      { Bucket, Prefix, Delimiter: '/' },
      { abortSignal: this.signal },
    );
    try {
      for await (const { Contents = [] } of pages) {
        for (const { Key = '', Size = 0 } of Contents)
          files.push({ name: Key.slice(Prefix.length - start.length), bytes: Size });
      }
    } catch (error) {
      throw explained(error);
    }
    return files;
  }

  async remove(location: string): Promise<void> {
    await this.client.send(new DeleteObjectCommand(objectAt(location)), { abortSignal: this.signal });
  }

  /** The first thousand. Those that are discarded make room for the rest. */
  async unfinished(folder: string, start: string): Promise<UnfinishedWrite[]> {
    const { Bucket, Key: Prefix } = objectAt(within(folder, start));
    const command = new ListMultipartUploadsCommand({ Bucket, Prefix });
    const { Uploads = [] } = await this.client.send(command, { abortSignal: this.signal });
    return Uploads.map(({ Key = '', UploadId = '', Initiated = new Date() }) => ({
      name: Key.slice(Prefix.length - start.length),
      id: UploadId,
      abandoned: Initiated.getTime() < Date.now() - ABANDONED_AFTER_MS,
    }));
  }

  async discard(location: string, UploadId: string): Promise<void> {
    const command = new AbortMultipartUploadCommand({ ...objectAt(location), UploadId });
    await this.client.send(command, { abortSignal: this.signal });
  }
}

/** The server's code says more than its sentence. An error of the data's source passes as it is. */
function explained(error: unknown): unknown {
  if (!(error instanceof Error && '$metadata' in error)) return error;
  const code = ['Error', 'AggregateError'].includes(error.name) ? '' : `${error.name}: `;
  return new Error(`S3: ${code}${messageOf(error)}`, { cause: error });
}
