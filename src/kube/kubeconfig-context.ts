import { messageOf } from '../base/errors.ts';
import { type Connection, parseServer } from './connection.ts';
import type { Kubeconfig, NamedCluster, NamedUser } from './kubeconfig-format.ts';

/** A context, with the cluster and the user that it names. */
export interface Selected {
  name: string;
  namespace?: string;
  cluster: NamedCluster['cluster'] & { server: string };
  userName: string;
  user: NamedUser['user'];
}

export function selectContext(config: Kubeconfig, wanted: string | undefined, origin: string): Selected {
  const name = wanted || config['current-context'];
  const context = config.contexts.find((entry) => entry.name === name)?.context;
  if (!name || !context) {
    const problem = name ? `has no context "${name}"` : 'has no current context';
    const known = config.contexts.map((entry) => entry.name).join(', ');
    throw new Error(
      `${origin} ${problem}. ${known ? `Choose one of: ${known}.` : 'It has no contexts; add one.'}`,
    );
  }
  const broken = (problem: string): Error =>
    new Error(`${origin} has a broken context "${name}". ${problem}`);

  const cluster = config.clusters.find((entry) => entry.name === context.cluster)?.cluster;
  if (!cluster?.server)
    throw broken(`Its cluster "${context.cluster ?? ''}" is missing or has no server; add it.`);
  try {
    parseServer(cluster.server);
  } catch (error) {
    throw broken(messageOf(error));
  }
  const userName = context.user ?? '';
  const user = userName ? config.users.find((entry) => entry.name === userName)?.user : {};
  if (!user) throw broken(`Its user "${userName}" is missing; add it.`);
  return {
    name,
    namespace: context.namespace,
    cluster: { ...cluster, server: cluster.server },
    userName,
    user,
  };
}

function headersOf(user: Selected['user']): Connection['headers'] {
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const login = user.username && Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64');
  // Node writes headers as Latin-1, and the server reads UTF-8.
  const encode = (value: string): string => Buffer.from(value).toString('latin1');
  const headers = {
    ...(login && { authorization: `Basic ${login}` }),
    ...(user.as && { 'impersonate-user': encode(user.as) }),
    ...(user['as-uid'] && { 'impersonate-uid': encode(user['as-uid']) }),
    ...(user['as-groups'] && { 'impersonate-group': user['as-groups'].map(encode) }),
    ...Object.fromEntries(
      extras.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values.map(encode)]),
    ),
  };
  return Object.keys(headers).length > 0 ? headers : undefined;
}

/** The part of a connection that needs no file, program or environment. */
export function embeddedConnection({ cluster, user, namespace }: Selected): Connection {
  const decode = (data?: string): string | undefined =>
    data ? Buffer.from(data, 'base64').toString() : undefined;
  return {
    server: cluster.server,
    ca: decode(cluster['certificate-authority-data']),
    tlsServerName: cluster['tls-server-name'],
    cert: decode(user['client-certificate-data']),
    key: decode(user['client-key-data']),
    token: user.token?.trim(),
    headers: headersOf(user),
    namespace,
  };
}
