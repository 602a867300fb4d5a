import { httpsUrl } from '../../../base/address.ts';
import { hasCode } from '../../../base/errors.ts';
import { Waiting } from '../../../engine/errors.ts';
import { asText, Fact } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import { KubeClient } from '../../../kube/client.ts';
import { TENANT_LIMITS } from '../../../kube/limits.ts';
import { dataOfSecret } from '../../../kube/secrets.ts';
import { addCredentials } from '../../../parts/credentials.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { FileReference } from '../../../runtime/component.ts';
import type { Endpoint } from '../../../runtime/contract.ts';
import type { Contribution, Feature, Foundation, Plane } from '../../feature.ts';
import { serverIdentity } from '../../kubernetes/certificates.ts';
import { addClusterInfoJob } from '../cluster-info-job.ts';

const SERVED = new Fact('pool.aliasServed', asText);
const LOOK_AGAIN_MS = 300;

/** The plane that has taken a pool's member over. */
export interface Claimant {
  name: string;
  namespace: string;
  /** The member's name, which the workloads keep. */
  startedAs: string;
  addNamespace(graph: PlaneGraph): Part;
  hasClusterInfoJob: boolean;
}

/** Lets a pool's member answer to another name without a restart, and gives it that name once it is claimed. */
export function poolAlias(claimant?: Claimant): Feature {
  const servesUsers = ({ entrance, endpoint }: Foundation): boolean => entrance.inside === endpoint;
  return {
    prepare: (graph, foundation) =>
      servesUsers(foundation) ? addCertificate(graph, foundation, claimant) : {},
    install(graph, plane) {
      if (!claimant) return;
      addCopies(graph, plane, claimant);
      if (servesUsers(plane)) addAliasCheck(graph, plane, claimant);
    },
  };
}

/** What the host's pods would call the plane, had it been started under its own name. */
function aliasesOf({ name, namespace }: Claimant, { internal, inClusterDns }: Endpoint): string[] {
  if (!inClusterDns) return [];
  const labels = [name, namespace, ...internal.host.split('.').slice(2)];
  return labels.map((_, index) => labels.slice(0, index + 1).join('.'));
}

/** A second serving certificate, which the API server reads again when it changes. */
function addCertificate(
  graph: PlaneGraph,
  { roots, endpoint, spec }: Foundation,
  claimant: Claimant | undefined,
): Contribution {
  const files = addCredentials(graph, {
    name: 'alias-certificate',
    secret: 'alias-certs',
    needs: [roots, endpoint],
    content(use) {
      const names = ['alias.invalid', ...(claimant ? aliasesOf(claimant, use(endpoint)) : [])];
      return { leaves: { alias: serverIdentity(use(roots), spec.leaves, 'kube-apiserver', names) } };
    },
  });
  return {
    needs: [files],
    flags(use) {
      const file = (key: string): FileReference => ({ ...use(files).file(key), reread: true });
      return use(endpoint).inClusterDns
        ? { 'tls-sni-cert-key': [file('alias.crt'), ',', file('alias.key')] }
        : {};
    },
  };
}

/** Gives the plane what its users and hooks look for in its own namespace, while its workloads stay put. */
function addCopies(graph: PlaneGraph, plane: Plane, claimant: Claimant): void {
  const place = { namespace: claimant.namespace };
  const endpoint = plane.entrance.inside;
  const credentials = [plane.certificates, plane.controllerManagerKubeconfig, plane.adminKubeconfig];
  const namespace = claimant.addNamespace(graph);
  if (claimant.hasClusterInfoJob) addClusterInfoJob(graph, plane, { ...place, made: namespace });
  addObjects(graph, {
    name: 'alias',
    summary: `copies of its Secrets, and an alias of its Service, in ${place.namespace}`,
    target: HOST,
    needs: [namespace, endpoint, ...credentials],
    objects(use) {
      const copies = credentials
        .map((part) => use(part))
        .map(({ secret, entries }) => ({
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { ...place, name: secret },
          data: dataOfSecret(entries),
        }));
      const { internal, inClusterDns, spec } = use(endpoint);
      const service = {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { ...place, name: spec.name === claimant.startedAs ? claimant.name : spec.name },
        spec: { type: 'ExternalName', externalName: internal.host },
      };
      return inClusterDns ? [...copies, service] : copies;
    },
  });
}

/** The API server reads the alias's certificate when its node hands that over, which a change of the pod hastens. */
function addAliasCheck(graph: PlaneGraph, { api, endpoint }: Plane, claimant: Claimant): void {
  graph.add({
    name: 'alias-answer',
    summary: `a check that the API server answers under the name ${claimant.name}`,
    needs: [api, endpoint],
    async converge(context) {
      const { env, use, signal } = context;
      const alias = aliasesOf(claimant, use(endpoint)).at(-1);
      if (!alias || SERVED.get(context) === alias) return;
      const { address, dial } = await env.runtime.route(use(endpoint));
      const { connection } = use(api).plane.client;
      const client = new KubeClient(
        { ...connection, server: httpsUrl(address), dial, tlsServerName: alias },
        { limits: TENANT_LIMITS },
      );
      try {
        await client.request({ path: '/version', timeoutMs: 10_000, signal });
      } catch (error) {
        if (!hasCode(error, 'ERR_TLS_CERT_ALTNAME_INVALID')) throw error;
        await env.runtime.cluster?.refreshFiles(use(endpoint).spec.component);
        context.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
        throw new Waiting('Starting', `the API server has not read the certificate for ${alias} yet`);
      } finally {
        client.close();
      }
      await SERVED.set(context, alias);
    },
  });
}
