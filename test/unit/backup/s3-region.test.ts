import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { S3Storage } from '../../../src/backup/s3.ts';
import type { S3Settings } from '../../../src/backup/storage.ts';
import { listenForTest, privateCa, startProxy } from '../../support/network.ts';

const folder = mkdtempSync(join(tmpdir(), 'planeyard-s3-'));
const pair = await privateCa(['s3.invalid']);
writeFileSync(join(folder, 'ca.pem'), pair.ca);
writeFileSync(join(folder, 'profile'), '[default]\nregion = sa-east-1\n');
afterAll(() => rmSync(folder, { recursive: true }));

beforeEach(() => {
  vi.unstubAllEnvs();
  for (const name of Object.keys(process.env)) if (/^AWS_(?!SDK_JS)/.test(name)) vi.stubEnv(name, undefined);
  const own = {
    AWS_EC2_METADATA_DISABLED: 'true',
    // The SDK's own setting, so that the storage has no `endpoint`, as with Amazon.
    AWS_ENDPOINT_URL: 'https://s3.invalid',
    AWS_ACCESS_KEY_ID: 'key',
    AWS_SECRET_ACCESS_KEY: 'secret',
    AWS_CONFIG_FILE: join(folder, 'none'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'none'),
    SSL_CERT_FILE: join(folder, 'ca.pem'),
  };
  for (const [name, value] of Object.entries(own)) vi.stubEnv(name, value);
});

/** A bucket in eu-west-1. Returns the region that each request of an upload was signed for. */
async function upload(settings: Partial<S3Settings>, { status = 301, bytes = 1 } = {}) {
  const signed: string[] = [];
  const server = createServer(
    pair,
    (request, response) =>
      void request.resume().on('end', () => {
        signed.push(request.headers.authorization!.split('/')[2]!);
        response.setHeader('x-amz-bucket-region', 'eu-west-1');
        if (signed.at(-1) === 'eu-west-1') response.end('<Result><UploadId>one</UploadId></Result>');
        else response.writeHead(status).end('<Error><Code>PermanentRedirect</Code></Error>');
      }),
  );
  const { url } = await startProxy('http', await listenForTest(server));
  const over = new AbortController();
  onTestFinished(() => over.abort());
  const storage = new S3Storage({ ...settings, env: { ...settings.env, HTTPS_PROXY: url } }, over.signal);
  // A name with a dot goes in the path, and not in the host's name.
  await storage.write('s3://our.bucket/key', Readable.from([Buffer.alloc(bytes)]));
  return signed;
}

test.each([301, 307, 400])("with no region, an answer of %i leads to the bucket's", async (status) => {
  const credentials = { accessKeyId: 'key', secretAccessKey: 'secret' };
  expect(await upload({ credentials }, { status })).toEqual(['us-east-1', 'eu-west-1']);
});

test('with no region anywhere, it starts in us-east-1, and is sent on only once', async () => {
  expect(await upload({}, { bytes: 6 << 20 })).toEqual(['us-east-1', ...Array(4).fill('eu-west-1')]);
});

test.each([
  ['AWS_REGION', 'sa-east-1'],
  ['AWS_DEFAULT_REGION', 'sa-east-1'],
  ['AWS_CONFIG_FILE', join(folder, 'profile')],
])('it starts in the region of %s', async (name, value) => {
  vi.stubEnv(name, value);
  expect(await upload({ env: { [name]: value } })).toEqual(['sa-east-1', 'eu-west-1']);
});

test('a region that was given is kept to, and the right one is named', async () => {
  await expect(upload({ region: 'us-west-2' })).rejects.toThrow(
    'the bucket is in the region eu-west-1, not us-west-2',
  );
});
