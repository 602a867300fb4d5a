import { join } from 'node:path';
import { digestOf } from '../base/digest.ts';
import { hasCode, messageOf } from '../base/errors.ts';
import type { Platform } from '../base/platform.ts';
import type { Settings } from '../base/settings.ts';
import { BinDirSource } from './bin-dir-source.ts';
import { CondaSource } from './conda-source.ts';
import {
  CannotRunError,
  NotOnOfferError,
  pauseAfter,
  ProgramUnavailableError,
  type SourceFailure,
} from './errors.ts';
import { ImageSource } from './image-source.ts';
import { ProgramCache } from './program-cache.ts';
import type { InstalledProgram, ObtainOptions, Program } from './program.ts';
import { ReleaseSource } from './release-source.ts';
import { sourceSettingsOf } from './source-settings.ts';
import type { RemoteSource, Source, SourceName } from './source.ts';
import { bestFirst, isAcceptable, newestFirst } from './versions.ts';

export { ProgramUnavailableError };

const DISK_FAULTS = ['EACCES', 'EPERM', 'EROFS', 'ENOSPC', 'EDQUOT', 'ENOTDIR'];

export type StoreSettings = Pick<Settings, 'cache' | 'binDir' | 'programSources' | 'etcdReleases' | 'env'>;

/** What `obtain` would come to. A source has listed what is `offered`, and was not asked for what is `expected`. */
export type Prospect =
  | ({ state: 'installed' } & InstalledProgram)
  | { state: 'offered' | 'expected'; source: SourceName; label: string; version: string }
  | { state: 'unavailable'; error: ProgramUnavailableError };

export interface SurveyOptions {
  /** Whether sources that list their versions are asked for them. */
  ask?: boolean;
  signal?: AbortSignal;
}

/** Supplies programs from the first of: PLANEYARD_BIN_DIR, the cache, and the sources in their order. */
export class ProgramStore {
  /** The folder of cached programs. */
  readonly folder: string;
  private readonly binDir: BinDirSource;
  /** In the default order, which also settles ties in the cache: a process whose path changes is replaced. */
  private readonly all: RemoteSource[];
  private readonly order?: RemoteSource[];
  /** Sources that are left alone for a while, by source and program. */
  private readonly paused = new Map<string, { error: unknown; until: number }>();

  constructor(
    private readonly settings: StoreSettings,
    platform: Platform = process,
  ) {
    const { env } = settings;
    const { order, etcdReleases } = sourceSettingsOf(settings);
    const cache = new ProgramCache(settings.cache, platform);
    this.folder = cache.root;
    this.binDir = new BinDirSource(settings.binDir, join(cache.root, 'probes'), env);
    this.all = [
      new CondaSource(cache, env, platform),
      new ImageSource(cache, env, platform),
      new ReleaseSource(cache, env, platform, etcdReleases),
    ];
    this.order = order?.flatMap((name) => this.all.filter((source) => source.name === name));
  }

  /** Looks in PLANEYARD_BIN_DIR and the cache only. A version that is `inUse` wins over the cache's others. */
  async find(program: Program, inUse?: string): Promise<InstalledProgram | undefined> {
    return (
      (await this.attempt(this.binDir, program, [], () => this.binDir.obtain(program, {}))) ??
      (inUse === undefined ? undefined : await this.cached(exactly(program, inUse))) ??
      this.cached(program)
    );
  }

  async obtain(program: Program, options: ObtainOptions = {}): Promise<InstalledProgram> {
    const failures: SourceFailure[] = [];
    const from = (source: Source, wanted: Program): Promise<InstalledProgram | undefined> =>
      this.attempt(source, wanted, failures, () => source.obtain(wanted, options), options.signal);
    let installed = (await from(this.binDir, program)) ?? (await this.cached(program));
    for (const source of this.sourcesOf(program))
      installed ??= await from(source, await this.wantedOf(source, program));
    if (!installed) throw this.unavailable(program, failures);
    return installed;
  }

