import { access, constants, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { VersionedFile } from '../base/files.ts';
import { hasCode } from '../base/errors.ts';
import { NotOnOfferError } from './errors.ts';
import { fingerprint, shortHash } from './fingerprints.ts';
import type { InstalledProgram, ObtainOptions, Program } from './program.ts';
import type { Source } from './source.ts';
import { tryProgram } from './try-program.ts';
import { isAcceptable } from './versions.ts';

interface Probe {
  fingerprint: string;
  version: string;
}

/** Programs that the user supplies. */
export class BinDirSource implements Source {
  constructor(
    private readonly binDir: string | undefined,
    private readonly probesFolder: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  label(): string {
    return 'PLANEYARD_BIN_DIR';
  }

  async obtain(program: Program, { signal }: ObtainOptions): Promise<InstalledProgram> {
    if (!this.binDir) throw new NotOnOfferError('not set');
    const path = join(this.binDir, program.name);
    await requireExecutable(path);
    const version = program.versionArgs ? await this.versionOf(path, program, signal) : program.version;
    if (!isAcceptable(program, version)) throw new NotOnOfferError(`${path} is version ${version}`);
    return { path, version, source: 'bin-dir' };
  }

  async remedy({ name }: Program): Promise<string> {
    return `put that ${name} in ${this.binDir ?? 'a folder and set PLANEYARD_BIN_DIR to it'}`;
  }

  /** The answer is remembered where the cache allows it. Without it we only have to ask again. */
  private async versionOf(path: string, program: Program, signal?: AbortSignal): Promise<string> {
    const memory = new VersionedFile<Probe>(join(this.probesFolder, `${shortHash(path)}.json`), 1);
    const now = fingerprint(await stat(path));
    const known = await memory.read().catch(() => undefined);
    if (known?.fingerprint === now) return known.version;
    const version = await tryProgram(path, program, { env: this.env, signal });
    await memory.write({ fingerprint: now, version }, { durable: false }).catch(() => undefined);
    return version;
  }
}

async function requireExecutable(path: string): Promise<void> {
  try {
    await access(path, constants.X_OK);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) throw new NotOnOfferError(`${path} does not exist`);
    if (hasCode(error, 'EACCES')) throw new NotOnOfferError(`${path} is not executable`);
    throw error;
  }
  if (!(await stat(path)).isFile()) throw new NotOnOfferError(`${path} is not a file`);
}
