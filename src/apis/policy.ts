import { posix } from 'node:path';

export const OPERATOR_NAMESPACE = 'planeyard-system';

/** What the operator's owner lets resources ask for. In each list, `*` allows everything. */
export interface Policy {
  /** Custom images and `etcd-*` arguments on a plane that shares its store with others. */
  sharedStoreOverrides: boolean;
  /** Folders of the host's nodes under which a namespaced resource may mount. */
  hostPaths: string[];
  /** Prefixes of the URLs and proxies that the operator may contact for a namespaced resource. */
  urls: string[];
  /** Namespaces whose Secrets a resource of another namespace may use. */
  secretNamespaces: string[];
}

/** For the local host, whose one user already has the machine. */
export const OPEN_POLICY: Policy = {
  sharedStoreOverrides: false,
  hostPaths: ['*'],
  urls: ['*'],
  secretNamespaces: ['*'],
};

export function allowsUrl({ urls }: Policy, url: URL): boolean {
  // Many servers decode a slash before they resolve `..`.
  const path = posix.normalize(`${url.pathname.replaceAll(/%2f|%5c/gi, '/').replaceAll(/%2e/gi, '.')}/`);
  return urls.some((prefix) => {
    const allowed = URL.parse(prefix);
    // By origin and whole path segments, so that `https://a.test` does not allow `https://a.test.evil`.
    const folder = allowed?.pathname.replaceAll(/%2f/gi, '/').replace(/\/?$/, '/') ?? '';
    return prefix === '*' || (allowed?.origin === url.origin && path.startsWith(folder));
  });
}
