import type { KubeObject, Manifest, ObjectRef } from './objects.ts';

export interface Secret extends KubeObject {
  data?: Record<string, string>;
}

export function secretRef(namespace: string, name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Secret', namespace, name };
}

export function secretOf(namespace: string, name: string, texts: Record<string, string>): Manifest {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name }, data: dataOfSecret(texts) };
}

function recode(
  values: Record<string, string>,
  from: BufferEncoding,
  to: BufferEncoding,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, Buffer.from(value, from).toString(to)]),
  );
}

export function textOfSecret(secret: Secret | undefined): Record<string, string> {
  return recode(secret?.data ?? {}, 'base64', 'utf8');
}

export function dataOfSecret(text: Record<string, string>): Record<string, string> {
  return recode(text, 'utf8', 'base64');
}
