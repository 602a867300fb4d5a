import { join } from 'node:path';

/** Absolute path of a real program that the `local` project's global set-up has installed. */
export function programPath(name: 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kubectl'): string {
  return join(process.env.PLANEYARD_TEST_PROGRAMS ?? '', name);
}

/** False where no source could supply the programs; tests that need them skip, and the set-up says why. */
export const havePrograms = Boolean(process.env.PLANEYARD_TEST_PROGRAMS);
