import * as z from 'zod';

const texts = z.record(z.string(), z.string());

/** What a backup holds besides the plane's keys. */
export const headerSchema = z.object({
  takenAt: z.iso.datetime(),
  /** Of the store that it was taken from. */
  revision: z.int(),
  plane: z.object({
    apiVersion: z.string(),
    kind: z.string(),
    name: z.string(),
    namespace: z.string().optional(),
    /** As in a ControlPlane's `spec.type`. */
    type: z.string(),
    spec: z.record(z.string(), z.unknown()),
  }),
  /** The versions that wrote the data, by product. */
  versions: z
    .object({ kubernetes: z.string() })
    .and(z.record(z.string().regex(/^[a-z]+$/), z.string().regex(/^\d+\.\d+\.\d+(-[\w.]+)?$/))),
  /** The root keys, but for those of the store. */
  roots: texts,
  /** What its components' files and variables took from ConfigMaps and Secrets, by a digest of each reference. */
  files: z.record(z.string().regex(/^[0-9a-f]{32}$/), z.string()).optional(),
});

/** What a listing shows of a backup. An encrypted one has it in the clear. */
export const labelSchema = headerSchema
  .pick({ takenAt: true, versions: true })
  .extend({ plane: headerSchema.shape.plane.pick({ kind: true, name: true, namespace: true }) });

export type Label = z.output<typeof labelSchema>;
export type Header = z.output<typeof headerSchema>;

/** The entries of a plane's root keys that stay with the plane when it is restored: its store's CA, and its rotations. */
const OWN_ROOTS = ['etcd-ca.crt', 'etcd-ca.key', 'rotation.json'];

export function without<T>(record: Record<string, T>, keys: string[]): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
}

export function withoutOwnRoots(roots: Record<string, string>): Record<string, string> {
  return without(roots, OWN_ROOTS);
}
