import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** The test cluster's own, so this works only inside it. */
export function containerd(...args: string[]): Promise<unknown> {
  return promisify(execFile)('ctr', ['-n', 'k8s.io', ...args]);
}

export async function tagImage(source: string, target: string): Promise<void> {
  await containerd('images', 'tag', '--force', source, target);
}
