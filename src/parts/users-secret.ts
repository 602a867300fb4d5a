import { Waiting } from '../engine/errors.ts';
import type { ObjectTarget } from '../engine/targets/target.ts';
import { describeRef, type ObjectRef } from '../kube/objects.ts';
import { type Secret, textOfSecret } from '../kube/secrets.ts';

/** These keys of a Secret that the user supplies. The part waits until they are there, and is woken by any change. */
export async function readUsersSecret(
  target: ObjectTarget,
  ref: ObjectRef,
  keys: string[],
): Promise<Record<string, string>> {
  const secret = await target.watch<Secret>(ref);
  const texts = textOfSecret(secret);
  const missing = keys.filter((key) => !texts[key]);
  if (missing.length > 0) {
    const what = secret
      ? `the keys ${missing.join(', ')} in ${describeRef(ref)}`
      : `${describeRef(ref)}, with the keys ${keys.join(', ')}`;
    throw new Waiting('SecretMissing', `waits for ${what}`);
  }
  return Object.fromEntries(keys.map((key) => [key, texts[key] ?? '']));
}
