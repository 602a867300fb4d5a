import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { httpsUrl } from '../../base/address.ts';
import { messageOf } from '../../base/errors.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import { keyOf, type Manifest, refOf } from '../../kube/objects.ts';
import { createAuthority, issueLeaf } from '../../pki/certificates.ts';
import { applyToCluster } from '../apply.ts';
import type { Call } from '../call.ts';
import type { ReadManifest } from '../manifests/read-manifests.ts';
import { type Lease, randomName } from './lease.ts';

export interface WebhookOptions {
  handler?: RequestListener;
  host?: string;
  port?: number;
  /** The names of CRDs that are to be converted at `/convert`, whatever their manifests say. */
  convert?: string[];
}

export interface WebhookServing {
  host: string;
  port: number;
  cert: string;
  key: string;
  ca: string;
  certDir: string;
}

interface ClientConfig {
  service?: { namespace: string; name: string; path?: string };
}
type Conversion = {
  strategy?: string;
  webhook?: { clientConfig?: ClientConfig; conversionReviewVersions?: string[] };
};

const CRD = 'CustomResourceDefinition';
const ADMISSION_KINDS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];
const LIFETIME_MS = 30 * 24 * 3_600_000;
const LOOK_AGAIN_MS = 10;
const LONGEST_LOOK_MS = 10_000;

const isAdmission = ({ object }: ReadManifest): boolean => ADMISSION_KINDS.includes(object.kind);

/** Webhooks that the test's own process serves, in place of the Services that their manifests name. */
export class LocalWebhooks {
  private constructor(
    readonly serving: WebhookServing,
    private readonly options: WebhookOptions,
    private readonly server: Server,
  ) {}

