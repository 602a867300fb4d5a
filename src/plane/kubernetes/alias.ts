import type { Part } from '../../engine/graph.ts';
import { addCredentials, type Credentials } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { Flags } from '../../runtime/component.ts';
import type { Endpoint } from '../../runtime/contract.ts';
import type { LeafPolicy } from '../spec.ts';
import { serverIdentity } from './certificates.ts';
import type { ApiServerParts } from './parts.ts';

/** A second serving certificate, for names that are known only once the API server runs. */
export function addAliasCertificate(
  graph: PlaneGraph,
  leaves: LeafPolicy,
  aliases: (endpoint: Endpoint) => string[],
  { roots, endpoint }: Pick<ApiServerParts, 'roots' | 'endpoint'>,
): Part<Credentials> {
  return addCredentials(graph, {
    name: 'alias-certificate',
    secret: 'alias-certs',
    needs: [roots, endpoint],
    content: (use) => ({
      leaves: {
        alias: serverIdentity(use(roots), leaves, 'kube-apiserver', [
          'alias.invalid',
          ...aliases(use(endpoint)),
        ]),
      },
    }),
  });
}

export function aliasFlags(files: Credentials): Flags {
  const [certificate, key] = [files.file('alias.crt'), files.file('alias.key')];
  return { 'tls-sni-cert-key': [{ ...certificate, reread: true }, ',', { ...key, reread: true }] };
}
