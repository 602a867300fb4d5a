import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { S3Storage } from '../../src/backup/s3.ts';
import { ProgramStore } from '../../src/artifacts/program-store.ts';
import { readSettings } from '../../src/base/settings.ts';
import { freePorts } from './free-port.ts';
import { CLOSED_REGISTRY } from './programs.ts';

const WEED = {
  name: 'weed',
  version: '4.18',
  condaPackage: 'seaweedfs',
  image: `${CLOSED_REGISTRY}/seaweedfs:4.18`,
  pathInImage: '/usr/bin/weed',
};
const CREDENTIALS = { accessKeyId: 'test-key', secretAccessKey: 'test-secret-of-s3' };

export const obtainS3 = () => new ProgramStore(readSettings(process.env)).obtain(WEED, {});

/** SeaweedFS with the bucket `backups`. By itself it would listen on the machine's own address. */
export async function startS3(folder: string) {
  const { path } = await obtainS3();
  const ports = await freePorts(8);
  const listeners = ['master', 'volume', 'filer', 's3'].flatMap((server, index) => [
    `-${server}.port=${ports[2 * index]}`,
    `-${server}.port.grpc=${ports[2 * index + 1]}`,
  ]);
  const { accessKeyId: accessKey, secretAccessKey: secretKey } = CREDENTIALS;
  const identities = [{ name: 'test', credentials: [{ accessKey, secretKey }], actions: ['Admin'] }];
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 's3.json'), JSON.stringify({ identities }));
  const flags = [
    ['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', ...listeners, '-s3.port.iceberg=0'],
    [`-dir=${folder}`, '-master.volumeSizeLimitMB=64', '-volume.max=100', '-volume.minFreeSpace=0'],
    ['-s3', '-s3.config=s3.json', '-s3.localSocket=s3.sock', '-filer.localSocket=filer.sock'],
  ].flat();
  const server = spawn(path, ['server', ...flags], { cwd: folder, env: { HOME: folder }, stdio: 'ignore' });
  const ended = once(server, 'exit');

  const endpoint = `http://127.0.0.1:${ports[6]}`;
  const over = new AbortController();
  const storage = new S3Storage({ endpoint, credentials: CREDENTIALS, env: {} }, over.signal);
  async function* probe() {
    yield Buffer.from('x');
  }
  // It makes a bucket when an administrator first writes to it.
  async function untilWritable() {
    for (const deadline = Date.now() + 100_000; ; await delay(250)) {
      try {
        return await storage.write('s3://backups/probe', probe());
      } catch (error) {
        if (Date.now() > deadline || over.signal.aborted) throw error;
      }
    }
  }
  const ready = untilWritable();
  ready.catch(() => {});
  const keys = { AWS_ACCESS_KEY_ID: accessKey, AWS_SECRET_ACCESS_KEY: secretKey };
  return {
    endpoint,
    storage,
    ready,
    keys,
    /** For the CLI, which then looks nowhere else. */
    env: { ...keys, AWS_ENDPOINT_URL: endpoint, AWS_PROFILE: undefined, AWS_EC2_METADATA_DISABLED: 'true' },
    async stop() {
      over.abort();
      server.kill('SIGKILL');
      await ended;
    },
  };
}
