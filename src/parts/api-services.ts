import { Waiting } from '../engine/errors.ts';
import { conditionOf } from '../kube/conditions.ts';
import type { Manifest } from '../kube/objects.ts';

/** A `check` for objects among which are APIServices. */
export function requireAvailable(object: Manifest): void {
  const { status, message } = conditionOf(object, 'Available') ?? {};
  if (object.kind !== 'APIService' || status === 'True') return;
  throw new Waiting(
    'NotAvailable',
    `APIService ${object.metadata.name} is not available${message ? `: ${message}` : ' yet'}`,
  );
}
