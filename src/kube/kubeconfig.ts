import { readFile } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { hostPort } from '../base/address.ts';
import { messageOf } from '../base/errors.ts';
import { unlessMissing } from '../base/files.ts';
import { SECRET_LIMITS } from '../base/yaml-limits.ts';
import { toYaml } from '../base/yaml.ts';
import { type Connection, type Credentials, type CredentialSource, proxyForServer } from './connection.ts';
import { oidcCredentials, tokenFileCredentials } from './credentials.ts';
import { execCredentials } from './exec-plugin.ts';
import { embeddedConnection, type Selected, selectContext } from './kubeconfig-context.ts';
import { type Kubeconfig, parseKubeconfig } from './kubeconfig-format.ts';
import { readKubeconfigSource } from './kubeconfig-source.ts';

export type { Kubeconfig } from './kubeconfig-format.ts';

const USER_FILES = ['client-certificate', 'client-key', 'tokenFile'] as const;
const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Stands for a pod's own service account, unless the kubeconfig has a context of this name. */
export const IN_CLUSTER = 'in-cluster';

const toBase64 = (text?: string): string | undefined => text && Buffer.from(text).toString('base64');

function cannotRead(what: string): (error: unknown) => never {
  return (error) => {
    throw new Error(`Cannot read ${what}: ${messageOf(error)}`, { cause: error });
  };
}

async function loadFile(file: string): Promise<Kubeconfig> {
  const { text } = await readKubeconfigSource(file).catch(cannotRead(`the kubeconfig ${file}`));
  const config = parseKubeconfig(text, file);
  const beside = (path: string): string => resolve(dirname(file), path);
  for (const { cluster } of config.clusters) {
    cluster['certificate-authority'] &&= beside(cluster['certificate-authority']);
  }
  for (const { user } of config.users) {
    for (const field of USER_FILES) user[field] &&= beside(user[field]);
    // A bare command is looked up on PATH.
    if (user.exec?.command.includes(sep)) user.exec.command = beside(user.exec.command);
  }
  return config;
}

function firstOfEachName<Entry extends { name: string }>(entries: Entry[]): Entry[] {
  const byName = new Map<string, Entry>();
  for (const entry of entries) if (!byName.has(entry.name)) byName.set(entry.name, entry);
  return [...byName.values()];
}

/** Merges files as kubectl does: the first to define a name wins, and missing files are skipped. */
export async function loadKubeconfig(files: string[]): Promise<Kubeconfig> {
  const configs = await Promise.all(files.map(loadFile));
  return {
    'current-context': configs.map((config) => config['current-context']).find(Boolean),
    clusters: firstOfEachName(configs.flatMap((config) => config.clusters)),
    users: firstOfEachName(configs.flatMap((config) => config.users)),
    contexts: firstOfEachName(configs.flatMap((config) => config.contexts)),
  };
}

function credentialSourceOf(
  { userName, user, cluster }: Selected,
  connection: Connection,
  env: NodeJS.ProcessEnv,
): CredentialSource | undefined {
  if (user.tokenFile) return tokenFileCredentials(user.tokenFile, user.token);
  // As in kubectl, credentials that are written down win over a plugin.
  if (connection.token || connection.cert || user.username) return undefined;
  if (user.exec) {
    const { extensions, 'certificate-authority': _, ...described } = cluster;
    const config = extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension;
    const info = { ...described, 'certificate-authority-data': toBase64(connection.ca), config };
    return execCredentials(user.exec, { env, cluster: info });
  }
  const provider = user['auth-provider'];
  if (!provider) return undefined;
  if (provider.name === 'oidc') return oidcCredentials(userName, provider.config?.['id-token']);
  throw new Error(
    `User "${userName}" has the auth-provider "${provider.name}", which Kubernetes has removed. Use your provider's exec plugin.`,
  );
}

