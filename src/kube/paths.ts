/** Escapes one step of a path. An empty name would turn a request for one object into one for all. */
export function segment(what: string, value: string): string {
  if (!value || value === '.' || value === '..' || /[/%]/.test(value)) {
    throw new Error(
      `"${value ?? ''}" is not a valid ${what}: it must not be empty, "." or "..", or hold "/" or "%".`,
    );
  }
  return encodeURIComponent(value);
}

export function groupVersionPath(apiVersion: string): string {
  const parts = apiVersion.split('/');
  if (parts.length > 2 || !parts.every((part) => /^\w[\w.-]*$/.test(part))) {
    throw new Error(`"${apiVersion}" is not a valid apiVersion. Write it as GROUP/VERSION, or as v1.`);
  }
  return `/${parts.length === 1 ? 'api' : 'apis'}/${apiVersion}`;
}

export interface ResourceLocation {
  apiVersion: string;
  plural: string;
  namespace?: string;
}

export function collectionPath({ apiVersion, plural, namespace }: ResourceLocation): string {
  const scope = namespace ? `/namespaces/${segment('namespace', namespace)}` : '';
  return `${groupVersionPath(apiVersion)}${scope}/${plural}`;
}
