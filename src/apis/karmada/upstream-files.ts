import { type Karmada, type KarmadaResourceSpec } from './karmada-schema.ts';
import { KUBECONFIG_KEY } from '../../plane/features/karmada/spec.ts';
import type { CommonSettings } from './component-schema.ts';
import { prefixOf } from './names.ts';

// karmada-operator mounts whole Secrets at fixed paths, and users' settings count on that. A component of ours gets
// the keys that its settings name, and no others.

/** By their fields, how the names of the components' workloads end. */
const WORKLOADS: Record<string, string> = {
  karmadaAggregatedAPIServer: 'aggregated-apiserver',
  kubeControllerManager: 'kube-controller-manager',
  karmadaControllerManager: 'controller-manager',
  karmadaScheduler: 'scheduler',
  karmadaWebhook: 'webhook',
  karmadaMetricsAdapter: 'metrics-adapter',
  karmadaDescheduler: 'descheduler',
  karmadaSearch: 'search',
};

/** As a whole value, or as an item of one. */
const PATH =
  /(?<=^|[,=])(\/etc\/karmada\/(?:pki\/etcd-client|pki|config))\/([\w-]+\.(?:crt|key|config))(?=$|[,:])/g;

type ApiServer = NonNullable<NonNullable<KarmadaResourceSpec['components']>['karmadaAPIServer']>;
type Settings = CommonSettings & Pick<ApiServer, 'extraVolumeMounts'>;

/** The spec, with `files` and `extraVolumes` for what it takes from karmada-operator's pods. */
export function withUpstreamFiles({ metadata, spec = {} }: Karmada): KarmadaResourceSpec {
  if (!spec.components) return spec;
  const prefix = prefixOf(metadata.name);
  const { etcd, ...components } = spec.components;
  const certificates = `${prefix}-cert`;
  // An external etcd's Secret may be in another namespace, and our copy is not.
  const etcdKeys = `${prefix}-etcd-cert${etcd?.external ? '-copy' : ''}`;
  const filled = Object.entries(components).map(([field, settings]) => {
    const secrets = {
      '/etc/karmada/pki': certificates,
      '/etc/karmada/pki/etcd-client': etcdKeys,
      '/etc/karmada/config': WORKLOADS[field] && `${prefix}-${WORKLOADS[field]}-config`,
    };
    const volumes = { 'apiserver-cert': certificates, 'etcd-client-cert': etcdKeys };
    return [field, settings && withVolumes(withFiles(settings, secrets), volumes)] as const;
  });
  return { ...spec, components: { etcd, ...Object.fromEntries(filled) } };
}

function withFiles(settings: Settings, secrets: Record<string, string | undefined>): Settings {
  const mounts = (settings.extraVolumeMounts ?? []).map(({ mountPath }) =>
    `${String(mountPath)}/`.replace(/\/+$/, '/'),
  );
  const files: NonNullable<Settings['files']> = {};
  const extraArgs = Object.entries(settings.extraArgs ?? {}).map(([flag, value]) => {
    const named = value.replace(PATH, (path, folder: string, written: string) => {
      const name = secrets[folder];
      const isKubeconfig = folder.endsWith('/config');
      if (!name || isKubeconfig !== (written === KUBECONFIG_KEY)) return path;
      if (mounts.some((mount) => `${path}/`.startsWith(mount))) return path;
      // There that leaf's key signs the tokens. Here it is renewed, and they have a key of their own.
      const key = /^service.account/.test(flag) && written === 'karmada.key' ? 'sa.key' : written;
      const file = `${folder.slice(folder.lastIndexOf('/') + 1)}.${key}`;
      files[file] = { secretKeyRef: { name, key } };
      return `file:${file}`;
    });
    return [flag, named] as const;
  });
  if (Object.keys(files).length === 0) return settings;
  return { ...settings, extraArgs: Object.fromEntries(extraArgs), files: { ...files, ...settings.files } };
}

/** The API server's sidecars and further mounts may name a volume that they did not declare. */
function withVolumes(settings: ApiServer, secrets: Record<string, string>): ApiServer {
  const { extraVolumes = [], extraVolumeMounts, sidecarContainers = [] } = settings;
  const mounts = [extraVolumeMounts, ...sidecarContainers.map(({ volumeMounts }) => volumeMounts)].flat();
  const isNamed = (list: unknown[], name: string): boolean =>
    list.some((it) => (it as { name?: string } | undefined)?.name === name);
  const missing = Object.entries(secrets)
    .filter(([name]) => isNamed(mounts, name) && !isNamed(extraVolumes, name))
    .map(([name, secretName]) => ({ name, secret: { secretName } }));
  return missing.length > 0 ? { ...settings, extraVolumes: [...extraVolumes, ...missing] } : settings;
}
