import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32, deflateRawSync } from 'node:zlib';
import { expect, onTestFinished } from 'vitest';
import { ProgramCache } from '../../../src/artifacts/program-cache.ts';
import { ProgramUnavailableError } from '../../../src/artifacts/program-store.ts';
import type { Program } from '../../../src/artifacts/program.ts';
import { CLOSED_REGISTRY } from '../../support/programs.ts';
import { digestOf, gzipLayer, serve } from '../../support/registry.ts';

export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-artifacts-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function serveForTest(...args: Parameters<typeof serve>) {
  const server = await serve(...args);
  onTestFinished(server.close);
  return server;
}

/** A stand-in for a Go program. */
export function script(version: string, note = '') {
  return `#!/bin/sh\necho "tool v${version}${note && ` ${note}`}"\nexit\n`;
}

function zipOf(files: Record<string, string>) {
  const [entries, directory]: [Buffer[], Buffer[]] = [[], []];
  for (const [path, text] of Object.entries(files)) {
    const [name, content] = [Buffer.from(path), deflateRawSync(text)];
    // What an entry's two headers share: the method, the checksum and the sizes.
    const shared = Buffer.alloc(26);
    shared.writeUInt16LE(20, 0);
    shared.writeUInt16LE(8, 4);
    shared.writeUInt32LE(crc32(text), 10);
    shared.writeUInt32LE(content.length, 14);
    shared.writeUInt32LE(Buffer.byteLength(text), 18);
    shared.writeUInt16LE(name.length, 22);
    const place = Buffer.alloc(14);
    place.writeUInt32LE(Buffer.concat(entries).length, 10);
    directory.push(Buffer.concat([Buffer.from('PK\x01\x02\x1e\x03'), shared, place, name]));
    entries.push(Buffer.concat([Buffer.from('PK\x03\x04'), shared, name, content]));
  }
  const end = Buffer.from('PK\x05\x06'.padEnd(22, '\0'));
  for (const offset of [8, 10]) end.writeUInt16LE(entries.length, offset);
  end.writeUInt32LE(Buffer.concat(directory).length, 12);
  end.writeUInt32LE(Buffer.concat(entries).length, 16);
  return Buffer.concat([...entries, ...directory, end]);
}

/** One release of etcd by file name, laid out as its scripts/build-binary.sh and scripts/release.sh do it. */
export function etcdRelease(version: string, etcdFor = (target: string) => script(version, target)) {
  const files: Record<string, Buffer> = {};
  for (const target of ['darwin-amd64', 'darwin-arm64', 'linux-amd64', 'linux-arm64']) {
    const folder = `etcd-v${version}-${target}`;
    const content = {
      [`${folder}/`]: '',
      [`${folder}/Documentation/`]: '',
      [`${folder}/Documentation/README.md`]: 'Moved.',
      [`${folder}/etcdctl`]: script(version, 'etcdctl'),
      [`${folder}/etcd`]: etcdFor(target),
      [`${folder}/etcdutl`]: script(version, 'etcdutl'),
    };
    if (target.startsWith('linux')) files[`${folder}.tar.gz`] = gzipLayer(content).content;
    else files[`${folder}.zip`] = zipOf(content);
  }
  return withSums(files);
}

export function withSums(files: Record<string, Buffer>): Record<string, Buffer> {
  const lines = Object.entries(files).map(
    ([name, it]) => `${digestOf(it).slice('sha256:'.length)}  ${name}\n`,
  );
  return { ...files, SHA256SUMS: Buffer.from(lines.join('')) };
}

/** Like GitHub, it redirects each download to where the file is. */
export async function serveReleases(releases: Record<string, Record<string, Buffer>>) {
  const requests: string[] = [];
  const server = await serveForTest(({ url = '' }, response) => {
    const [, top, tag = '', name = ''] = url.split('/');
    const file = releases[tag.slice(1)]?.[name];
    if (top === 'download') requests.push(`${tag}/${name}`);
    if (!file) response.writeHead(404).end();
    else if (top === 'download') response.writeHead(302, { location: `/assets/${tag}/${name}` }).end();
    else response.end(file);
  });
  return { requests, url: `${server.url}/download` };
}

/** Puts an etcd in the cache as an earlier download from conda-forge has. */
export async function cacheCondaEtcd(folder: string, version: string, content = script(version, 'conda')) {
  const cache = new ProgramCache(folder, process);
  await cache.withShelf('conda-etcd', {}, async (work) => {
    await mkdir(join(work, 'bin'));
    await writeFile(join(work, 'bin/etcd'), content);
    await cache.add('conda-etcd', version, join(work, 'bin'));
  });
}

export function outputOf({ path }: { path: string }) {
  return execFileSync(path, { encoding: 'utf8' }).trim();
}

export function tool(fields: Partial<Program> = {}): Program {
  const image = `${CLOSED_REGISTRY}/tool:v1.2.3`;
  return {
    name: 'tool',
    version: '1.2.3',
    image,
    pathInImage: '/bin/tool',
    versionArgs: ['--version'],
    ...fields,
  };
}

export async function refusalOf(obtaining: Promise<unknown>) {
  const error = await obtaining.catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(ProgramUnavailableError);
  return error as ProgramUnavailableError;
}
