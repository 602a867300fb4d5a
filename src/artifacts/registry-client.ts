import { createHash } from 'node:crypto';
import { hasCode } from '../base/errors.ts';
import { downloadBytes, downloadFile, type DownloadOptions } from './download.ts';
import { NotOnOfferError } from './errors.ts';
import { hashFile } from './fingerprints.ts';
import { HttpClient, type Headers, type HttpResponse } from './http-client.ts';
import { DOCKER_HUB, isDigest, type ImageReference } from './image-reference.ts';
import {
  choosePlatform,
  indexOrManifest,
  MANIFEST_TYPES,
  parseDocument,
  platform,
  type Descriptor,
  type Platform,
} from './oci-documents.ts';
import { isLoopback, proxyFromEnv } from '../net/proxy.ts';
import { RegistryAuth } from './registry-auth.ts';

const MAX_DOCUMENT_BYTES = 4 * 2 ** 20;
const MAX_INDEX_DEPTH = 3;
const MAX_LAYERS = 128;
const MAX_LAYER_BYTES = 2 * 2 ** 30;

/** Reads one image over the OCI distribution API, and checks all that it reads against its digest. */
export class RegistryClient {
  private readonly base: URL;
  private readonly http: HttpClient;
  private readonly auth: RegistryAuth;
  private authorization?: string;

  constructor(
    private readonly image: ImageReference,
    env: NodeJS.ProcessEnv,
    private readonly signal?: AbortSignal,
    private readonly onWait?: DownloadOptions['onWait'],
  ) {
    const host = image.registry === DOCKER_HUB ? 'registry-1.docker.io' : image.registry;
    this.base = new URL(`https://${host}/v2/${image.repository}/`);
    const checkUrl = (url: URL): void => {
      if (url.protocol === 'https:' || (isLoopback(url) && isLoopback(this.base))) return;
      throw new NotOnOfferError(`the registry points to ${url.host} without HTTPS, which only loopback may`);
    };
    this.http = new HttpClient({ proxyFor: proxyFromEnv(env), checkUrl, signal });
    this.auth = new RegistryAuth(image, this.http, env, signal);
  }

  /** The layers of the image for Linux on this architecture, the lowest first. */
  async layers(architecture: string): Promise<Descriptor[]> {
    const lacking = (platforms: Platform[]): Error => {
      const names = platforms.filter(({ os }) => os !== 'unknown').map((it) => `${it.os}/${it.architecture}`);
      return new NotOnOfferError(
        `it is built for ${names.join(', ') || 'nothing'}, not linux/${architecture}`,
      );
    };
    let reference = this.image.digest ?? this.image.tag ?? 'latest';
    for (let depth = 0; depth <= MAX_INDEX_DEPTH; depth++) {
      const text = await this.document('manifests', reference, 'the manifest');
      const manifest = parseDocument(indexOrManifest, text, 'the manifest');
      if ('manifests' in manifest) {
        const chosen = choosePlatform(manifest.manifests, architecture);
        if (!chosen) throw lacking(manifest.manifests.flatMap((entry) => entry.platform ?? []));
        reference = chosen.digest;
        continue;
      }
      if (manifest.layers.length > MAX_LAYERS) throw new NotOnOfferError(`it has over ${MAX_LAYERS} layers`);
      const what = "the image's configuration";
      const built = parseDocument(platform, await this.document('blobs', manifest.config.digest, what), what);
      if (built.os !== 'linux' || built.architecture !== architecture) throw lacking([built]);
      return manifest.layers;
    }
    throw new NotOnOfferError(`its indexes nest more than ${MAX_INDEX_DEPTH} deep`);
  }

  async downloadLayer(layer: Descriptor, path: string, onBytes: DownloadOptions['onBytes']): Promise<void> {
    const what = `layer ${abbreviate(layer.digest)}`;
    if (layer.size > MAX_LAYER_BYTES) throw new NotOnOfferError(`${what} is larger than 2 GiB`);
    await downloadFile((headers) => this.get(`blobs/${layer.digest}`, headers), path, {
      what,
      maxBytes: layer.size,
      signal: this.signal,
      onWait: this.onWait,
      onBytes: (done) => onBytes?.(done, layer.size),
    });
    verify(what, layer.digest, await hashFile(path, algorithmOf(layer.digest)));
  }

  private async document(kind: 'manifests' | 'blobs', reference: string, what: string): Promise<string> {
    const accept = kind === 'manifests' ? MANIFEST_TYPES.join(', ') : '*/*';
    const { body, headers } = await downloadBytes(() => this.get(`${kind}/${reference}`, { accept }), {
      what,
      maxBytes: MAX_DOCUMENT_BYTES,
      signal: this.signal,
      onWait: this.onWait,
    });
    // For a tag there is only the registry's own word, which it need not give.
    const digest = [reference, String(headers['docker-content-digest'])].find(isDigest);
    if (digest) verify(what, digest, createHash(algorithmOf(digest)).update(body).digest('hex'));
    return body.toString();
  }

  private async get(path: string, headers: Headers): Promise<HttpResponse> {
    const first = await this.send(path, headers);
    if (!this.isChallenge(first)) return first;
    first.discard();
    this.authorization = await this.auth.answer(first.headers['www-authenticate'] ?? '');
    const second = await this.send(path, headers);
    if (!this.isChallenge(second)) return second;
    second.discard();
    throw this.auth.denied();
  }

  /** A server that we were redirected to has no claim to the registry's login. */
  private isChallenge({ status, url }: HttpResponse): boolean {
    return status === 401 && url.origin === this.base.origin;
  }

  private async send(path: string, headers: Headers): Promise<HttpResponse> {
    const { authorization } = this;
    try {
      return await this.http.get(new URL(path, this.base), {
        ...headers,
        ...(authorization && { authorization }),
      });
    } catch (error) {
      // EPROTO is what a TLS handshake with a plain HTTP server ends in.
      const speaksPlainHttp = error instanceof Error && hasCode(error.cause, 'EPROTO');
      if (!speaksPlainHttp || this.base.protocol === 'http:' || !isLoopback(this.base)) throw error;
      this.base.protocol = 'http:';
      return this.send(path, headers);
    }
  }
}

function algorithmOf(digest: string): string {
  return digest.slice(0, digest.indexOf(':'));
}

function abbreviate(digest: string): string {
  return digest.slice(0, 19);
}

function verify(what: string, digest: string, actualHex: string): void {
  const actual = `${algorithmOf(digest)}:${actualHex}`;
  if (actual === digest) return;
  throw new Error(`${what} has the wrong digest: expected ${abbreviate(digest)}, got ${abbreviate(actual)}`);
}
