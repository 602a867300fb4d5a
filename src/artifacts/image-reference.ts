// The grammar and the defaults are those of github.com/distribution/reference, which Docker uses.

export interface ImageReference {
  /** A host with an optional port. */
  registry: string;
  repository: string;
  tag?: string;
  digest?: string;
}

export const DOCKER_HUB = 'docker.io';

const HOST_LABEL = '[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?';
const REGISTRY = new RegExp(`^(?:${HOST_LABEL}(?:\\.${HOST_LABEL})*|\\[[a-fA-F0-9:]+\\])(?::\\d+)?$`);
const PATH_PART = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})$/;
const MAX_REPOSITORY_LENGTH = 255;

export function isDigest(text: string): boolean {
  return DIGEST.test(text);
}

function namesRegistry(part: string): boolean {
  return /[.:A-Z]/.test(part) || part === 'localhost';
}

function isPath(parts: string[]): boolean {
  return parts.join('/').length <= MAX_REPOSITORY_LENGTH && parts.every((part) => PATH_PART.test(part));
}

/** Quotes an address, without the password that someone may have put in it. */
function quote(text: string): string {
  return JSON.stringify(text.slice(0, 300).replace(/^(\w+:\/\/)?[^/]*@(?!sha\d+:)/, '$1***@'));
}

export function parseImage(image: string): ImageReference {
  const invalid = (rule: string): Error => new Error(`${quote(image)} is not an image reference: ${rule}.`);
  const at = image.indexOf('@');
  const [named, digest] = at < 0 ? [image] : [image.slice(0, at), image.slice(at + 1)];
  const colon = named.lastIndexOf(':');
  const [name, tag] =
    colon > named.lastIndexOf('/') ? [named.slice(0, colon), named.slice(colon + 1)] : [named];

  const [first = '', ...rest] = name.split('/');
  const [host, path] =
    rest.length > 0 && namesRegistry(first) ? [first, rest] : [DOCKER_HUB, [first, ...rest]];
  const registry = host === 'index.docker.io' ? DOCKER_HUB : host;
  if (registry === DOCKER_HUB && path.length === 1) path.unshift('library');

  if (!REGISTRY.test(registry)) throw invalid('its registry must be a host with an optional port');
  if (!isPath(path)) {
    throw invalid('its repository must be up to 255 lower-case letters and digits, joined by . _ - or /');
  }
  if (tag !== undefined && !TAG.test(tag)) {
    throw invalid('its tag must be up to 128 letters, digits and _ . -, and not begin with . or -');
  }
  if (digest !== undefined && !isDigest(digest)) {
    throw invalid('its digest must be sha256: and 64 lower-case hexadecimal digits');
  }
  return { registry, repository: path.join('/'), tag, digest };
}

export function formatImage({ registry, repository, tag, digest }: ImageReference): string {
  return `${registry}/${repository}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
}

/** The same image on a mirror, such as `mirror.example.com:5000/k8s`. Its repository path is kept. */
export function withRegistry(image: string, registry: string | undefined): string {
  if (!registry) return image;
  const mirror = registry.replace(/\/$/, '');
  const [host = '', ...prefix] = mirror.split('/');
  // A bare word would be read as a user of Docker Hub, and the image fetched from a stranger.
  if (!REGISTRY.test(host) || !namesRegistry(host) || !isPath(prefix)) {
    throw new Error(
      `${quote(registry)} is not a registry. Give a host with a dot or a port, no scheme, and an optional lower-case path, as in mirror.example.com/k8s.`,
    );
  }
  return formatImage({ ...parseImage(image), registry: mirror });
}

/** The tag as written: undefined where there is none, not `latest`. */
export function tagOf(image: string): string | undefined {
  return parseImage(image).tag;
}
