import { copyFile } from 'node:fs/promises';
import { onTestFinished } from 'vitest';
import { kubeflex } from '../../src/apis/control-plane/group.ts';
import { withRegistry } from '../../src/artifacts/image-reference.ts';
import { type Home, makeHome } from './cli.ts';
import { ADMIN_KUBECONFIG, controlPlane } from './cluster.ts';
import { tagImage } from './containerd.ts';
import { makeOperatorImage } from './images.ts';
import { CLOSED_REGISTRY } from './programs.ts';

export const IMAGE = 'localhost/planeyard:guides';

/** A reader with the cluster's context and the operator's image in $IMAGE. The plane and the install go with the test. */
export async function readerOnPods(plane: string): Promise<Home> {
  const home = await makeHome({ IMAGE });
  await copyFile(ADMIN_KUBECONFIG, home.kubeconfig);
  onTestFinished(async () => {
    await home.run(['delete', plane, '--ignore-not-found']);
    await home.must(['uninstall']).finally(() => home.dispose());
  });
  // `init` takes the home's closed registry as the mirror, so that its pull check asks no public one.
  const images = kubeflex.images(controlPlane(plane));
  await Promise.all([
    makeOperatorImage(IMAGE, home.folder),
    ...images.map((image) => tagImage(image, withRegistry(image, CLOSED_REGISTRY))),
  ]);
  return home;
}
