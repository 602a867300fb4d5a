import * as z from 'zod';
import { httpsUrl } from '../../base/address.ts';
import { asWords, Fact, type FactReader } from '../../engine/facts.ts';
import type { Part } from '../../engine/graph.ts';
import { KubeClient } from '../../kube/client.ts';
import { TENANT_LIMITS } from '../../kube/limits.ts';
import type { Credentials } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { Endpoint, Running } from '../../runtime/contract.ts';
import { DATA_VERSION, isEtcdVersion } from '../../runtime/facts.ts';

/** The revision that was asked, and its answer. */
const REPORTED_VERSION = new Fact('etcd.reportedVersion', asWords(z.array(z.string())));

/** The version that wrote a store's data. Where another container's tag was recorded for it, etcd's own word counts. */
export function dataVersionOf(facts: FactReader, store: string): string | undefined {
  const recorded = DATA_VERSION.of(store).get(facts);
  return recorded && [recorded, REPORTED_VERSION.get(facts)?.[1]].find(isEtcdVersion);
}

export interface EtcdParts {
  endpoint: Part<Endpoint>;
  credentials: Part<Credentials>;
  running: Part<Running>;
}

/** An image's tag is only a claim. The answer is kept until another program is rolled out. */
export function addVersionQuery(
  graph: PlaneGraph,
  { endpoint, credentials, running }: EtcdParts,
): Part<string> {
  return graph.add({
    name: 'etcd-version',
    summary: 'the version that etcd reports',
    needs: [endpoint, credentials, running],
    async converge(context) {
      const { use, env, signal } = context;
      const { revision } = use(running);
      const [askedOf, answer] = REPORTED_VERSION.get(context) ?? [];
      if (askedOf === revision && answer) return answer;
      const { address, dial } = await env.runtime.route(use(endpoint));
      const files = use(credentials);
      const tls = {
        ca: files.text('etcd-ca.crt'),
        cert: files.text('etcd-server.crt'),
        key: files.text('etcd-server.key'),
      };
      const client = new KubeClient(
        { server: httpsUrl(address), dial, tlsServerName: 'localhost', ...tls },
        { limits: TENANT_LIMITS },
      );
      try {
        const { etcdserver } = await client.request<{ etcdserver: string }>({
          path: '/version',
          timeoutMs: 5000,
          signal,
        });
        await REPORTED_VERSION.set(context, [revision, etcdserver]);
        return etcdserver;
      } finally {
        client.close();
      }
    },
  });
}
