import { join } from 'node:path';
import { hasCode, messageOf } from '../base/errors.ts';
import type { Settings } from '../base/settings.ts';
import { BinDirSource } from './bin-dir-source.ts';
import { CondaSource } from './conda-source.ts';
import { findCondaTool } from './conda-tool.ts';
import { NotOnOfferError, ProgramUnavailableError, type SourceFailure } from './errors.ts';
import { IMAGES_USABLE, ImageSource } from './image-source.ts';
import { ProgramCache } from './program-cache.ts';
import type { InstalledProgram, ObtainOptions, Program } from './program.ts';
import type { Source } from './source.ts';
import { bestFirst } from './versions.ts';

export { ProgramUnavailableError };

const DISK_FAULTS = ['EACCES', 'EPERM', 'EROFS', 'ENOSPC', 'EDQUOT', 'ENOTDIR'];

export interface SourcesDescription {
  binDir?: string;
  /** The folder of cached programs. */
  cache: string;
  /** The path of the micromamba, mamba or conda that would be used. */
  condaTool?: string;
  /** Whether programs can be taken from container images on this system. */
  imagesUsable: boolean;
}

/** Supplies programs from the first of: PLANEYARD_BIN_DIR, the cache, conda-forge, the program's image. */
export class ProgramStore {
  private readonly cache: ProgramCache;
  private readonly binDir: BinDirSource;
  private readonly conda: CondaSource;
  private readonly image: ImageSource;

  constructor(private readonly settings: Pick<Settings, 'cache' | 'binDir' | 'env'>) {
    this.cache = new ProgramCache(settings.cache);
    this.binDir = new BinDirSource(settings.binDir, join(this.cache.root, 'probes'), settings.env);
    this.conda = new CondaSource(this.cache, settings.env);
    this.image = new ImageSource(this.cache, settings.env);
  }

  /** Looks in PLANEYARD_BIN_DIR and the cache only. */
  async find(program: Program): Promise<InstalledProgram | undefined> {
    return (await this.attempt(this.binDir, program, {}, [])) ?? this.cached(program);
  }

  async obtain(program: Program, options: ObtainOptions = {}): Promise<InstalledProgram> {
    const failures: SourceFailure[] = [];
    const installed =
      (await this.attempt(this.binDir, program, options, failures)) ??
      (await this.cached(program)) ??
      (await this.attempt(this.conda, program, options, failures)) ??
      (await this.attempt(this.image, program, options, failures));
    if (!installed) throw new ProgramUnavailableError(program, failures);
    return installed;
  }

  async describeSources(): Promise<SourcesDescription> {
    return {
      binDir: this.settings.binDir,
      cache: this.cache.root,
      condaTool: await findCondaTool(this.settings.env),
      imagesUsable: IMAGES_USABLE,
    };
  }

  private async cached(program: Program): Promise<InstalledProgram | undefined> {
    const hits = (await Promise.all([this.conda.cached(program), this.image.cached(program)])).filter(
      (hit) => hit !== undefined,
    );
    const [best] = bestFirst(
      program,
      hits.map(({ version }) => version),
    );
    return hits.find(({ version }) => version === best) ?? hits[0];
  }

  private async attempt(
    source: Source,
    program: Program,
    options: ObtainOptions,
    failures: SourceFailure[],
  ): Promise<InstalledProgram | undefined> {
    try {
      return await source.obtain(program, options);
    } catch (error) {
      options.signal?.throwIfAborted();
      const permanent = error instanceof NotOnOfferError;
      const remedy = hasCode(error, ...DISK_FAULTS)
        ? `set PLANEYARD_CACHE to a writable folder with room (it is ${this.settings.cache})`
        : await source.remedy(program, permanent);
      failures.push({ source: source.label(program), reason: messageOf(error), permanent, remedy });
      return undefined;
    }
  }
}
