import { createHash, randomInt, X509Certificate } from 'node:crypto';
import type { ControlPlaneSpec } from '../apis/control-plane/control-plane-schema.ts';
import { addressOf, hostPort } from '../base/address.ts';
import { parseDuration } from '../base/duration.ts';
import { shellWord } from '../base/shell.ts';
import { inSeconds } from '../engine/conditions.ts';
import type { KubeClient } from '../kube/client.ts';
import { conditionOf } from '../kube/conditions.ts';
import { parseKubeconfig } from '../kube/kubeconfig-format.ts';
import { connectionFromSecret } from '../kube/kubeconfig.ts';
import type { KubeObject } from '../kube/objects.ts';
import { type Secret, secretOf, secretRef, textOfSecret } from '../kube/secrets.ts';
import { until } from '../kube/until.ts';
import { certificatesIn } from '../pki/certificates.ts';
import { JOINING_GROUP } from '../plane/features/workers/names.ts';
import type { Call } from './call.ts';
import { clientOf } from './host.ts';
import { OperatedPlane } from './operate.ts';
import { adminKubeconfig } from './plane-context.ts';
import type { Resource } from './subject.ts';
import { waitForApi, waitForReady } from './wait.ts';

// Bootstrap tokens, with which `kubeadm join` makes a machine a node of a plane.

const SYSTEM = 'kube-system';
const TYPE = 'bootstrap.kubernetes.io/token';
const CLUSTER_INFO = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'kube-public', name: 'cluster-info' };
const LONGEST_TTL = '30d';
const ALPHABET = 'abcdefghijklmnopqrstuvwxyz0123456789';

/** The fields of `token --list -o json`. */
export interface TokenSummary {
  id: string;
  /** Unset for one that lasts for ever, which only another tool makes. */
  expires?: string;
  description?: string;
}

/** The fields of `token -o json`. */
export interface Invitation {
  command: string;
  id: string;
  token: string;
  server: string;
  caCertHashes: string[];
  expires: string;
}

async function connect(
  call: Call,
  name: string,
  mustBeReady: boolean,
): Promise<{ client: KubeClient; plane: Resource; isOneHostNode: boolean }> {
  const operated = await OperatedPlane.find(call, name, {}, 'take nodes');
  const { host, subject, resource } = operated;
  if (!resource.spec?.nodes?.workers)
    throw new Error(
      `${subject.label} takes no worker nodes. Set spec.nodes.workers to {} in a plane of type k8s, or create one with --workers.`,
    );
  operated.requireAwake();
  const plane = await (mustBeReady
    ? waitForReady(call, host, subject, false)
    : waitForApi(call, host, subject, resource));
  const kubeconfig = await adminKubeconfig(call, host, subject, plane);
  const { type, hostname } = (resource.spec as ControlPlaneSpec).exposure ?? {};
  return {
    client: clientOf(call, connectionFromSecret(kubeconfig, `the kubeconfig of ${name}`)),
    plane,
    isOneHostNode: !host.local && type !== 'LoadBalancer' && hostname === undefined,
  };
}

const randomWord = (length: number): string =>
  Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');

/** As kubeadm takes it: of the CA's public key. */
function pinOf(cert: string): string {
  const key = new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' });
  return `sha256:${createHash('sha256').update(key).digest('hex')}`;
}

