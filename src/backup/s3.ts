import { Readable } from 'node:stream';
import { DeleteObjectCommand, GetObjectCommand, paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { proxyFromEnv } from '../artifacts/proxy.ts';
import { messageOf } from '../base/errors.ts';
import { S3_SCHEME, type S3Settings, type Storage, within } from './storage.ts';

const DEFAULT_REGION = 'us-east-1';
/** With S3's 10,000 parts, that is 48 GiB, where etcd advises at most 8. */
const PART_BYTES = 5 << 20;
const PARTS_IN_FLIGHT = 2;
const CONNECT_MS = 10_000;
const SILENCE_MS = 120_000;

// The SDK is bundled, so its notice about the Node that its later releases need is no use to a user.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

function objectAt(location: string): { Bucket: string; Key: string } {
  const [Bucket = '', ...key] = location.slice(S3_SCHEME.length).split('/');
  if (!Bucket) throw new Error(`${location} names no bucket. Write s3://BUCKET/KEY.`);
  return { Bucket, Key: key.join('/') };
}

export class S3Storage implements Storage {
  private readonly client: S3Client;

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
    signal.addEventListener('abort', () => this.client.destroy(), { once: true });
  }

  async write(location: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
    const Body = Readable.from(chunks, { objectMode: false });
    const params = { ...objectAt(location), Body };
    try {
      await new Upload({
        client: this.client,
        params,
        partSize: PART_BYTES,
        queueSize: PARTS_IN_FLIGHT,
      }).done();
    } catch (error) {
      throw explained(error);
    } finally {
      Body.destroy();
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

  async list(folder: string, start: string): Promise<string[]> {
    const { Bucket, Key: Prefix } = objectAt(within(folder, start));
    const names: string[] = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.client }, { Bucket, Prefix }))
      names.push(...Contents.map(({ Key = '' }) => Key.slice(Prefix.length - start.length)));
    return names;
  }

  async remove(location: string): Promise<void> {
    await this.client.send(new DeleteObjectCommand(objectAt(location)), { abortSignal: this.signal });
  }
}

/** The server's code says more than its sentence. An error of the data's source passes as it is. */
function explained(error: unknown): unknown {
  if (!(error instanceof Error && '$metadata' in error)) return error;
  const code = ['Error', 'AggregateError'].includes(error.name) ? '' : `${error.name}: `;
  return new Error(`S3: ${code}${messageOf(error)}`, { cause: error });
}
