import type { KubeClient } from '../../../src/kube/client.ts';
import type { Manifest, ObjectRef } from '../../../src/kube/objects.ts';
import type { Home } from '../../support/cli.ts';
import { planeRef } from '../plane/fixture.ts';
import { eventually } from '../../support/eventually.ts';

export interface Shared {
  home: Home;
  host: KubeClient;
}

export async function put({ host }: Shared, ...objects: object[]) {
  for (const object of objects) await host.apply(object as Manifest, { force: true, strict: true });
}

export const untilGone = (client: KubeClient, ref: ObjectRef) =>
  eventually(() => client.get(ref)).toBeUndefined();

export async function removePlane({ host }: Shared, name: string) {
  await host.delete(planeRef(name));
  await untilGone(host, planeRef(name));
}
