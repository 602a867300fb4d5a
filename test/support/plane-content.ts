import type { KubeClient } from '../../src/kube/client.ts';
import { textOfSecret } from '../../src/kube/secrets.ts';

export const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
export const SECRET = { apiVersion: 'v1', kind: 'Secret' };
export const inDefault = (kind: typeof SECRET, name: string) => ({ ...kind, namespace: 'default', name });

export function putNote(plane: KubeClient, name: string, text: string): Promise<any> {
  return plane.apply({ ...CONFIG_MAP, metadata: { namespace: 'default', name }, data: { text } });
}

export function putPassword(plane: KubeClient, password: string) {
  const data = { password: btoa(password) };
  return plane.apply({ ...SECRET, metadata: { namespace: 'default', name: 'login' }, data });
}

export async function passwordIn(plane: KubeClient) {
  return textOfSecret(await plane.get(inDefault(SECRET, 'login'))).password;
}

export async function notesIn(plane: KubeClient): Promise<Record<string, string>> {
  const maps: any[] = await plane.list(CONFIG_MAP, { namespace: 'default' });
  return Object.fromEntries(
    maps.flatMap(({ metadata, data }) => (data.text ? [[metadata.name, data.text]] : [])),
  );
}
