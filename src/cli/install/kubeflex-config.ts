import { HOSTNAME } from '../../apis/schema/components.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { namespaceRef } from '../../operator/names.ts';
import { KUBEFLEX_NAMESPACE } from '../../use-cases/kflex.ts';

export interface KflexInitOptions {
  createKind?: boolean;
  domain?: string;
  externalPort?: string;
  hostContainerName?: string;
}

const CONFIG = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  namespace: KUBEFLEX_NAMESPACE,
  name: 'kubeflex-config',
};
const DEFAULTS = { domain: 'localtest.me', externalPort: '9443', hostContainer: 'kubeflex-control-plane' };

/** The keys of KubeFlex's ConfigMap that the flags of `kflex init` set. */
export function kubeflexSettingsOf(options: KflexInitOptions): Record<string, string> {
  const { createKind, domain, externalPort, hostContainerName: hostContainer } = options;
  if (createKind) {
    throw new Error(
      'planeyard makes no kind cluster. Make it with "kind create cluster" and run this without --create-kind, or do without a cluster: planeyard up',
    );
  }
  for (const [flag, name] of [
    ['--domain', domain],
    ['--host-container-name', hostContainer],
  ])
    if (name !== undefined && !HOSTNAME.test(name))
      throw new Error(`${flag} takes a DNS name, not "${name}".`);
  if (externalPort !== undefined && !(/^[1-9]\d*$/.test(externalPort) && Number(externalPort) < 2 ** 16))
    throw new Error(`--external-port takes a number from 1 to 65535, not "${externalPort}".`);
  return {
    ...(domain && { domain }),
    ...(externalPort && { externalPort }),
    ...(hostContainer && { hostContainer }),
  };
}

/** With this ConfigMap, planes are exposed as KubeFlex exposes them. Keys that are not asked for keep their values. */
export async function writeKubeflexConfig(
  client: KubeClient,
  asked: Record<string, string>,
  isOpenShift: boolean,
  signal: AbortSignal,
): Promise<void> {
  const { namespace, name, ...kind } = CONFIG;
  if (!(await client.get(namespaceRef(namespace), { signal })))
    await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, { signal });
  if (await client.get<KubeObject>(CONFIG, { signal }))
    await client.patch(CONFIG, { data: asked }, { signal });
  else {
    const data = { ...DEFAULTS, isOpenShift: String(isOpenShift), ...asked };
    await client.create({ ...kind, metadata: { namespace, name }, data }, { signal });
  }
}
