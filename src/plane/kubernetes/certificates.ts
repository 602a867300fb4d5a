import { httpsUrl } from '../../base/address.ts';
import type { Part } from '../../engine/graph.ts';
import { addCredentials, type Credentials, type Identity } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { addRoots, type Roots, type RootsDefinition } from '../../parts/roots.ts';
import { certificatesIn } from '../../pki/certificates.ts';
import { publicKeyOf } from '../../pki/keys.ts';
import type { Contribution, Foundation } from '../feature.ts';
import type { LeafPolicy } from '../spec.ts';

export const FRONT_PROXY_CLIENT = 'front-proxy-client';
export const KUBELET_CLIENT = 'kube-apiserver-kubelet-client';

const STANDARD_NAMES = [
  'localhost',
  '127.0.0.1',
  'kubernetes',
  'kubernetes.default',
  'kubernetes.default.svc',
  'kubernetes.default.svc.cluster',
  'kubernetes.default.svc.cluster.local',
];

/** Three separate CAs, the key that signs service-account tokens, and the key that encrypts Secrets. */
export function addKubernetesRoots(
  graph: PlaneGraph,
  definition: Pick<RootsDefinition, 'secret' | 'needs' | 'algorithm' | 'generations' | 'seed'>,
): Part<Roots> {
  return addRoots(graph, {
    ...definition,
    authorities: { ca: 'kubernetes', 'front-proxy-ca': 'front-proxy-ca', 'etcd-ca': 'etcd-ca' },
    signingKeys: ['sa.key'],
    encryptionKeys: ['encryption.key'],
  });
}

export function clientIdentity(
  roots: Roots,
  leaves: LeafPolicy,
  commonName: string,
  groups?: string[],
): Identity {
  return {
    authority: roots.authority('ca'),
    ...leaves,
    commonName,
    organizations: groups,
    usages: ['client'],
  };
}

export function serverIdentity(
  roots: Roots,
  leaves: LeafPolicy,
  commonName: string,
  names: string[],
): Identity {
  return { authority: roots.authority('ca'), ...leaves, commonName, usages: ['server'], names };
}

// secretbox, because aesgcm binds a value to its key prefix and so would break a restore under another one.
// `identity` opens Secrets that were stored before the plane was taken over.
function encryptionConfiguration(key: string, writesPlain = false): string {
  const providers = [{ secretbox: { keys: [{ name: 'key1', secret: key }] } }, { identity: {} }];
  return JSON.stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [
      {
        resources: ['secrets'],
        providers: writesPlain ? providers.toReversed() : providers,
      },
    ],
  });
}

export function addCertificates(
  graph: PlaneGraph,
  foundation: Foundation,
  contributions: Contribution[],
): Part<Credentials> {
  const { leaves, certSANs = [], layout, writesPlainSecrets } = foundation.spec;
  const contributors = contributions.filter((it) => 'names' in it || 'certificates' in it || 'signer' in it);
  return addCredentials(graph, {
    name: 'certificates',
    secret: layout.secrets.certificates,
    needs: [foundation.roots, foundation.endpoint, ...contributors.flatMap(({ needs = [] }) => needs)],
    content(use) {
      const roots = use(foundation.roots);
      const contributed = contributors.flatMap((it) => it.names?.(use) ?? []);
      const names = [...STANDARD_NAMES, ...use(foundation.endpoint).names, ...contributed, ...certSANs];
      const more = { texts: {}, leaves: {} };
      for (const content of contributors.map((it) => it.certificates?.(use))) {
        Object.assign(more.texts, content?.texts);
        Object.assign(more.leaves, content?.leaves);
      }
      const [signer] = contributors.flatMap((it) => it.signer?.(use) ?? []);
      return {
        texts: {
          ...more.texts,
          'ca.crt': roots.text('ca.crt'),
          // The controller manager's signer takes one certificate and no more.
          'signer.crt': signer?.cert ?? certificatesIn(roots.text('ca.crt'))[0] ?? '',
          ...(signer && { 'signer.key': signer.key }),
          'ca.key': roots.text('ca.key'),
          'front-proxy-ca.crt': roots.text('front-proxy-ca.crt'),
          'sa.key': roots.text('sa.key'),
          'sa.pub': publicKeyOf(roots.text('sa.key')),
          'encryption.json': encryptionConfiguration(roots.text('encryption.key'), writesPlainSecrets),
        },
        leaves: {
          ...more.leaves,
          apiserver: serverIdentity(roots, leaves, 'kube-apiserver', names),
          'apiserver-kubelet-client': clientIdentity(roots, leaves, KUBELET_CLIENT),
          [FRONT_PROXY_CLIENT]: {
            ...clientIdentity(roots, leaves, FRONT_PROXY_CLIENT),
            authority: roots.authority('front-proxy-ca'),
          },
          operator: clientIdentity(roots, leaves, 'planeyard-operator', ['system:masters']),
        },
      };
    },
  });
}

export function addAdminKubeconfig(
  graph: PlaneGraph,
  { spec, roots, entrance }: Foundation,
): Part<Credentials> {
  const { secret, key, inClusterKey, user, names } = spec.layout.admin;
  return addCredentials(graph, {
    name: 'admin-kubeconfig',
    secret,
    needs: [roots, entrance.outside, entrance.inside],
    content(use) {
      const admin = { identity: clientIdentity(use(roots), spec.leaves, user, ['system:masters']), names };
      return {
        kubeconfigs: {
          [key]: { ...admin, server: httpsUrl(use(entrance.outside).external) },
          ...(inClusterKey && {
            [inClusterKey]: { ...admin, server: httpsUrl(use(entrance.inside).internal) },
          }),
        },
      };
    },
  });
}
