import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { Part, Use } from '../../../engine/graph.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { addCredentials, type Credentials } from '../../../parts/credentials.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { createAuthority, type KeyPair } from '../../../pki/certificates.ts';
import { bindHost, type Component, type Flags, port } from '../../../runtime/component.ts';
import { DEFAULT_LEAF_POLICY, type LeafPolicy } from '../../spec.ts';
import type { Identity } from './identities.ts';

/** What the programs' serving certificates are issued with. */
export type Signer = LeafPolicy & { authority: KeyPair & { trusted: string } };

/** Upstream's operator renews its own with 73 days left, so one that we take over is kept, and its pods stay trusted. */
const SIGNER_MARGIN_MS = 30 * 86_400_000;

/** A CA for them alone. Only we hand it out, so one that is lost or old is made anew. */
export function addSigner(graph: PlaneGraph, secret: string, namespace: Part): Part<Signer> {
  return graph.add({
    name: 'signer',
    summary: `Secret ${secret}: a CA for serving certificates`,
    needs: [namespace],
    async converge(context) {
      const { host } = context.env.targets;
      const { apiVersion, kind, ...metadata } = secretRef(context.env.namespace, secret);
      const stored = textOfSecret(await host.read<Secret>({ apiVersion, kind, ...metadata }));
      const held = { cert: stored['tls.crt'] ?? '', key: stored['tls.key'] ?? '' };
      const signer = isYoung(held)
        ? held
        : await createAuthority({ commonName: 'ocm-serving', algorithm: DEFAULT_LEAF_POLICY.algorithm });
      const data = dataOfSecret({ 'tls.crt': signer.cert, 'tls.key': signer.key });
      await host.apply(context, { apiVersion, kind, metadata, data });
      return { ...DEFAULT_LEAF_POLICY, authority: { ...signer, trusted: signer.cert } };
    },
  });
}

function isYoung({ cert, key }: KeyPair): boolean {
  try {
    const ca = new X509Certificate(cert);
    const lasts = Date.parse(ca.validTo) > Date.now() + SIGNER_MARGIN_MS;
    return ca.ca && lasts && ca.checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

export interface ServingDefinition {
  name: string;
  secret: string;
  signer: Part<Signer>;
  needs?: Part[];
  names(use: Use): string[];
  texts?: Record<string, string>;
}

export function addServingCertificate(graph: PlaneGraph, definition: ServingDefinition): Part<Credentials> {
  const { name, secret, signer, needs = [], texts } = definition;
  return addCredentials(graph, {
    name,
    secret,
    needs: [signer, ...needs],
    content: (use) => ({
      texts,
      leaves: {
        tls: {
          ...use(signer),
          commonName: name,
          usages: ['server'],
          names: definition.names(use),
        },
      },
    }),
  });
}

/** In Go's names. */
export interface TlsProfile {
  minTLSVersion: string;
  cipherSuites?: string[];
}

export function tlsFlags(tls: TlsProfile | undefined): Flags {
  return { 'tls-min-version': tls?.minTLSVersion, 'tls-cipher-suites': listFlag(tls?.cipherSuites) };
}

/** Set where the pods are to be as upstream's operator makes them: in its names, and electing a leader. */
export interface UpstreamPods {
  replicas: number;
  /** By a Deployment's name, the selector that it has, which cannot change. */
  selectors?: Record<string, Record<string, string> | undefined>;
}

/** For the health ports of controllers and agents. Given none, each start makes RSA keys and leaves them in /tmp. */
export function addHealthConfig(
  graph: PlaneGraph,
  secret: string,
  signer: Part<Signer>,
  tls?: TlsProfile,
): Part<Credentials> {
  const config = {
    apiVersion: 'operator.openshift.io/v1alpha1',
    kind: 'GenericOperatorConfig',
    // A program that is given this file takes its TLS profile from here, and not from its flags.
    servingInfo: { certFile: `${secret}/tls.crt`, keyFile: `${secret}/tls.key`, ...tls },
  };
  return addServingCertificate(graph, {
    name: 'health-certificate',
    secret,
    signer,
    names: () => ['localhost', '127.0.0.1'],
    texts: { 'config.json': JSON.stringify(config) },
  });
}

export interface ControllerInputs {
  identity: Identity;
  health: Credentials;
  /** For its Events, in the cluster of its identity. */
  namespace: string;
  flags: Flags;
  replicas?: number;
  upstreamPods?: UpstreamPods;
}

/** What all of OCM's controllers and agents have in common. */
export function controllerShape({
  identity,
  health,
  namespace,
  flags,
  upstreamPods,
  replicas = upstreamPods?.replicas ?? 1,
}: ControllerInputs): Omit<Component, 'name' | 'selector' | 'program'> {
  // A lone replica that was killed would wait over two minutes for its own lease.
  const elects = replicas !== 1 || upstreamPods !== undefined;
  return {
    flags: {
      kubeconfig: identity.kubeconfig,
      namespace,
      config: {
        ref: 'config',
        files: [health.file('config.json'), health.file('tls.crt'), health.file('tls.key')],
      },
      listen: [bindHost, ':', port('https')],
      'disable-leader-election': String(!elects),
      // A successor is ready before it leads, and by default would look at the freed lease up to a minute later.
      'leader-election-retry-period': upstreamPods && '5s',
      ...flags,
    },
    ports: { https: 8443 },
    probe: { scheme: 'https', port: 'https', path: '/healthz', livenessPath: '/healthz' },
    replicas,
    exclusive: !elects,
    // Time to give up the lease.
    stopGraceSeconds: upstreamPods ? 5 : 2,
    requests: REQUESTS,
    inCluster: inClusterAs(identity),
  };
}

export const REQUESTS = { cpu: '2m', memory: '32Mi' };

export function inClusterAs({ account, kubeconfig }: Identity): Component['inCluster'] {
  return kubeconfig ? undefined : { account };
}

/** For a flag that the program reads as one line of CSV, so that a comma in an item cannot add another. */
export function listFlag(items: string[] = []): string | undefined {
  return (
    items.map((item) => (/[",\n]/.test(item) ? `"${item.replaceAll('"', '""')}"` : item)).join(',') ||
    undefined
  );
}
