import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { goArchitecture, type Platform } from '../base/platform.ts';
import { NotOnOfferError, RateLimitedError } from './errors.ts';
import { shortHash } from './fingerprints.ts';
import { formatImage, parseImage, type ImageReference } from './image-reference.ts';
import type { ProgramCache } from './program-cache.ts';
import type { InstalledProgram, ObtainOptions, Program } from './program.ts';
import type { RemoteSource } from './source.ts';
import { tryProgram } from './try-program.ts';
import { bestFirst, isWithinRange } from './versions.ts';

function referenceOf({ image }: Program): ImageReference | Error {
  try {
    return parseImage(image);
  } catch (error) {
    return new NotOnOfferError(messageOf(error));
  }
}

/** One shelf for all tags of a repository, so that a store can go on with the version that wrote its data. */
function shelfOf({ name, pathInImage }: Program, { registry, repository }: ImageReference): string {
  return `image-${encodeURIComponent(name)}-${shortHash(`${registry}/${repository} ${pathInImage}`)}`;
}

function entryOf(version: string, image: ImageReference): string {
  return `${encodeURIComponent(version)}@${shortHash(formatImage(image))}`;
}

function versionOf(entry: string): string {
  return decodeURIComponent(entry.split('@')[0] ?? '');
}

/** The program's own container image. */
export class ImageSource implements RemoteSource {
  readonly name = 'image';

  constructor(
    private readonly cache: ProgramCache,
    private readonly env: NodeJS.ProcessEnv,
    private readonly platform: Platform,
  ) {}

  label(program: Program): string {
    return referenceOf(program) instanceof Error ? 'image' : `image ${program.image}`;
  }

  carries(): boolean {
    return true;
  }

  async lack(program: Program): Promise<string | undefined> {
    if (this.platform.platform !== 'linux') return 'programs from images run on Linux only';
    return isWithinRange(program, program.version) ? undefined : `it holds ${program.version}`;
  }

  async cachedVersions(program: Program): Promise<string[]> {
    const image = referenceOf(program);
    return image instanceof Error ? [] : (await this.cache.entries(shelfOf(program, image))).map(versionOf);
  }

  async cached(program: Program): Promise<InstalledProgram | undefined> {
    const image = referenceOf(program);
    if (image instanceof Error) return undefined;
    const shelf = shelfOf(program, image);
    const entries = (await this.cache.entries(shelf)).filter((it) => isWithinRange(program, versionOf(it)));
    const ofThisImage = entries.filter((entry) => entry === entryOf(versionOf(entry), image));
    // Another tag may hold another build of the same version. Only a range says that any build will do.
    const standIns = (program.accepts ? bestFirst(program, entries.map(versionOf)) : []).flatMap((version) =>
      entries.filter((entry) => versionOf(entry) === version),
    );
    for (const entry of new Set([...ofThisImage, ...standIns])) {
      const path = await this.cache.verified(shelf, entry, program.name);
      if (path) return { path, version: versionOf(entry), source: 'image' };
    }
    return undefined;
  }

  async obtain(program: Program, options: ObtainOptions): Promise<InstalledProgram> {
    const lack = await this.lack(program);
    if (lack) throw new NotOnOfferError(lack);
    const image = referenceOf(program);
    if (image instanceof Error) throw image;
    return this.cache.withShelf(
      shelfOf(program, image),
      options,
      async (work) => (await this.cached(program)) ?? this.install(program, image, work, options),
    );
  }

  async remedy(program: Program, failure: unknown): Promise<string | undefined> {
    if (await this.lack(program)) return undefined;
    if (failure instanceof RateLimitedError)
      return 'wait until the rate limit is over, raise it with `docker login`, or name a mirror in PLANEYARD_REGISTRY';
    return failure instanceof NotOnOfferError
      ? 'check the image and its version, and run `docker login` if it is private'
      : 'check the network and HTTPS_PROXY, or name a mirror in PLANEYARD_REGISTRY';
  }

  private async install(
    program: Program,
    image: ImageReference,
    workFolder: string,
    options: ObtainOptions,
  ): Promise<InstalledProgram> {
    const { name, pathInImage } = program;
    const { env } = this;
    options.onProgress?.({ message: `looking for ${program.image}` });
    const programs = join(workFolder, 'programs');
    await mkdir(programs);
    // Loaded here, so that a cache hit does not pay for HTTP, tar and schemas.
    const { pullFile } = await import('./pull-file.ts');
    const path = join(programs, name);
    await pullFile(image, goArchitecture(this.platform.arch), pathInImage, path, {
      ...options,
      workFolder,
      env,
    });

    const version = await tryProgram(path, program, { env, signal: options.signal });
    if (!isWithinRange(program, version)) throw new NotOnOfferError(`it holds ${version}`);
    const folder = await this.cache.add(shelfOf(program, image), entryOf(version, image), programs);
    return { path: join(folder, name), version, source: 'image' };
  }
}
