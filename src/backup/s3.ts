import { Readable } from 'node:stream';
import {
  AbortMultipartUploadCommand,
  CreateMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  ListMultipartUploadsCommand,
  paginateListObjectsV2,
  S3Client,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { proxyFromEnv } from '../artifacts/proxy.ts';
import { messageOf } from '../base/errors.ts';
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
const PARTS_IN_FLIGHT = 2;
const CONNECT_MS = 10_000;
const SILENCE_MS = 120_000;
/** For the requests that begin and abort a multipart upload, which go on after the signal. */
const TIDYING_MS = 20_000;

// The SDK is bundled, so its notice about the Node that its later releases need is no use to a user.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

function objectAt(location: string): { Bucket: string; Key: string } {
  const [Bucket = '', ...key] = location.slice(S3_SCHEME.length).split('/');
  if (!Bucket) throw new Error(`${location} names no bucket. Write s3://BUCKET/KEY.`);
  return { Bucket, Key: key.join('/') };
}

export class S3Storage implements Storage {
  private readonly client: S3Client;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    { endpoint, region, credentials, env }: S3Settings,
    private readonly signal: AbortSignal,
  ) {
    const proxy = proxyFromEnv(env)(new URL(endpoint ?? 'https://s3.amazonaws.com'));
    const agents = proxy && { httpAgent: new HttpProxyAgent(proxy), httpsAgent: new HttpsProxyAgent(proxy) };
    this.client = new S3Client({
      endpoint,
      region: region ?? (endpoint || credentials ? DEFAULT_REGION : undefined),
      credentials,
      forcePathStyle: endpoint !== undefined,
      // Some other servers refuse the SDK's checksums, and a backup has its own.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: CONNECT_MS, socketTimeout: SILENCE_MS, ...agents },
    });
    const close = (): void => this.client.destroy();
    signal.addEventListener('abort', () => void this.writing.then(close, close), { once: true });
  }

  async write(
    location: string,
    chunks: AsyncIterable<Uint8Array>,
    onBegun?: (id: string) => void,
  ): Promise<void> {
    const Body = Readable.from(chunks, { objectMode: false, signal: this.signal });
    const params = { ...objectAt(location), Body };
    const client = this.uploadClient(onBegun);
    try {
      await (this.writing = new Upload({
        client,
        params,
        partSize: PART_BYTES,
        queueSize: PARTS_IN_FLIGHT,
      }).done());
    } catch (error) {
      throw explained(error);
    } finally {
      Body.destroy();
    }
  }

  /** `Upload` gives its requests no signal, and reports a failure to abort in place of the cause. */
  private uploadClient(onBegun?: (id: string) => void): S3Client {
    const { client, signal } = this;
    const send = async (command: Parameters<S3Client['send']>[0]): Promise<unknown> => {
      if (command instanceof AbortMultipartUploadCommand)
        return client.send(command, { abortSignal: AbortSignal.timeout(TIDYING_MS) }).catch(() => {});
      if (!(command instanceof CreateMultipartUploadCommand))
        return client.send(command, { abortSignal: signal });
      const begun = await client.send(command, { abortSignal: AbortSignal.timeout(TIDYING_MS) });
      onBegun?.(begun.UploadId ?? '');
      return begun;
    };
    return { config: client.config, send } as S3Client;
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
