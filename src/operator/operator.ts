import { once } from 'node:events';
import { messageOf } from '../base/errors.ts';
import type { RunningController } from '../engine/controller.ts';
import { OwnedObjects } from '../engine/targets/owned-objects.ts';
import type { Hosting } from '../resources/api-group.ts';
import type { CatalogGroup } from '../resources/catalog.ts';
import { installCrd } from './crds.ts';

export interface OperatorOptions extends Omit<Hosting, 'objects'> {
  groups: CatalogGroup[];
  /** Called once every resource that exists has had a pass. */
  onRunning?: (controllers: RunningController[]) => void;
}

/** Installs the groups' CRDs and runs their controllers until the signal. */
export async function runOperator({ groups, onRunning, ...options }: OperatorOptions): Promise<void> {
  const { client, log, signal } = options;
  const stopped = once(signal, 'abort');
  const apis = await Promise.all(groups.map((group) => group.load()));
  await Promise.all(
    apis.flatMap((api) => api.definitions).map((definition) => installCrd(client, definition, signal)),
  );
  const objects = new OwnedObjects(client, signal, (error) =>
    log.warn({ error: messageOf(error) }, 'watch failed'),
  );
  const controllers = apis.flatMap((api) => api.controllers({ ...options, objects }));
  await Promise.race([Promise.all(controllers.map((controller) => controller.start())), stopped]);
  if (!signal.aborted) onRunning?.(controllers);
  await stopped;
  await Promise.all(controllers.map((controller) => controller.stopped()));
}
