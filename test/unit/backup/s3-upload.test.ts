import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { S3Storage } from '../../../src/backup/s3.ts';

const PART = 5 << 20;
const md5 = (bytes: Buffer) => createHash('md5').update(bytes).digest('base64');

/** Records what it is sent. As a bucket with Object Lock does, it refuses data that comes without its checksum. */
async function startBucket() {
  const [requests, parts] = [[] as string[], [] as Buffer[]];
  const answer = async (request, response) => {
    const body = await buffer(request);
    const query = new URL(request.url, 'http://bucket').searchParams;
    requests.push(`${request.method} ${query.get('partNumber') ?? ''}`.trim());
    if (request.method === 'PUT' && request.headers['content-md5'] !== md5(body))
      return response.writeHead(400).end('<Error><Code>InvalidRequest</Code></Error>');
    if (request.method === 'PUT') parts.push(body);
    return response.setHeader('ETag', `"${parts.length}"`).end('<Result><UploadId>one</UploadId></Result>');
  };
  const server = createServer((request, response) => void answer(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const over = new AbortController();
  onTestFinished(() => {
    over.abort();
    server.close();
  });
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const credentials = { accessKeyId: 'key', secretAccessKey: 'secret' };
  return { requests, parts, storage: new S3Storage({ endpoint, credentials, env: {} }, over.signal) };
}

async function* inChunks(data: Buffer, failure?: Error) {
  for (let start = 0; start < data.length; start += 700_001) yield data.subarray(start, start + 700_001);
  if (failure) throw failure;
}

test.each([
  [0, ['PUT']],
  [PART - 1, ['PUT']],
  [PART, ['POST', 'PUT 1', 'POST']],
  [2 * PART + 1, ['POST', 'PUT 1', 'PUT 2', 'PUT 3', 'POST']],
])('%i bytes arrive whole, each request with its checksum', async (bytes, expected) => {
  const [{ requests, parts, storage }, data] = [await startBucket(), randomBytes(bytes)];
  await storage.write('s3://bucket/key', inChunks(data));
  expect([requests, md5(Buffer.concat(parts))]).toEqual([expected, md5(data)]);
});

test('an upload whose source fails is aborted, and gives the cause', async () => {
  const [{ requests, storage }, failure] = [await startBucket(), new Error('etcd went away')];
  const begun: string[] = [];
  const writing = storage.write('s3://bucket/key', inChunks(randomBytes(PART * 1.5), failure), (id) => {
    begun.push(id);
  });
  await expect(writing).rejects.toBe(failure);
  expect([requests, begun]).toEqual([['POST', 'PUT 1', 'DELETE'], ['one']]);
});
