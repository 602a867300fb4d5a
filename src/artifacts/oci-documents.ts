import * as z from 'zod';
import { isDigest } from './image-reference.ts';

// The fields that we read of the OCI image specification's documents. Docker's forms have the same ones.

export const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
];

const descriptor = z.object({
  mediaType: z.string().default(''),
  digest: z.string().refine(isDigest),
  size: z.int().nonnegative(),
});

export const platform = z.object({
  os: z.string(),
  architecture: z.string(),
  variant: z.string().optional(),
});

export const indexOrManifest = z.union([
  z.object({ manifests: z.array(descriptor.extend({ platform: platform.optional() })) }),
  z.object({ config: descriptor, layers: z.array(descriptor) }),
]);

export type Descriptor = z.infer<typeof descriptor>;
export type Platform = z.infer<typeof platform>;

/** The error quotes nothing of the text, which may hold a token or a password. */
export function parseDocument<T>(schema: z.ZodType<T>, text: string, what: string): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new Error(`${what} is not in a form that planeyard knows`);
  }
}

/** The entry of an index for Linux on this architecture. A variant such as amd64/v3 may not run here. */
export function choosePlatform<Entry extends { platform?: Platform }>(
  entries: Entry[],
  architecture: string,
): Entry | undefined {
  const matching = entries.filter(
    (entry) => entry.platform?.os === 'linux' && entry.platform.architecture === architecture,
  );
  const baseline = matching.find((entry) => ['', 'v1', 'v7', 'v8'].includes(entry.platform?.variant ?? ''));
  return baseline ?? matching[0] ?? entries.find((entry) => !entry.platform);
}
