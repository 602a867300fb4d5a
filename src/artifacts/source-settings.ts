import type { Settings } from '../base/settings.ts';
import { isLoopback } from '../net/proxy.ts';
import { SOURCE_NAMES, type SourceName } from './source.ts';

const ETCD_RELEASES = 'https://github.com/etcd-io/etcd/releases/download';

/** The setting that gives new stores etcd's default version where a conda tool would give an older one. */
export const CURRENT_ETCD = 'PLANEYARD_PROGRAM_SOURCES=release,conda-forge,image';

export interface SourceSettings {
  /** Unset unless the user gave one. */
  order?: SourceName[];
  /** Ends in a slash. It may hold a password. */
  etcdReleases: URL;
}

/** Throws for a setting that is not valid. */
export function sourceSettingsOf({
  programSources,
  etcdReleases = ETCD_RELEASES,
}: Pick<Settings, 'programSources' | 'etcdReleases'>): SourceSettings {
  const url = URL.parse(etcdReleases.replace(/\/*$/, '/'));
  const isSafe = url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url));
  if (!url || !isSafe || url.search || url.hash) {
    throw new Error(
      `PLANEYARD_ETCD_RELEASES must be the https:// address of a folder, such as ${ETCD_RELEASES}. Only loopback may speak plain HTTP.`,
    );
  }
  return { order: programSources === undefined ? undefined : orderIn(programSources), etcdReleases: url };
}

function orderIn(text: string): SourceName[] {
  const names = text.split(',').map((word) => {
    const name = SOURCE_NAMES.find((it) => it === word.trim());
    if (name) return name;
    throw new Error(
      `PLANEYARD_PROGRAM_SOURCES names ${JSON.stringify(word)}, which is not a source. Give some of ${SOURCE_NAMES.join(', ')}, joined by commas.`,
    );
  });
  return [...new Set(names)];
}
