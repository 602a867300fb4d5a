import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CRD_FILES, crdNameOf } from '../../src/plane/features/ocm/crd-files.ts';
import { DEFAULT_OCM_VERSION } from '../../src/plane/features/ocm/programs.ts';
import { dataOfSecret } from '../../src/kube/secrets.ts';

const OPERATOR_API = 'operator.open-cluster-management.io/v1';

export const clusterManager = (name: string, spec: object = {}) => ({
  apiVersion: OPERATOR_API,
  kind: 'ClusterManager',
  metadata: { name },
  spec,
});
export const klusterlet = (name: string, spec: object = {}) => ({
  ...clusterManager(name, spec),
  kind: 'Klusterlet',
});

export const secretOf = (namespace: string, name: string, texts: Record<string, string>) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { namespace, name },
  data: dataOfSecret(texts),
});

const KINDS = ['ManagedCluster', 'ManagedClusterSet', 'ManifestWork', 'AppliedManifestWork'];

/** A CRD with the name of one of OCM's, which takes any object. */
export function standInCrd(file: string) {
  const name = crdNameOf(file);
  const [plural = '', ...group] = name.split('.');
  const kind = KINDS.find((known) => `${known.toLowerCase()}s` === plural) ?? `X${plural}`;
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const version = { name: kind === 'ManagedClusterSet' ? 'v1beta2' : 'v1', served: true, storage: true };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name },
    spec: {
      group: group.join('.'),
      scope: kind === 'ManifestWork' ? 'Namespaced' : 'Cluster',
      names: { plural, kind },
      versions: [{ ...version, schema: { openAPIV3Schema } }],
      conversion: plural.endsWith('addons') ? { strategy: 'Webhook', caBundle: '{{ .Bundle }}' } : undefined,
    },
  };
}

/** Fills a folder for PLANEYARD_ARTIFACTS. */
export async function writeStandInCrds(artifacts: string) {
  const folder = join(artifacts, `ocm/v${DEFAULT_OCM_VERSION}`);
  await mkdir(folder, { recursive: true });
  for (const file of [...CRD_FILES.hub.files, ...CRD_FILES.managed.files])
    await writeFile(join(folder, file), JSON.stringify(standInCrd(file)));
}
