import { toYaml } from '../../src/base/yaml.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { CONTROL_PLANE, POST_CREATE_HOOK } from '../../src/apis/control-plane/names.ts';
import { eventually } from './eventually.ts';

export const hookOf = (name: string, templates: object[], spec = {}, metadata = {}) => ({
  ...POST_CREATE_HOOK,
  metadata: { name, ...metadata },
  spec: { templates, ...spec },
});

/** A plane of type host runs nothing, so it is the cheapest one for a hook to hang on. */
export const hostPlane = (name: string, hooks: (string | object)[], spec = {}) => ({
  ...CONTROL_PLANE,
  metadata: { name },
  spec: {
    type: 'host',
    postCreateHooks: hooks.map((hook) => (typeof hook === 'string' ? { hookName: hook } : hook)),
    ...spec,
  },
});

export const configMap = (name: string, data = {}, namespace?: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});

export const documents = (...objects: object[]) => objects.map((object) => toYaml(object)).join('---\n');

/** Returns the plane once its status, for the spec as it is now, says this of the hook. */
export async function untilHook(host: KubeClient, plane: string, hook: string, expected: object) {
  let current: any;
  const look = async () => {
    current = await host.get({ ...CONTROL_PLANE, name: plane });
    const isCurrent = current?.status?.observedGeneration === current?.metadata.generation;
    return isCurrent && current?.status?.hooks?.find(({ name }) => name === hook);
  };
  await eventually(look).toMatchObject(expected);
  return current;
}

/** Makes a namespace one that runs something, though no pod comes of it. */
export const idleDeployment = (namespace: string) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace, name: 'theirs' },
  spec: {
    replicas: 0,
    selector: { matchLabels: { app: 'theirs' } },
    template: {
      metadata: { labels: { app: 'theirs' } },
      spec: { containers: [{ name: 'a', image: 'a.invalid/a' }] },
    },
  },
});
