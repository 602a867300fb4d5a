import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { isApiError } from '../kube/api-error.ts';
import { type Connection, parseServer } from '../kube/connection.ts';
import { connectionOf, loadKubeconfig, renderKubeconfig } from '../kube/kubeconfig.ts';
import type { Call } from './call.ts';
import { clientOf } from './host.ts';
import { cannot } from './kubeconfig/file.ts';

export interface AdoptedOptions {
  adoptedContext?: string;
  adoptedKubeconfig?: string;
  urlOverride?: string;
}

export interface BootstrapAccess {
  /** Has everything embedded, since the operator may read no file and run no plugin. */
  kubeconfig: string;
  server: string;
  isLoopback: boolean;
}

const REVIEW_PATIENCE_MS = 5000;

function checkOverride(text: string): void {
  parseServer(text);
  if (/[@?#]/.test(text))
    throw new Error('--url-override takes https://HOST:PORT, with no user, query or fragment.');
}

/** Only a refusal counts, since the host may reach a cluster that this machine cannot. */
async function checkAdmin(call: Call, connection: Connection, context: string): Promise<void> {
  const body = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SelfSubjectAccessReview',
    spec: { resourceAttributes: { verb: '*', group: '*', resource: '*' } },
  };
  const allowed = await clientOf(call, connection)
    .request<{ status: { allowed: boolean } }>({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      body,
      timeoutMs: REVIEW_PATIENCE_MS,
      signal: call.signal,
    })
    .then(
      ({ status }) => status.allowed,
      (error: unknown) => !isApiError(error, 401, 403),
    );
  if (!allowed)
    throw new Error(
      `The cluster of context "${context}" does not grant cluster-admin to its user. Use a context of a cluster-admin.`,
    );
}

/** The user's own way into the cluster to adopt, which the operator uses once. */
export async function bootstrapAccess(call: Call, options: AdoptedOptions): Promise<BootstrapAccess> {
  const { adoptedKubeconfig: file, adoptedContext, urlOverride } = options;
  if (urlOverride) checkOverride(urlOverride);
  // The current context of the user's usual kubeconfig is the host or a plane.
  if (!file && !adoptedContext)
    throw new Error('Name the cluster to adopt, with --adopted-context or --adopted-kubeconfig.');
  if (file) await stat(file).catch(cannot('read', file));
  const config = await loadKubeconfig(file ? [resolve(file)] : call.settings.kubeconfigFiles);
  const context = adoptedContext || config['current-context'] || '';
  const connection = await connectionOf(config, call.settings.env, context);
  const refuse = (problem: string): Error => new Error(`Context "${context}" cannot be adopted: ${problem}`);
  if (connection.insecure)
    throw refuse("it has insecure-skip-tls-verify, and the operator checks TLS. Give it the cluster's CA.");
  if (connection.headers)
    throw refuse('it impersonates or has a password. Use a token, a client certificate or a plugin.');
  const { token, cert, key } = (await connection.credentials?.get()) ?? connection;
  if (!token && !(cert && key)) throw refuse('its user has no credentials. Log in to the cluster first.');
  await checkAdmin(call, connection, context);

  const { url: server, host } = parseServer(urlOverride || connection.server);
  const { ca = '', tlsServerName } = connection;
  const names = { cluster: context, user: context, context };
  return {
    kubeconfig: renderKubeconfig({ server, ca, tlsServerName, token, cert, key, names }),
    server,
    isLoopback: /^(localhost|127\.[\d.]+|::1|0\.0\.0\.0)$/.test(host),
  };
}
