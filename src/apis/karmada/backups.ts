// The CLI loads this file, so it imports no code.

interface Spec {
  components?: { etcd?: { external?: object } } & Partial<
    Record<ApiServer, { extraArgs?: Record<string, string> }>
  >;
}

const API_SERVERS = ['karmadaAPIServer', 'karmadaAggregatedAPIServer', 'karmadaSearch'] as const;
type ApiServer = (typeof API_SERVERS)[number];

/** Why an instance has no backups, restores or clones, if it has none. It follows the instance's name. */
export function whyNotBackedUp(spec: object | undefined): string | undefined {
  const { components = {} } = (spec ?? {}) as Spec;
  if (components.etcd?.external) return 'has an external etcd, which planeyard never contacts';
  const flag = API_SERVERS.flatMap((server) => Object.keys(components[server]?.extraArgs ?? {})).find(
    (name) => /^etcd[-_](prefix|servers)/.test(name),
  );
  return flag && `sets ${flag}, which puts its data where planeyard does not look`;
}
