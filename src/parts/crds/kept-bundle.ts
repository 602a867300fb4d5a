import { gunzipSync, gzipSync } from 'node:zlib';
import { digestOf } from '../../base/digest.ts';
import { JsonMeter } from '../../kube/limits.ts';
import { type Secret, secretRef } from '../../kube/secrets.ts';
import type { PlaneContext } from '../environment.ts';

/** Gzipped JSON. The 1 is the version of that format. */
const BUNDLE_KEY = 'bundle-1.json.gz';
const SOURCE_ANNOTATION = 'planeyard.dev/source';
const SECRET_LIMIT_BYTES = 2 ** 20;
/** Whoever may write Secrets beside the resource chooses what is unpacked. */
const MOST_UNPACKED_BYTES = 16 * 2 ** 20;

const lastUsed = new WeakMap<object, { source: string; bundle: unknown; packed: string }>();

/**
 * Keeps a resource's CRDs in a Secret beside it, for as long as their source stays the same. An operator in a new pod
 * has an empty cache, and what runs must not depend on the download again.
 */
export async function keptBundle<Bundle>(
  context: PlaneContext,
  name: string,
  origin: unknown,
  obtain: () => Bundle,
): Promise<Bundle> {
  const { namespace, targets } = context.env;
  const source = digestOf(origin);
  let kept = lastUsed.get(targets);
  if (kept?.source !== source) {
    const secret = await targets.host.read<Secret>(secretRef(namespace, name));
    const stored =
      secret?.metadata.annotations?.[SOURCE_ANNOTATION] === source ? secret.data?.[BUNDLE_KEY] : undefined;
    const unpacked = stored && unpack(stored);
    const bundle = unpacked || obtain();
    kept = {
      source,
      bundle,
      packed: unpacked ? stored : gzipSync(JSON.stringify(bundle)).toString('base64'),
    };
    lastUsed.set(targets, kept);
  }
  if (kept.packed.length < SECRET_LIMIT_BYTES) {
    const metadata = { namespace, name, annotations: { [SOURCE_ANNOTATION]: source } };
    await targets.host.apply(context, {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata,
      data: { [BUNDLE_KEY]: kept.packed },
    });
  }
  return kept.bundle as Bundle;
}

/** A damaged copy is only a reason to go to the source again. */
function unpack(packed: string): object | undefined {
  try {
    const json = gunzipSync(Buffer.from(packed, 'base64'), { maxOutputLength: MOST_UNPACKED_BYTES });
    if (new JsonMeter().sizeOf(json) > MOST_UNPACKED_BYTES) return undefined;
    return JSON.parse(json.toString()) as object;
  } catch {
    return undefined;
  }
}
