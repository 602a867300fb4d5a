import { messageOf } from '../../../base/errors.ts';
import { asCount, Fact } from '../../../engine/facts.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { Connection } from '../../../kube/connection.ts';
import { connectionFromSecret, renderKubeconfig } from '../../../kube/kubeconfig.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { binding, clusterRole } from '../../../kube/rbac.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { type Account, currentToken } from '../../../parts/account-token.ts';
import type { PlaneContext, PlaneEnvironment } from '../../../parts/environment.ts';
import { type ControlPlane, DEFAULT_TOKEN_SECONDS } from '../control-plane-schema.ts';
import { ADMIN_SECRET } from '../layout.ts';

const TOKEN_SECONDS = new Fact('token.seconds', asCount);
const ANSWER_TIMEOUT_MS = 10_000;

/** What the spec asks for, within what a TokenRequest may. */
export function tokenSecondsOf({ spec }: ControlPlane): number {
  return Math.min(Math.max(spec.tokenExpirationSeconds ?? DEFAULT_TOKEN_SECONDS, 600), 2 ** 32);
}

export function adminBinding(name: string, { namespace, name: account }: Account): Manifest {
  return binding(name, clusterRole('cluster-admin', []), {
    kind: 'ServiceAccount',
    namespace,
    name: account,
  });
}

/** What the plane's kubeconfig Secret holds now, if that is usable. */
export async function storedAccess({
  namespace,
  targets,
}: PlaneEnvironment): Promise<Connection | undefined> {
  const text = textOfSecret(await targets.host.read<Secret>(secretRef(namespace, ADMIN_SECRET.name)))[
    ADMIN_SECRET.inClusterKey
  ];
  try {
    return text ? connectionFromSecret(text, 'a kubeconfig of ours') : undefined;
  } catch {
    return undefined;
  }
}

export interface TokenSource {
  client: KubeClient;
  account: Account;
  /** What the kubeconfig says of the cluster. */
  cluster: Pick<Connection, 'server' | 'ca' | 'tlsServerName'>;
  keys: string[];
  /** Undefined for a token that the cluster no longer takes. */
  held: string | undefined;
}

/** Keeps a young token of the account in the plane's kubeconfig Secret, and returns it. */
export async function keepAdminToken(
  context: PlaneContext,
  plane: ControlPlane,
  source: TokenSource,
): Promise<string> {
  const { namespace, targets } = context.env;
  const { name } = plane.metadata;
  const seconds = tokenSecondsOf(plane);
  const held = TOKEN_SECONDS.get(context) === seconds ? source.held : undefined;
  const { token, due } = await currentToken(source.client, source.account, seconds, held);
  if (due) context.wakeAt(due);
  const { server, ca = '', tlsServerName } = source.cluster;
  const kubeconfig = renderKubeconfig({
    server,
    ca,
    tlsServerName,
    token,
    names: { cluster: name, user: name, context: name },
  });
  // It is in no inventory and goes with the namespace, so it outlasts all that is removed by its token.
  await targets.host.apply(
    { own: () => Promise.resolve() },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace, name: ADMIN_SECRET.name },
      data: dataOfSecret(Object.fromEntries(source.keys.map((key) => [key, kubeconfig]))),
    },
  );
  await TOKEN_SECONDS.set(context, seconds);
  return token;
}

/** Takes an identity, a right and the store. Returns the cluster's version. */
export async function probe(client: KubeClient, signal: AbortSignal): Promise<string> {
  const ask = <T>(path: string): Promise<T> =>
    client.request<T>({ path, timeoutMs: ANSWER_TIMEOUT_MS, signal });
  try {
    await ask('/api/v1/namespaces/kube-system');
    return (await ask<{ gitVersion: string }>('/version')).gitVersion.replace(/^v/, '');
  } catch (error) {
    throw new Error(`the API does not answer: ${messageOf(error)}`, { cause: error });
  }
}
