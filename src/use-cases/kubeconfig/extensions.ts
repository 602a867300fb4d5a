import { isRecord } from '../../base/yaml-values.ts';

/** Whatever may carry extensions: a kubeconfig, its preferences, or the body of an entry. */
export type Extensible = Record<string, unknown>;

function extensionsOf(holder: unknown): unknown[] {
  return isRecord(holder) && Array.isArray(holder.extensions) ? holder.extensions : [];
}

function entryOf(holder: unknown, name: string): Record<string, unknown> | undefined {
  return extensionsOf(holder)
    .filter(isRecord)
    .find((entry) => entry.name === name);
}

export function readExtension(holder: unknown, name: string): Record<string, unknown> | undefined {
  const extension = entryOf(holder, name)?.extension;
  return isRecord(extension) ? extension : undefined;
}

export function writeExtension(holder: Extensible, name: string, extension: object): void {
  const entry = entryOf(holder, name);
  if (entry) entry.extension = extension;
  else holder.extensions = [...extensionsOf(holder), { name, extension }];
}
