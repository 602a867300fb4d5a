import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { tryProgram } from '../../../src/artifacts/try-program.ts';
import { scratchFolder, tool } from './fixtures.ts';

async function tried(content: string | Buffer, mode = 0o755) {
  const path = join(await scratchFolder(), 'tool');
  await writeFile(path, content, { mode });
  return tryProgram(path, tool({ versionArgs: undefined }), { env: {} });
}

const saying = (...lines: string[]) => `#!/bin/sh\n/bin/cat >&2 <<'END'\n${lines.join('\n')}\nEND\nexit 1\n`;

it('asks a program that does not know its version for its help', async () => {
  expect(await tried('#!/bin/sh\n[ "$*" = --help ]\n')).toBe('1.2.3');
  await expect(tried(saying('broken'))).rejects.toThrow('`tool --help` failed with 1: broken');
});

it('names the latest glibc that a program needs', async () => {
  const lines = ['2.4', '2.34', '2.32'].map(
    (version) => `/tool: /lib64/libc.so.6: version \`GLIBC_${version}' not found (required by /tool)`,
  );
  await expect(tried(saying(...lines))).rejects.toThrow('tool needs glibc 2.34 or later');
});

it('names a disk from which nothing may run', async () => {
  await expect(tried(saying(), 0o644)).rejects.toThrow('mounted noexec');
});

describe.runIf(process.platform === 'linux' && existsSync('/etc/ld.so.cache'))('a real program', () => {
  const altered = async (from: string, to: string) =>
    Buffer.from((await readFile('/bin/true', 'latin1')).replace(from, to), 'latin1');

  it('whose loader is missing', async () => {
    await expect(tried(await altered('/ld-linux', '/ld-other'))).rejects.toThrow(
      /tool needs glibc's loader \/lib\S*\/ld-other\S+, which this machine lacks/,
    );
  });

  it('whose library is missing', async () => {
    await expect(tried(await altered('libc.so.6', 'libq.so.6'))).rejects.toThrow('the library libq.so.6');
  });

  it('whose glibc is later', async () => {
    const [version] = /GLIBC_2\.\d\d\0/.exec(await readFile('/bin/true', 'latin1'))!;
    await expect(tried(await altered(version, 'GLIBC_2.99\0'))).rejects.toThrow('glibc 2.99 or later');
  });

  it.each([
    ['linux/riscv64', '7f454c460201010000000000000000000200f300'],
    ['darwin/arm64', 'cffaedfe0c000001'],
  ])('that is built for %s', async (platform, head) => {
    await expect(tried(Buffer.from(head.padEnd(128, '0'), 'hex'))).rejects.toThrow(
      `tool is built for ${platform}, and this machine is linux/`,
    );
  });
});
