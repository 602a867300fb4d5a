import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import yauzl from 'yauzl';
import { messageOf } from '../base/errors.ts';
import { goArchitecture, type Platform } from '../base/platform.ts';
import { downloadBytes, downloadFile, type Get } from './download.ts';
import { NotOnOfferError } from './errors.ts';
import { hashFile } from './fingerprints.ts';
import { HttpClient } from './http-client.ts';
import { extractFile, listLayer, MAX_PROGRAM_BYTES } from './layer-archive.ts';
import { proxyFromEnv } from '../net/proxy.ts';
import type { PullOptions } from './pull-file.ts';

// The names are those of etcd's scripts/build-binary.sh and scripts/release.sh.
const SUMS = 'SHA256SUMS';
const MAX_SUMS_BYTES = 2 ** 20;
const MAX_ARCHIVE_BYTES = 256 * 2 ** 20;

interface Release {
  releases: URL;
  version: string;
  platform: Platform;
}

/** Copies etcd out of a release's archive, once that matches the digest that was published beside it. */
export async function downloadEtcd(
  { releases, version, platform: { platform, arch } }: Release,
  destination: string,
  { workFolder, env, signal, onProgress }: PullOptions,
): Promise<void> {
  const folder = `etcd-v${version}-${platform}-${goArchitecture(arch)}`;
  const [name, extract] = platform === 'linux' ? [`${folder}.tar.gz`, fromTar] : [`${folder}.zip`, fromZip];
  const http = new HttpClient({ proxyFor: proxyFromEnv(env), signal });
  const get =
    (file: string): Get =>
    (headers) =>
      http.get(new URL(`v${version}/${file}`, releases), headers);
  const onWait = (message: string): void => onProgress?.({ message });

  onProgress?.({ message: `looking for ${name}` });
  const sums = await downloadBytes(get(SUMS), { what: SUMS, maxBytes: MAX_SUMS_BYTES, signal, onWait });
  const lines = [...sums.body.toString().matchAll(/^([0-9a-f]{64}) [ *](\S+)/gm)];
  const expected = lines.find(([, , file]) => file === name)?.[1];
  if (!expected) throw new NotOnOfferError(`its ${SUMS} has no digest of ${name}`);

  const archive = join(workFolder, name);
  await downloadFile(get(name), archive, {
    what: name,
    maxBytes: MAX_ARCHIVE_BYTES,
    signal,
    onWait,
    onBytes: (done, total) => onProgress?.({ message: `downloading ${name}`, done, total }),
  });
  const actual = await hashFile(archive);
  if (actual !== expected)
    throw new Error(
      `${name} has the wrong digest: expected ${expected.slice(0, 12)}, got ${actual.slice(0, 12)}`,
    );
  if (!(await extract(archive, `${folder}/etcd`, destination, signal)))
    throw new NotOnOfferError(`${name} holds no ${folder}/etcd`);
}

async function fromTar(archive: string, path: string, to: string, signal?: AbortSignal): Promise<boolean> {
  const entry = (await listLayer(archive, signal)).get(`/${path}`);
  if (entry?.kind !== 'file') return false;
  await extractFile(archive, entry, to, signal);
  return true;
}

/** The library holds an entry to its stated size. */
async function fromZip(archive: string, path: string, to: string, signal?: AbortSignal): Promise<boolean> {
  try {
    const zip = await yauzl.openPromise(archive);
    for await (const entry of zip.eachEntry()) {
      if (entry.fileName !== path) continue;
      if (entry.uncompressedSize > MAX_PROGRAM_BYTES) throw new Error('the program is larger than 1 GiB');
      const content = await zip.openReadStreamPromise(entry);
      await pipeline(content, createWriteStream(to, { flags: 'wx', mode: 0o755 }), { signal });
      return true;
    }
    return false;
  } catch (error) {
    // A fault of the disk is none of the archive's.
    if (error instanceof Error && 'syscall' in error) throw error;
    throw new NotOnOfferError(`an archive cannot be read: ${messageOf(error)}`);
  }
}
