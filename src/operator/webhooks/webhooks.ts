import { EventEmitter } from 'node:events';
import { createServer, type Server } from 'node:https';
import type { ApiGroup, Hosting } from '../../apis/api-group.ts';
import { convert, type ResourceDefinition } from '../../apis/schema/crd.ts';
import type { Kind, KubeObject, OwnerReference } from '../../kube/objects.ts';
import { secretRef } from '../../kube/secrets.ts';
import { issueLeaf, type KeyPair, type LeafRequest } from '../../pki/certificates.ts';
import { renewalTime } from '../../pki/renewal.ts';
import { keepObject } from '../keep-object.ts';
import { listen } from '../listen.ts';
import { WEBHOOK_CONFIGURATION, WEBHOOK_SECRET } from '../names.ts';
import { ensureNamespace } from '../namespace.ts';
import { sharedAuthorities } from './authorities.ts';
import { type Convert, reviewListener, type Validate } from './review.ts';
import { type ClientConfig, CONVERT_PATH, type Route, VALIDATE_PATH } from './route.ts';

/** One replica's webhook server. */
export interface Webhooks {
  /** Unset if it serves none. */
  endpoint?: ClientConfig & { caBundle: string };
  /** The same, for the conversion between a kind's versions. */
  converter?: ClientConfig & { caBundle: string };
  /** Emits `change` when the CAs do. */
  changes: EventEmitter;
  /** For the objects that go when the install does. */
  ownerReferences?: OwnerReference[];
}

type WebhookOptions = Pick<Hosting, 'client' | 'log' | 'signal' | 'namespace' | 'policy'> & {
  /** Set in a pod, whose namespace exists. */
  inCluster?: boolean;
  ownerReferences?: OwnerReference[];
};

// Longer than the API server's 90 s. If we hung up first, a review that it was just sending would fail.
const IDLE_MS = 120_000;
const LEAF_LIFETIME_MS = 90 * 24 * 3_600_000;

/** Serves the groups' `validate` and their conversions until the signal. Every replica does; `registerWebhooks` is the leader's part. */
export async function startWebhooks(
  apis: ApiGroup[],
  route: Route | undefined,
  options: WebhookOptions,
): Promise<Webhooks> {
  const { client, log, signal, namespace, policy, ownerReferences } = options;
  const webhooks: Webhooks = { ownerReferences, changes: new EventEmitter() };
  const kinds = apis.flatMap((api) => (api.validate ? api.definitions.map(({ kind }) => kind) : []));
  if (kinds.length === 0) return webhooks;
  if (!route) {
    const detail =
      "The API server cannot reach this process, so only the CRDs' own rules are checked at admission. " +
      "What breaks the operator's policy or another object's rules is stored, and shows only later, in status. " +
      (apis.some((api) => api.definitions.some(({ older }) => older))
        ? "Nor can versions be converted, so only each kind's stored one is served. "
        : '') +
      'Give --webhook-url https://HOST:PORT, an address of this process that the API server can reach.';
    log.warn({ kinds, detail }, 'no webhook registered');
    return webhooks;
  }

  const defines = (object: Kind) => (definition: ResourceDefinition) =>
    definition.kind === object.kind && object.apiVersion.startsWith(`${definition.group}/`);
  const validate: Validate = async (object, previous) => {
    const api = apis.find(({ definitions }) => definitions.some(defines(object)));
    return (await api?.validate?.(object, { client, policy }, previous)) ?? [];
  };
  const toVersion: Convert = (object, apiVersion) => {
    const definition = apis.flatMap((api) => api.definitions).find(defines(object));
    if (!definition)
      throw new Error(`planeyard does not serve ${object.kind}. Add its group to --controllers.`);
    return convert(definition, object, apiVersion);
  };
  const server = createServer({ keepAliveTimeout: IDLE_MS }, reviewListener(validate, log, toVersion));
  const port = await listenAsBefore(server, route, options);
  const request: LeafRequest = {
    commonName: 'planeyard-webhook',
    usages: ['server'],
    names: [route.name],
    algorithm: 'ECDSA-P256',
    lifetimeMs: LEAF_LIFETIME_MS,
  };
  let leaf: KeyPair | undefined;
  const renew = async (): Promise<void> => {
    if (!options.inCluster) await ensureNamespace(client, namespace, signal);
    const { trusted, signer } = await sharedAuthorities(client, { namespace, ownerReferences }, signal);
    if (!leaf || (renewalTime(signer, leaf, request)?.getTime() ?? 0) <= Date.now()) {
      leaf = await issueLeaf(signer, request);
      server.setSecureContext(leaf);
    }
    const caBundle = Buffer.from(trusted.map(({ cert }) => cert).join('')).toString('base64');
    if (caBundle === webhooks.endpoint?.caBundle) return;
    webhooks.endpoint = { ...route.clientConfig(port, VALIDATE_PATH), caBundle };
    webhooks.converter = { ...route.clientConfig(port, CONVERT_PATH), caBundle };
    webhooks.changes.emit('change');
  };
  await keepObject(secretRef(namespace, WEBHOOK_SECRET), renew, options);
  log.info({ host: route.listen.host, port }, 'serving webhooks');
  return webhooks;
}

/** Where any port will do, the one that is registered already saves a write. */
async function listenAsBefore(server: Server, route: Route, options: WebhookOptions): Promise<number> {
  const { client, signal } = options;
  const on = (port: number): Promise<number> =>
    listen(server, { ...route.listen, port }, '--webhook-address', signal);
  if (route.listen.port !== 0) return on(route.listen.port);
  const stored = await client.get<KubeObject & { webhooks?: { clientConfig: { url?: string } }[] }>(
    WEBHOOK_CONFIGURATION,
    { signal },
  );
  const earlier = URL.parse(stored?.webhooks?.[0]?.clientConfig.url ?? '')?.port;
  return on(Number(earlier ?? 0)).catch(() => on(0));
}
