import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

/** What the environment says, read once at the entry point and handed down. */
export interface Settings {
  /** Local state. */
  home: string;
  /** Downloads. */
  cache: string;
  /** Programs that the user supplies. */
  binDir?: string;
  /** Upstream CRDs that the user supplies. */
  artifactsDir?: string;
  backupDir?: string;
  /** Replaces the registry of every default image. */
  registry?: string;
  /** The order in which sources are asked for programs, joined by commas. */
  programSources?: string;
  /** A mirror of etcd's releases. */
  etcdReleases?: string;
  /** The kubeconfig context of the hosting cluster. */
  host?: string;
  /** In kubectl's order of precedence. */
  kubeconfigFiles: string[];
  /** For the programs that we start: PATH, proxies and the like. */
  env: NodeJS.ProcessEnv;
}

/** Empty for a user with no HOME and no passwd entry, as in a container. Paths then start in the current folder. */
function userHomeOf(env: NodeJS.ProcessEnv): string {
  try {
    return env.HOME || homedir();
  } catch {
    return '';
  }
}

/** As for kubectl, with no HOME the usual one is in the current folder. */
function kubeconfigFilesOf(env: NodeJS.ProcessEnv, userHome: string): string[] {
  const usual = [env.HOME ?? '', userHome].map((folder) => join(folder, '.kube/config'));
  const listed = (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const files = listed.length > 0 ? listed : usual;
  return [...new Set(files.map((file) => resolve(file)))];
}

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  const userHome = userHomeOf(env);
  const path = (value: string | undefined): string | undefined => (value ? resolve(value) : undefined);
  return {
    // Planes' data is not disposable, so it goes to XDG's data folder rather than its state folder.
    home:
      path(env.PLANEYARD_HOME) ?? resolve(env.XDG_DATA_HOME || join(userHome, '.local/share'), 'planeyard'),
    cache: path(env.PLANEYARD_CACHE) ?? resolve(env.XDG_CACHE_HOME || join(userHome, '.cache'), 'planeyard'),
    binDir: path(env.PLANEYARD_BIN_DIR),
    artifactsDir: path(env.PLANEYARD_ARTIFACTS),
    backupDir: path(env.PLANEYARD_BACKUP_DIR),
    registry: env.PLANEYARD_REGISTRY || undefined,
    programSources: env.PLANEYARD_PROGRAM_SOURCES || undefined,
    etcdReleases: env.PLANEYARD_ETCD_RELEASES || undefined,
    host: env.PLANEYARD_HOST || undefined,
    kubeconfigFiles: kubeconfigFilesOf(env, userHome),
    env,
  };
}
