import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { platformName } from '../base/platform.ts';
import { CannotRunError } from './errors.ts';
import type { Program } from './program.ts';
import { lastLine, type Outcome, run } from './run.ts';
import { newestFirst, versionIn } from './versions.ts';

const TIMEOUT_MS = 60_000;
// Linkers put the loader's path within the first page or two.
const HEAD_BYTES = 8192;

const ELF_MACHINES: Record<number, string> = {
  3: '386',
  21: 'ppc64le',
  22: 's390x',
  40: 'arm',
  62: 'amd64',
  183: 'arm64',
  243: 'riscv64',
};
const MACH_O_PROCESSORS: Record<number, string> = { 0x1000007: 'amd64', 0x100000c: 'arm64' };

interface TryOptions {
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Starts a program to show that it runs on this machine, and returns its version. */
export async function tryProgram(path: string, program: Program, options: TryOptions): Promise<string> {
  const { version, versionArgs } = program;
  const args = versionArgs ?? ['--help'];
  // etcd reads ETCD_VERSION and the like as flags, and refuses to start on a value that is not one.
  const env = { PATH: options.env.PATH, LD_LIBRARY_PATH: options.env.LD_LIBRARY_PATH };
  const outcome = await run(path, args, { ...options, env, cwd: dirname(path), timeoutMs: TIMEOUT_MS });
  const { stdout, stderr, failure } = outcome;
  const found = versionArgs ? (versionIn(stdout) ?? versionIn(stderr)) : version;
  if (found && !failure) return found;

  const name = basename(path);
  const misfit = failure && misfitOf(await headOf(path), outcome);
  if (misfit) throw new CannotRunError(`${name} ${misfit.cause}`, misfit.remedy);
  const said = lastLine(stderr || stdout);
  const command = [name, ...args].join(' ');
  throw new CannotRunError(`\`${command}\` ${failure ?? 'printed no version'}${said && `: ${said}`}`);
}

async function headOf(path: string): Promise<Buffer> {
  const file = await open(path);
  return (await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close())).buffer;
}

function builtFor(head: Buffer): string | undefined {
  if (head.readUInt32LE(0) === 0xfeedfacf)
    return `darwin/${MACH_O_PROCESSORS[head.readUInt32LE(4)] ?? 'another processor'}`;
  if (head.toString('latin1', 0, 4) !== '\x7fELF') return undefined;
  const machine = head[5] === 2 ? head.readUInt16BE(18) : head.readUInt16LE(18);
  return `linux/${ELF_MACHINES[machine] ?? 'another processor'}`;
}

/** The system's own words for these mislead: a missing loader is "no such file", and a wrong processor a syntax error. */
function misfitOf(
  head: Buffer,
  { failure, stderr }: Outcome,
): { cause: string; remedy?: string } | undefined {
  const [built, here] = [builtFor(head), platformName(process)];
  if (built && built !== here) return { cause: `is built for ${built}, and this machine is ${here}` };
  if (failure?.endsWith('EACCES')) {
    const remedy = 'set PLANEYARD_CACHE to a folder from which programs may run';
    return { cause: 'may not be run, as on a disk that is mounted noexec', remedy };
  }

  const remedy = 'supply a static build (CGO_ENABLED=0) in PLANEYARD_BIN_DIR';
  const needed = [...stderr.matchAll(/GLIBC_(\d+\.\d+)[.\d]*' not found/g)].map(([, minor]) => `${minor}.0`);
  const glibc = newestFirst(needed)[0]?.replace(/\.0$/, '');
  if (glibc) return { cause: `needs glibc ${glibc} or later, and this machine's is older`, remedy };

  const text = head.toString('latin1');
  const loader = (built ? /(\/[\w./+-]*\/ld[\w.-]*\.so[.\d]*)\0/ : /^#! ?(\S+)/).exec(text)?.[1];
  // NixOS has a stand-in at that path, which only says that it is one.
  if (loader && (!existsSync(loader) || stderr.includes('NixOS'))) {
    const whose = built ? `${loader.includes('musl') ? 'musl' : 'glibc'}'s loader` : 'the interpreter';
    return { cause: `needs ${whose} ${loader}, which this machine lacks`, remedy };
  }
  const library = /loading shared librar(?:ies:|y) ([^:\s]+):/.exec(stderr)?.[1];
  return library ? { cause: `needs the library ${library}, which this machine lacks`, remedy } : undefined;
}
