/** In Node's words, so `process` is one. */
export type Platform = Pick<NodeJS.Process, 'platform' | 'arch'>;

/** Those that etcd and Kubernetes can both be built for. */
const SUPPORTED = [
  'linux/amd64',
  'linux/arm64',
  'linux/ppc64le',
  'linux/s390x',
  'darwin/amd64',
  'darwin/arm64',
];

const GO_ARCHITECTURES: Record<string, string> = { x64: 'amd64', ia32: '386', ppc64: 'ppc64le' };

export function goArchitecture(nodeArchitecture: string): string {
  return GO_ARCHITECTURES[nodeArchitecture] ?? nodeArchitecture;
}

/** As Go and image registries write it: `darwin/arm64`. */
export function platformName({ platform, arch }: Platform): string {
  return `${platform}/${goArchitecture(arch)}`;
}

/** Our locks, background processes and kubeconfig edits need a Unix. scripts/bootstrap.mjs says the same. */
export function assertUnix({ platform }: Platform = process): void {
  if (platform !== 'win32') return;
  throw new Error(
    'planeyard does not run on Windows itself: run it in WSL 2, which "wsl --install" sets up.',
  );
}

export function assertRunsPlanes(platform: Platform = process): void {
  assertUnix(platform);
  if (SUPPORTED.includes(platformName(platform))) return;
  throw new Error(
    `The local host does not run on ${platformName(platform)}, only on ${SUPPORTED.join(', ')}. Name a hosting cluster with --host.`,
  );
}
