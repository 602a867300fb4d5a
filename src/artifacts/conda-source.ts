import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder, unlessMissing } from '../base/files.ts';
import { CondaTool, findCondaTool } from './conda-tool.ts';
import { NotOnOfferError } from './errors.ts';
import type { ProgramCache } from './program-cache.ts';
import type { InstalledProgram, ObtainOptions, Program } from './program.ts';
import { askVersion } from './run.ts';
import type { Source } from './source.ts';
import { bestFirst, newestFirst } from './versions.ts';

function shelfOf(condaPackage: string): string {
  return `conda-${encodeURIComponent(condaPackage)}`;
}

/** conda-forge. A package's programs are cached together, so it is downloaded once for all of them. */
export class CondaSource implements Source {
  constructor(
    private readonly cache: ProgramCache,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  label(): string {
    return 'conda-forge';
  }

  async cached(program: Program): Promise<InstalledProgram | undefined> {
    if (!program.condaPackage) return undefined;
    const shelf = shelfOf(program.condaPackage);
    for (const version of bestFirst(program, await this.cache.entries(shelf))) {
      const path = await this.cache.verified(shelf, version, program.name);
      if (path) return { path, version, source: 'conda-forge' };
    }
    return undefined;
  }

  async obtain(program: Program, options: ObtainOptions): Promise<InstalledProgram> {
    const { condaPackage } = program;
    if (!condaPackage) throw new NotOnOfferError('it has no package of this program');
    const toolPath = await findCondaTool(this.env);
    if (!toolPath) throw new NotOnOfferError('no micromamba, mamba or conda is on PATH');
    return this.cache.withShelf(shelfOf(condaPackage), options, async (work) => {
      const tool = new CondaTool(toolPath, work, this.env, options.signal);
      return (await this.cached(program)) ?? this.install({ ...program, condaPackage }, tool, work, options);
    });
  }

  async remedy({ condaPackage }: Program, permanent: boolean): Promise<string | undefined> {
    if (!condaPackage) return undefined;
    if (!(await findCondaTool(this.env))) return 'install micromamba';
    return permanent ? 'choose a version that conda-forge has' : 'try again once conda-forge can be reached';
  }

  private async install(
    program: Program & { condaPackage: string },
    tool: CondaTool,
    work: string,
    { signal, onProgress }: ObtainOptions,
  ): Promise<InstalledProgram> {
    const { name, condaPackage, versionArgs } = program;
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
    if (versionArgs) await askVersion(join(programs, name), versionArgs, { env: this.env, signal });
    const folder = await this.cache.add(shelfOf(condaPackage), version, programs);
    return { path: join(folder, name), version, source: 'conda-forge' };
  }
}

async function moveFiles(from: string, to: string): Promise<void> {
  await mkdir(to);
  for (const entry of (await unlessMissing(readdir(from, { withFileTypes: true }))) ?? []) {
    if (entry.isFile()) await rename(join(from, entry.name), join(to, entry.name));
  }
}
