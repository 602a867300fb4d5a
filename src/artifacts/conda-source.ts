import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listFolder, unlessMissing } from '../base/files.ts';
import { type Platform, platformName } from '../base/platform.ts';
import { CondaTool, findCondaTool } from './conda-tool.ts';
import { NotOnOfferError } from './errors.ts';
import type { ProgramCache } from './program-cache.ts';
import type { InstalledProgram, ObtainOptions, Program } from './program.ts';
import type { RemoteSource } from './source.ts';
import { tryProgram } from './try-program.ts';
import { bestFirst, newestFirst } from './versions.ts';

/**
 * What the recipes in conda-forge's feedstocks are built for. This shapes advice only: the channel is asked all the
 * same, since it may have gained a platform.
 */
const BUILT_FOR: Record<string, string[]> = {
  etcd: ['linux/amd64', 'darwin/amd64'],
  'kubernetes-server': ['linux/amd64', 'darwin/arm64'],
};

const NO_TOOL = 'no micromamba, mamba or conda is on PATH';

function shelfOf({ condaPackage = '' }: Program): string {
  return `conda-${encodeURIComponent(condaPackage)}`;
}

/** conda-forge. A package's programs are cached together, so it is downloaded once for all of them. */
export class CondaSource implements RemoteSource {
  readonly name = 'conda-forge';
  private readonly searches = new Map<string, Promise<string[]>>();

  constructor(
    private readonly cache: ProgramCache,
    private readonly env: NodeJS.ProcessEnv,
    private readonly platform: Platform,
  ) {}

  label(): string {
    return this.name;
  }

  carries({ condaPackage }: Program): boolean {
    return condaPackage !== undefined;
  }

  async lack(program: Program): Promise<string | undefined> {
    if (!this.isBuilt(program))
      return `it builds no current ${program.condaPackage} for ${platformName(this.platform)}`;
    return (await findCondaTool(this.env)) ? undefined : NO_TOOL;
  }

  async cached(program: Program): Promise<InstalledProgram | undefined> {
    const hit = await this.cache.best(shelfOf(program), program);
    return hit && { ...hit, source: this.name };
  }

  cachedVersions(program: Program): Promise<string[]> {
    return this.cache.entries(shelfOf(program));
  }

  /** Each package is asked for once. */
  offers(program: Program, signal?: AbortSignal): Promise<string[]> {
    const { condaPackage = '' } = program;
    const search = async (): Promise<string[]> => {
      const toolPath = await this.toolPath(program);
      const work = await mkdtemp(join(tmpdir(), 'planeyard-conda-'));
      return new CondaTool(toolPath, work, this.env, signal)
        .versionsOf(condaPackage)
        .finally(() => rm(work, { recursive: true, force: true }));
    };
    const searching = this.searches.get(condaPackage) ?? search();
    this.searches.set(condaPackage, searching);
    return searching;
  }

  async obtain(program: Program, options: ObtainOptions): Promise<InstalledProgram> {
    const toolPath = await this.toolPath(program);
    return this.cache.withShelf(shelfOf(program), options, async (work) => {
      const tool = new CondaTool(toolPath, work, this.env, options.signal);
      return (await this.cached(program)) ?? this.install(program, tool, work, options);
    });
  }

  async remedy(program: Program, failure: unknown): Promise<string | undefined> {
    if (!this.isBuilt(program)) return undefined;
    if (!(await findCondaTool(this.env))) return 'install micromamba';
    if (!(failure instanceof NotOnOfferError)) return 'try again once conda-forge can be reached';
    // A program with a range has no version that the user could choose.
    return program.accepts ? undefined : 'choose a version that `planeyard versions` lists';
  }

  private isBuilt({ condaPackage = '' }: Program): boolean {
    return BUILT_FOR[condaPackage]?.includes(platformName(this.platform)) ?? true;
  }

  private async toolPath(program: Program): Promise<string> {
    const path = await findCondaTool(this.env);
    if (!path) throw new NotOnOfferError((await this.lack(program)) ?? NO_TOOL);
    return path;
  }

  private async install(
    program: Program,
    tool: CondaTool,
    work: string,
    { signal, onProgress }: ObtainOptions,
  ): Promise<InstalledProgram> {
    const { name, condaPackage = '' } = program;
    onProgress?.({ message: `looking for ${condaPackage} on conda-forge` });
    const offered = await tool.versionsOf(condaPackage);
    const [version] = bestFirst(program, offered);
    if (!version) {
      const newest = newestFirst(offered).slice(0, 5).join(', ');
      throw new NotOnOfferError(
        newest
          ? `${condaPackage} has no such version (its newest are ${newest})`
          : `it has no ${condaPackage} for this platform`,
      );
    }

    onProgress?.({ message: `downloading ${condaPackage} ${version} from conda-forge` });
    const programs = join(work, 'programs');
    await moveFiles(await tool.unpack(condaPackage, version), programs);
    // conda's own copies are hard links to ours, and removing them later would change our files' times.
    await rm(join(work, 'pkgs'), { recursive: true, force: true });
    if (!(await listFolder(programs)).includes(name)) {
      throw new NotOnOfferError(`${condaPackage} ${version} holds no ${name}`);
    }
    // These Go programs need none of their package's dependencies. Should that change, it shows here.
    if (program.versionArgs) await tryProgram(join(programs, name), program, { env: this.env, signal });
    const folder = await this.cache.add(shelfOf(program), version, programs);
    return { path: join(folder, name), version, source: 'conda-forge' };
  }
}

async function moveFiles(from: string, to: string): Promise<void> {
  await mkdir(to);
  for (const entry of (await unlessMissing(readdir(from, { withFileTypes: true }))) ?? []) {
    if (entry.isFile()) await rename(join(from, entry.name), join(to, entry.name));
  }
}
