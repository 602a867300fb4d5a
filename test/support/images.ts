import { execFile } from 'node:child_process';
import { chmod, cp } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { bundlePath, ROOT } from './bundle.ts';
import { onPath } from './programs.ts';

/** The tests already run inside the cluster, so they call the half of `realcluster image` that does. */
export async function makeImage(reference: string, ...files: string[]) {
  await promisify(execFile)(join(ROOT, 'scripts/realcluster'), ['_image', reference, ...files]);
}

/** The one that examples/hooks/helm.yaml names. */
export function makeHelmImage() {
  return makeImage('docker.io/alpine/helm:3.19.0', `/usr/local/bin/helm=${onPath('helm')}`);
}

/** Node and the bundle, with no shell. `env` is for the bundle's first line. */
export async function makeOperatorImage(reference: string, scratch: string, ...more: string[]) {
  const app = join(scratch, 'app');
  await cp(dirname(await bundlePath()), app, {
    recursive: true,
    filter: (path) => basename(path) !== 'lock',
  });
  await chmod(app, 0o755);
  const files = [`/usr/local/bin/node=${process.execPath}`, '/usr/bin/env=/usr/bin/env', `/app=${app}`];
  await makeImage(reference, ...files, ...more, 'ENTRYPOINT=/app/planeyard.js');
}
