import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Platform } from '../base/platform.ts';
import { NotOnOfferError, RateLimitedError } from './errors.ts';
import type { ProgramCache } from './program-cache.ts';
import type { InstalledProgram, ObtainOptions, Program } from './program.ts';
import type { RemoteSource } from './source.ts';
import { tryProgram } from './try-program.ts';
import { isWithinRange } from './versions.ts';

const SHELF = 'release-etcd';

/** etcd's own releases. Kubernetes publishes no servers for macOS, and its images serve Linux. */
export class ReleaseSource implements RemoteSource {
  readonly name = 'release';

  constructor(
    private readonly cache: ProgramCache,
    private readonly env: NodeJS.ProcessEnv,
    private readonly platform: Platform,
    private readonly releases: URL,
  ) {}

  label({ version }: Program): string {
    return `release ${this.releases.origin}${this.releases.pathname}v${version}`;
  }

  carries({ name }: Program): boolean {
    return name === 'etcd';
  }

  async lack(program: Program): Promise<string | undefined> {
    return isWithinRange(program, program.version) ? undefined : `it holds ${program.version}`;
  }

  async cached(program: Program): Promise<InstalledProgram | undefined> {
    const hit = await this.cache.best(SHELF, program);
    return hit && { ...hit, source: this.name };
  }

  cachedVersions(): Promise<string[]> {
    return this.cache.entries(SHELF);
  }

  async obtain(program: Program, options: ObtainOptions): Promise<InstalledProgram> {
    const lack = await this.lack(program);
    if (lack) throw new NotOnOfferError(lack);
    return this.cache.withShelf(
      SHELF,
      options,
      async (work) => (await this.cached(program)) ?? this.install(program, work, options),
    );
  }

  async remedy(program: Program, failure: unknown): Promise<string | undefined> {
    if (await this.lack(program)) return undefined;
    const mirror = "a mirror of etcd's releases in PLANEYARD_ETCD_RELEASES";
    if (failure instanceof RateLimitedError) return `wait until the rate limit is over, or name ${mirror}`;
    return failure instanceof NotOnOfferError
      ? `name ${mirror} that has this one`
      : `check the network and HTTPS_PROXY, or name ${mirror}`;
  }

  private async install(
    program: Program,
    workFolder: string,
    options: ObtainOptions,
  ): Promise<InstalledProgram> {
    const { env, platform, releases } = this;
    const programs = join(workFolder, 'programs');
    const path = join(programs, program.name);
    await mkdir(programs);
    // Loaded here, so that a cache hit does not pay for HTTP, tar and zip.
    const { downloadEtcd } = await import('./etcd-release.ts');
    await downloadEtcd({ releases, version: program.version, platform }, path, {
      ...options,
      workFolder,
      env,
    });
    const version = await tryProgram(path, program, { env, signal: options.signal });
    if (version !== program.version) throw new NotOnOfferError(`it holds ${version}`);
    const folder = await this.cache.add(SHELF, version, programs);
    return { path: join(folder, program.name), version, source: this.name };
  }
}
