import type { SourceName } from './source.ts';

/** A program that the process runtime runs, and where it may come from. */
export interface Program {
  /** The binary's name, as in its image. */
  name: string;
  /** The version wanted, without a leading v. */
  version: string;
  image: string;
  pathInImage: string;
  condaPackage?: string;
  /** It is Node, so as a process it is the one that planeyard itself runs on. */
  runsPlaneyard?: boolean;
  /**
   * A semver range. Where a source lacks `version`, its newest version in the range will do.
   * Nothing outside the range is ever taken, not even `version`.
   */
  accepts?: string;
  /** Absent for a program that does not know its own version. It must take `--help`. */
  versionArgs?: string[];
}

export interface InstalledProgram {
  /** Absolute. */
  path: string;
  /** What really runs, without a leading v. */
  version: string;
  source: 'bin-dir' | SourceName;
}

export interface Progress {
  message: string;
  /** In bytes. */
  done?: number;
  total?: number;
}

export interface ObtainOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}
