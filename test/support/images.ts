import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from './bundle.ts';
import { onPath } from './programs.ts';

/** The tests already run inside the cluster, so they call the half of `realcluster image` that does. */
export async function makeImage(reference: string, ...files: string[]) {
  await promisify(execFile)(join(ROOT, 'scripts/realcluster'), ['_image', reference, ...files]);
}

/** The one that examples/hooks/helm.yaml names. */
export function makeHelmImage() {
  return makeImage('docker.io/alpine/helm:3.19.0', `/usr/local/bin/helm=${onPath('helm')}`);
}