/** For the user's own kubeconfig, which may read files and run plugins. The default is its current context. */
export async function connectionOf(
  config: Kubeconfig,
  env: NodeJS.ProcessEnv,
  contextName?: string,
): Promise<Connection> {
  if (contextName === IN_CLUSTER && !config.contexts.some(({ name }) => name === IN_CLUSTER)) {
    const own = await inClusterConnection(env);
    if (own) return own;
    throw new Error(
      `"${IN_CLUSTER}" is the cluster of the pod that planeyard runs in, and this is no pod, or one with no service-account token. Set automountServiceAccountToken, or name a context.`,
    );
  }
  const selected = selectContext(config, contextName, 'The kubeconfig');
  const { cluster, user } = selected;
  const read = async (field: string, path?: string): Promise<string | undefined> =>
    path ? readFile(path, 'utf8').catch(cannotRead(`the ${field} of context "${selected.name}"`)) : undefined;

  const connection = embeddedConnection(selected);
  connection.ca ??= await read('certificate-authority', cluster['certificate-authority']);
  connection.cert ??= await read('client-certificate', user['client-certificate']);
  connection.key ??= await read('client-key', user['client-key']);
  connection.insecure = cluster['insecure-skip-tls-verify'];
  if (connection.insecure && connection.ca) {
    throw new Error(
      `Context "${selected.name}" has both a certificate authority and insecure-skip-tls-verify. Remove one.`,
    );
  }
  connection.proxyUrl = cluster['proxy-url'] || proxyForServer(connection.server, env);
  if (cluster['proxy-url']) connection.hasOwnProxy = true;
  connection.credentials = credentialSourceOf(selected, connection, env);
  return connection;
}

/** The pod's own service account, or undefined outside a pod and in one that mounts no token. */
export async function inClusterConnection(
  env: NodeJS.ProcessEnv,
  folder = SERVICE_ACCOUNT_FOLDER,
): Promise<Connection | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port) return undefined;
  const [token, ca, namespace] = await Promise.all(
    ['token', 'ca.crt', 'namespace'].map((file) => unlessMissing(readFile(join(folder, file), 'utf8'))),
  );
  if (token === undefined) return undefined;
  const server = `https://${hostPort({ host, port: Number(port) })}`;
  return {
    server,
    ca,
    namespace: namespace?.trim(),
    proxyUrl: proxyForServer(server, env),
    credentials: tokenFileCredentials(join(folder, 'token')),
  };
}

/**
 * For a kubeconfig that someone else wrote: it may not run a program, read our files, or divert or weaken TLS.
 * `origin` says where it came from, such as `Secret demo/kubeconfig`. `beside` has that Secret's other keys.
 */
export function connectionFromSecret(
  text: string,
  origin: string,
  beside: Partial<Record<string, string>> = {},
): Connection {
  const config = parseKubeconfig(text, origin, SECRET_LIMITS);
  // As in OCM, tls.crt and tls.key may supply the client certificate.
  for (const { user } of config.users) {
    for (const [field, key] of [
      ['client-certificate', 'tls.crt'],
      ['client-key', 'tls.key'],
    ] as const) {
      if (!beside[key] || (user[field] ? user[field] !== key : user.token)) continue;
      user[`${field}-data`] ||= toBase64(beside[key]);
      delete user[field];
    }
  }
  const refuse = (place: string, entry: Record<string, unknown>, fields: string[]): void => {
    const field = fields.find((candidate) => entry[candidate]);
    if (!field) return;
    throw new Error(
      `${origin}: ${place}.${field} is not allowed in a kubeconfig from a Secret. Remove it, and embed the CA and a token or client certificate.`,
    );
  };
  for (const [index, { cluster }] of config.clusters.entries()) {
    refuse(`clusters[${index}].cluster`, cluster, [
      'certificate-authority',
      'proxy-url',
      'insecure-skip-tls-verify',
    ]);
  }
  for (const [index, { user }] of config.users.entries()) {
    refuse(`users[${index}].user`, user, ['exec', 'auth-provider', ...USER_FILES]);
  }
  const onlyContext = config.contexts.length === 1 ? config.contexts[0]?.name : undefined;
  return embeddedConnection(selectContext(config, config['current-context'] || onlyContext, origin));
}

export interface KubeconfigContent extends Credentials {
  server: string;
  ca: string;
  tlsServerName?: string;
  names: { cluster: string; user: string; context: string };
}

/** A kubeconfig with one context and everything embedded. */
export function renderKubeconfig({
  server,
  ca,
  cert,
  key,
  token,
  tlsServerName,
  names,
}: KubeconfigContent): string {
  const cluster = { server, 'certificate-authority-data': toBase64(ca), 'tls-server-name': tlsServerName };
  const user = { 'client-certificate-data': toBase64(cert), 'client-key-data': toBase64(key), token };
  const config: Kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: names.cluster, cluster }],
    users: [{ name: names.user, user }],
    contexts: [{ name: names.context, context: { cluster: names.cluster, user: names.user } }],
    'current-context': names.context,
  };
  return toYaml(config);
}