  /** Downloads no program. */
  async prospect(program: Program, { ask, signal }: SurveyOptions = {}): Promise<Prospect> {
    const failures: SourceFailure[] = [];
    const supplied = (): Promise<InstalledProgram> => this.binDir.obtain(program, { signal });
    const installed =
      (await this.attempt(this.binDir, program, failures, supplied, signal)) ?? (await this.cached(program));
    if (installed) return { state: 'installed', ...installed };
    for (const source of this.sourcesOf(program)) {
      const wanted = await this.wantedOf(source, program);
      const look = async (): Promise<Prospect> => {
        const offers = ask ? await source.offers?.(wanted, signal) : undefined;
        const [version] = offers ? bestFirst(wanted, offers) : [wanted.version];
        const lack = offers ? undefined : await source.lack(wanted);
        if (lack || !version) throw new NotOnOfferError(lack ?? 'it has no such version');
        return {
          state: offers ? 'offered' : 'expected',
          source: source.name,
          label: source.label(wanted),
          version,
        };
      };
      const prospect = await this.attempt(source, wanted, failures, look, signal);
      if (prospect) return prospect;
    }
    return { state: 'unavailable', error: this.unavailable(program, failures) };
  }

  /** The versions of a program that are here, or that a source lists, the newest first. */
  async versionsOf(program: Program, { ask, signal }: SurveyOptions = {}): Promise<string[]> {
    const supplied = this.binDir.obtain({ ...program, accepts: '*' }, { signal });
    const lists = await Promise.allSettled([
      supplied.then(({ version }) => [version]),
      ...this.all.filter((it) => it.carries(program)).map((it) => it.cachedVersions(program)),
      ...(ask ? this.sourcesOf(program).flatMap((it) => it.offers?.(program, signal) ?? []) : []),
    ]);
    return newestFirst(lists.flatMap((list) => (list.status === 'fulfilled' ? list.value : [])));
  }

  private sourcesOf(program: Program): RemoteSource[] {
    return (this.order ?? this.all).filter((source) => source.carries(program));
  }

  /**
   * In an order that the user gave, only the first source that serves this machine may put another version in the
   * place of the one wanted. Or an old cache, or a moment's outage, would tie a new store to an old etcd for good.
   */
  private async wantedOf(source: RemoteSource, program: Program): Promise<Program> {
    if (!this.order || program.accepts === undefined) return program;
    for (const first of this.sourcesOf(program))
      if (!(await first.lack(program))) return first === source ? program : exactly(program, program.version);
    return program;
  }

  private async cached(program: Program): Promise<InstalledProgram | undefined> {
    const looks = this.all
      .filter((source) => source.carries(program))
      .map(async (source) => source.cached(await this.wantedOf(source, program)));
    const hits = (await Promise.all(looks)).filter((hit) => hit !== undefined);
    const [best] = bestFirst(
      program,
      hits.map(({ version }) => version),
    );
    return hits.find(({ version }) => version === best) ?? hits[0];
  }

  private async attempt<T>(
    source: Source,
    program: Program,
    failures: SourceFailure[],
    work: () => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T | undefined> {
    const label = source.label(program);
    const key = digestOf([label, program]);
    const pause = this.paused.get(key);
    try {
      if (pause && Date.now() < pause.until) throw pause.error;
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      if (source !== this.binDir && error !== pause?.error)
        this.paused.set(key, { error, until: Date.now() + pauseAfter(error) });
      const remedy = await this.remedy(source, program, error);
      failures.push({
        source: label,
        reason: messageOf(error),
        permanent: error instanceof NotOnOfferError,
        remedy,
      });
      return undefined;
    }
  }

  private async remedy(source: Source, program: Program, error: unknown): Promise<string | undefined> {
    if (source === this.binDir) return source.remedy(program, error);
    if (error instanceof CannotRunError) return error.remedy;
    return hasCode(error, ...DISK_FAULTS)
      ? `set PLANEYARD_CACHE to a writable folder with room (it is ${this.settings.cache})`
      : source.remedy(program, error);
  }

  private unavailable(program: Program, failures: SourceFailure[]): ProgramUnavailableError {
    if (!this.order) return new ProgramUnavailableError(program, failures);
    const source = 'PLANEYARD_PROGRAM_SOURCES';
    const reason = `it is ${this.order.map(({ name }) => name).join(',')}`;
    return new ProgramUnavailableError(program, [
      ...failures,
      { source, reason, permanent: true, remedy: `change ${source}` },
    ]);
  }
}

/** Narrows what will do, and never widens it. */
function exactly(program: Program, version: string): Program {
  return isAcceptable(program, version) ? { ...program, accepts: version } : program;
}
