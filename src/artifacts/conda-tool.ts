import { access, constants, mkdir, readdir, symlink } from 'node:fs/promises';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { lastLine, run, type Outcome } from './run.ts';

const TOOLS = ['micromamba', 'mamba', 'conda'];
const FROM_CONDA_FORGE = ['--json', '--override-channels', '--channel', 'conda-forge'];
const TIMEOUT_MS = 20 * 60_000;

/** The path of the quickest conda tool on PATH. */
export async function findCondaTool(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  for (const path of TOOLS.flatMap((tool) => folders.map((folder) => join(folder, tool)))) {
    const usable = await access(path, constants.X_OK).then(
      () => true,
      () => false,
    );
    if (usable) return path;
  }
  return undefined;
}

/** What the tools print with --json. conda lists packages under their name, and mamba under `result`. */
interface Report {
  result?: { pkgs?: Package[] };
  log_history?: { level: string; message: string }[];
  exception_name?: string;
  message?: string;
  [packageName: string]: unknown;
}

interface Package {
  name: string;
  version: string;
}

/** A conda tool, confined to a work folder. It still reads the user's settings for mirrors and proxies. */
export class CondaTool {
  private home?: Promise<string>;

  constructor(
    private readonly path: string,
    private readonly workFolder: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly signal?: AbortSignal,
  ) {}

  async versionsOf(name: string): Promise<string[]> {
    const outcome = await this.run(['search', ...FROM_CONDA_FORGE, name]);
    const report = reportOf(outcome);
    if (report?.exception_name === 'PackagesNotFoundError') return [];
    if (outcome.failure || !report) throw this.failure('search', outcome);
    const packages = report.result?.pkgs ?? (report[name] as Package[] | undefined) ?? [];
    return packages.filter((found) => found.name === name).map(({ version }) => version);
  }

  /** Unpacks one package without its dependencies, and returns its folder of programs. */
  async unpack(name: string, version: string): Promise<string> {
    const prefix = join(this.workFolder, 'env');
    const outcome = await this.run([
      'create',
      ...FROM_CONDA_FORGE,
      '--yes',
      '--no-deps',
      '--prefix',
      prefix,
      `${name}==${version}`,
    ]);
    if (outcome.failure) throw this.failure('create', outcome);
    return join(prefix, 'bin');
  }

  private async run(args: string[]): Promise<Outcome> {
    const env = {
      ...this.env,
      HOME: await (this.home ??= standInHome(this.env.HOME, join(this.workFolder, 'home'))),
      MAMBA_ROOT_PREFIX: join(this.workFolder, 'root'),
      CONDA_PKGS_DIRS: join(this.workFolder, 'pkgs'),
      XDG_CACHE_HOME: join(this.workFolder, 'cache'),
    };
    return run(this.path, args, { env, signal: this.signal, timeoutMs: TIMEOUT_MS });
  }

  private failure(command: string, outcome: Outcome): Error {
    const report = reportOf(outcome);
    const said = report?.log_history?.at(-1)?.message ?? report?.message ?? lastLine(outcome.stderr);
    // A mirror's address may carry a password or a token.
    const cause = said
      .replace(/\s+/g, ' ')
      .replace(/(\w+:\/\/)(?:[^\s/]*@)?([^\s/]+)\S*/g, '$1$2')
      .trim()
      .slice(0, 300);
    const how = outcome.failure ?? 'printed no JSON';
    return new Error(`\`${basename(this.path)} ${command}\` ${how}${cause && `: ${cause}`}`);
  }
}

/**
 * micromamba notes each environment in ~/.conda/environments.txt, and fails where it cannot.
 * So it gets a home of links to the user's own, with that one file left out.
 */
async function standInHome(userHome: string | undefined, home: string): Promise<string> {
  await mkdir(join(home, '.conda'), { recursive: true });
  if (!userHome) return home;
  for (const [folder, leftOut] of [
    ['.', '.conda'],
    ['.conda', 'environments.txt'],
  ] as const) {
    const names = await readdir(join(userHome, folder)).catch(() => []);
    for (const name of names.filter((it) => it !== leftOut)) {
      await symlink(join(userHome, folder, name), join(home, folder, name));
    }
  }
  return home;
}

function reportOf({ stdout }: Outcome): Report | undefined {
  try {
    return JSON.parse(stdout) as Report;
  } catch {
    return undefined;
  }
}