  static async open(lease: Lease, options: WebhookOptions, isLocal: boolean): Promise<LocalWebhooks> {
    const { handler, host = '127.0.0.1' } = options;
    if (!isLocal && options.host === undefined)
      throw new Error(
        "A plane in a hosting cluster cannot reach this machine's loopback. Give an address that its pods can reach in webhooks.host.",
      );
    const [algorithm, lifetimeMs] = ['ECDSA-P256', LIFETIME_MS] as const;
    const authority = await createAuthority({ commonName: 'webhooks-ca', algorithm });
    const pair = await issueLeaf(authority, {
      commonName: 'webhooks',
      usages: ['server'],
      names: [host],
      algorithm,
      lifetimeMs,
    });
    // The names that controller-runtime looks for.
    await lease.write('webhooks/tls.key', pair.key);
    const certDir = dirname(await lease.write('webhooks/tls.crt', pair.cert));

    const server = createServer(pair, handler).on('connection', (socket) =>
      (socket as unknown as Server).unref(),
    );
    let { port } = options;
    // With a port and no handler, the user's server may be there already.
    if (handler || port === undefined) {
      await once(server.listen(port ?? 0, host).unref(), 'listening').catch((cause: unknown) => {
        throw new Error(
          `The webhooks cannot listen: ${messageOf(cause)}. Check webhooks.host and webhooks.port.`,
          { cause },
        );
      });
      ({ port } = server.address() as AddressInfo);
      if (!handler) await once(server.close(), 'close');
    }
    return new LocalWebhooks({ host, port, ...pair, ca: authority.cert, certDir }, options, server);
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  requireConverted(manifests: ReadManifest[]): void {
    const crds = manifests.flatMap(({ object }) => (object.kind === CRD ? object.metadata.name : []));
    const missing = this.options.convert?.find((name) => !crds.includes(name));
    if (missing)
      throw new Error(
        `webhooks.convert names ${missing}, and the manifests' CRDs are ${crds.join(', ') || 'none'}.`,
      );
  }

  /** With a handler, the other objects pass through the webhooks. Without, they go in first, since nothing listens yet. */
  async install(call: Call, client: KubeClient, manifests: ReadManifest[]): Promise<void> {
    const replaced = new Set<string>();
    const rewritten = manifests
      .map((it) => ({ ...it, object: this.rewrite(it.object, replaced) }))
      // Kubebuilder keeps one beside the configurations, in a namespace that only kustomize gives a meaning.
      .filter(({ object }) => object.kind !== 'Service' || !replaced.has(keyOf(object.metadata)));
    const isFirst = ({ object }: ReadManifest): boolean =>
      !this.options.handler || [CRD, 'Namespace'].includes(object.kind);
    const [configurations, others] = [
      rewritten.filter(isAdmission),
      rewritten.filter((it) => !isAdmission(it)),
    ];
    await applyToCluster(call, client, others.filter(isFirst));
    await applyToCluster(call, client, configurations);
    for (const kind of new Set(configurations.map(({ object }) => object.kind)))
      await untilInForce(call, client, kind);
    await applyToCluster(
      call,
      client,
      others.filter((it) => !isFirst(it)),
    );
  }

  private rewrite(object: Manifest, replaced: Set<string>): Manifest {
    const redirect = (config: ClientConfig = {}, usualPath?: string): object => {
      const { service } = config;
      if (!service && usualPath === undefined) return config;
      if (service) replaced.add(keyOf(service));
      const url = httpsUrl(this.serving) + (service?.path ?? usualPath ?? '');
      return { url, caBundle: Buffer.from(this.serving.ca).toString('base64') };
    };
    if (ADMISSION_KINDS.includes(object.kind) && Array.isArray(object.webhooks)) {
      const webhooks = object.webhooks as { clientConfig?: ClientConfig }[];
      return {
        ...object,
        webhooks: webhooks.map((it) => ({ ...it, clientConfig: redirect(it.clientConfig) })),
      };
    }
    const spec = (object.spec ?? {}) as { conversion?: Conversion };
    const isNamed = this.options.convert?.includes(object.metadata.name);
    const { clientConfig, conversionReviewVersions = ['v1'] } = spec.conversion?.webhook ?? {};
    if (object.kind !== CRD || !(isNamed || clientConfig?.service)) return object;
    const webhook = {
      clientConfig: redirect(clientConfig, isNamed ? '/convert' : undefined),
      conversionReviewVersions,
    };
    return { ...object, spec: { ...spec, conversion: { strategy: 'Webhook', webhook } } };
  }
}

/**
 * An API server heeds a configuration a moment after it has stored it, and in the order of writing. So a later one is
 * added whose condition fails, which refuses a request without a call, and a dry run is repeated until it is refused.
 */
async function untilInForce({ signal }: Call, client: KubeClient, kind: string): Promise<void> {
  const name = randomName('planeyard-marker');
  const labels = { [name]: '' };
  const marker = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name },
    webhooks: [
      {
        name: 'marker.planeyard.dev',
        clientConfig: { url: 'https://marker.invalid' },
        objectSelector: { matchLabels: labels },
        matchConditions: [{ name: 'fails', expression: `object.metadata.labels['${name}-absent'] == ''` }],
        rules: [
          { apiGroups: [''], apiVersions: ['v1'], resources: ['podtemplates'], operations: ['CREATE'] },
        ],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
      },
    ],
  };
  const probe = {
    apiVersion: 'v1',
    kind: 'PodTemplate',
    metadata: { namespace: 'kube-system', name, labels },
    template: { spec: { containers: [{ name: 'none', image: 'none' }] } },
  };
  await client.create(marker, { signal });
  // A webhook of the user's that refuses the probe is in force too. With admission by webhook turned off, none ever is.
  const isRefused = (error: unknown): boolean | Promise<never> => isApiError(error) || Promise.reject(error);
  const end = Date.now() + LONGEST_LOOK_MS;
  while (
    Date.now() < end &&
    !(await client.create(probe, { dryRun: true, signal }).then(() => false, isRefused))
  )
    await delay(LOOK_AGAIN_MS, undefined, { signal });
  await client.delete(refOf(marker), { signal });
}