/** Returns once a node can use it. */
export async function createToken(call: Call, name: string, ttl = '24h'): Promise<Invitation> {
  const lifetimeMs = parseDuration(ttl);
  if (lifetimeMs < 1000 || lifetimeMs > parseDuration(LONGEST_TTL))
    throw new Error(
      `--ttl must be from 1s to ${LONGEST_TTL}. Whoever has the token can join as any node, so none lasts for ever.`,
    );
  const { client, plane, isOneHostNode } = await connect(call, name, true);
  const [id, secret] = [randomWord(6), randomWord(16)];
  const expires = inSeconds(new Date(Date.now() + lifetimeMs + 999));
  const entries = {
    'token-id': id,
    'token-secret': secret,
    expiration: expires,
    description: 'Made by planeyard token.',
    'usage-bootstrap-authentication': 'true',
    'usage-bootstrap-signing': 'true',
    'auth-extra-groups': JOINING_GROUP,
  };
  await client.create(
    { ...secretOf(SYSTEM, `bootstrap-token-${id}`, entries), type: TYPE },
    { signal: call.signal },
  );

  // The controller manager signs the plane's address with it, and kubeadm would look again only after 5 s.
  const signed = (info?: KubeObject & { data?: Record<string, string> }): string | undefined =>
    info?.data?.[`jws-kubeconfig-${id}`] && info.data.kubeconfig;
  const expired = AbortSignal.timeout(Math.min(lifetimeMs, 2 ** 31 - 1));
  const published = await until(client, CLUSTER_INFO, signed, AbortSignal.any([call.signal, expired])).catch(
    (error: unknown) => {
      throw expired.aborted
        ? new Error(`The token expired before ${name} could take it. Give a longer --ttl.`)
        : error;
    },
  );
  const { server: url = '', 'certificate-authority-data': ca = '' } =
    parseKubeconfig(published, 'kube-public/cluster-info').clusters[0]?.cluster ?? {};
  const [server, token] = [hostPort(addressOf(new URL(url))), `${id}.${secret}`];
  const caCertHashes = certificatesIn(Buffer.from(ca, 'base64').toString()).map(pinOf);
  const warning = conditionOf(plane, 'UnreachableForNodes')?.message;
  if (warning) call.note(`warning: ${name}: ${warning}`);
  if (isOneHostNode)
    call.note(
      `warning: nodes will dial ${server}, which is one node of the host. For a plane that is to outlast that node, set spec.exposure.hostname or use a LoadBalancer.`,
    );
  const pins = caCertHashes.map((pin) => `--discovery-token-ca-cert-hash ${pin}`).join(' ');
  return {
    command: `kubeadm join ${shellWord(server)} --token ${token} ${pins}`,
    id,
    token,
    server,
    caCertHashes,
    expires,
  };
}

/** Whoever made them, but for those that have expired. */
export async function listTokens(call: Call, name: string): Promise<TokenSummary[]> {
  const { client } = await connect(call, name, false);
  const secrets = await client.list<Secret>(secretRef(SYSTEM, ''), {
    namespace: SYSTEM,
    fieldSelector: `type=${TYPE}`,
    signal: call.signal,
  });
  return secrets
    .map((secret) => textOfSecret(secret))
    .map(({ 'token-id': id = '', expiration, description }) => ({ id, expires: expiration, description }))
    .filter(({ expires = '' }) => !(Date.parse(expires) <= Date.now()));
}

/** Takes an id or a whole token, and returns the id. Nodes that have joined with it stay. */
export async function revokeToken(call: Call, name: string, token: string): Promise<string> {
  const [, id] = /^([a-z0-9]{6})(\.[a-z0-9]{16})?$/.exec(token.trim()) ?? [];
  const see = `See them with: planeyard token ${name} --list`;
  if (!id) throw new Error(`--revoke takes a token, or the six characters before its dot. ${see}`);
  const { client } = await connect(call, name, false);
  const ref = secretRef(SYSTEM, `bootstrap-token-${id}`);
  if (!(await client.get(ref, { signal: call.signal })))
    throw new Error(`${name} has no token ${id}. ${see}`);
  await client.delete(ref, { signal: call.signal });
  // Without its signature, kubeadm stops before it asks for anything.
  const isUnsigned = (info?: KubeObject & { data?: Record<string, string> }): true | undefined =>
    info?.data?.[`jws-kubeconfig-${id}`] ? undefined : true;
  await until(
    client,
    CLUSTER_INFO,
    isUnsigned,
    AbortSignal.any([call.signal, AbortSignal.timeout(5000)]),
  ).catch(() => {});
  return id;
}
