import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { digestOf, serve } from './registry.ts';

/** The test cluster's own, so this works only inside it. */
export async function containerd(...args: string[]): Promise<string> {
  return (await promisify(execFile)('ctr', ['-n', 'k8s.io', ...args])).stdout;
}

export async function tagImage(source: string, target: string): Promise<void> {
  await containerd('images', 'tag', '--force', source, target);
}

/** A loopback registry with a copy of an image that the node has. Its download lasts until `finish`. */
export async function serveSlowly(source: string) {
  const [digest] = /sha256:\w+/.exec(await containerd('images', 'list', `name==${source}`))!;
  const original = JSON.parse(await containerd('content', 'get', digest));
  // The node has the layers, and so asks only for this.
  const settings = JSON.parse(await containerd('content', 'get', original.config.digest));
  const config = Buffer.from(JSON.stringify({ ...settings, created: new Date() }));
  const manifest = Buffer.from(
    JSON.stringify({
      ...original,
      config: { ...original.config, digest: digestOf(config), size: config.length },
    }),
  );
  let finish!: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const { host, close } = await serve(({ url = '' }, response) => {
    const isManifest = url.includes('/manifests/');
    const content = isManifest ? manifest : config;
    response.writeHead(200, {
      'content-type': original.mediaType,
      'content-length': content.length,
      'docker-content-digest': digestOf(content),
    });
    response.flushHeaders();
    void (isManifest ? Promise.resolve() : finished).then(() => response.end(content));
  });
  return { image: `${host}/${source.split('/').at(-1)}`, finish, close };
}
