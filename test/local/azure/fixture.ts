import type { Azure } from '../../../src/azure/azure.ts';
import { isReady } from '../../../src/engine/managed.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { type Manifest, refOf } from '../../../src/kube/objects.ts';
import type { StandIn } from '../../support/azure/stand-in.ts';
import type { Home } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';

/** Asked for by hand: the cases that need no faults, against the subscription in the AZURE_ variables. */
export const LIVE = process.env.PLANEYARD_TEST_SUBSCRIPTION === 'true';
export const PATIENCE = LIVE ? { timeout: 40 * 60_000, interval: 1000 } : { timeout: 90_000, interval: 100 };
export const soon = (look: () => unknown) => eventually(look, PATIENCE);

export class World {
  home!: Home;
  host!: KubeClient;
  azure!: Azure;
  /** Unset against a subscription. */
  standIn!: StandIn;

  read = (object: Manifest) => this.host.get<any>(refOf(object));
  status = async (object: Manifest) => (await this.read(object))?.status;
  edit = (object: Manifest, patch: object) => this.host.patch(refOf(object), patch);

  put = (...objects: Manifest[]) =>
    Promise.all(objects.map((object) => this.host.apply(object, { force: true, strict: true })));

  ready = async (...objects: Manifest[]) => {
    const verdict = (stored: any) => isReady(stored) || `${stored.metadata.name}: ${stored.status?.message}`;
    for (const object of objects) await soon(async () => verdict(await this.read(object))).toBe(true);
  };

  provision = async (...objects: Manifest[]) => {
    await this.put(...objects);
    await this.ready(...objects);
  };

  remove = async (...objects: Manifest[]) => {
    await Promise.all(objects.map((object) => this.host.delete(refOf(object))));
    for (const object of objects)
      await soon(async () => (await this.read(object)) && this.status(object)).toBeUndefined();
  };

  /** Returns once the operator has sent this many more requests about the name. */
  moreRequests = (name: string, count = 2) => {
    const before = this.standIn.requestsFor(name).length;
    return soon(() => this.standIn.requestsFor(name).length).toBeGreaterThanOrEqual(before + count);
  };

  puts = (name: string) => this.standIn.requestsFor(name, 'PUT');
}
