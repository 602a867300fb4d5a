import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { messageOf } from '../../../base/errors.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import { isApiError } from '../../../kube/api-error.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { withDeadline } from '../../../kube/deadline.ts';
import { type KubeObject, refOf } from '../../../kube/objects.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import type { Plane } from '../../feature.ts';
import { apiAddressesOf, familyOf, isLocalAddress, type Network } from './network.ts';

// Service `kubernetes`, through which pods reach the API. The API server could publish only one address with its own port,
// so the operator writes the endpoints: any port, and every address of a host name.

const metadata = { namespace: 'default', name: 'kubernetes' };
const SLICE = { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' };
const SERVICE_CIDR = { apiVersion: 'networking.k8s.io/v1', kind: 'ServiceCIDR' };
/** DNS gives no event, and a load balancer's addresses last for a minute or so. */
const LOOK_UP_AGAIN_MS = 15_000;
const LOOKUP_TIMEOUT_MS = 3000;

export function addApiEndpoints(
  graph: PlaneGraph,
  { api, entrance }: Plane,
  { serviceCIDRs: [range = ''] }: Network,
  moved: Part,
): void {
  const family = familyOf(range) === 'ipv4' ? 4 : 6;
  graph.add({
    name: 'api-endpoints',
    summary: 'the external address as the endpoint of Service default/kubernetes',
    needs: [api, entrance.outside, moved],
    async converge(context) {
      const { plane } = context.use(api);
      const { host, port } = context.use(entrance.outside).external;
      const fix = context.env.runtime.cluster
        ? 'Change spec.exposure.'
        : 'Set spec.nodes.workers.listenAddress to an address of this machine that nodes can reach.';
      let addresses = await addressesOf(context, host, family).catch((error: unknown) => messageOf(error));
      if (typeof addresses === 'string') {
        context.notice({
          type: 'UnreachableForNodes',
          reason: 'NoAddress',
          message: `Nodes and their pods cannot reach the API at ${host}: ${addresses}. ${fix}`,
        });
        // A name may fail for a moment, and the last addresses are better than none.
        const stored = await plane.read<KubeObject & { endpoints?: { addresses: string[] }[] }>({
          ...SLICE,
          ...metadata,
        });
        addresses =
          stored?.endpoints?.flatMap((it) => it.addresses).filter((it) => familyOf(it) === familyOf(range)) ??
          [];
        if (addresses.length === 0) return;
      }
      const ports = [{ name: 'https', port, protocol: 'TCP' }];
      await plane.apply(context, {
        ...SLICE,
        metadata: { ...metadata, labels: { 'kubernetes.io/service-name': metadata.name } },
        addressType: `IPv${family}`,
        endpoints: addresses.map((address) => ({ addresses: [address], conditions: { ready: true } })),
        ports,
      });
      // Prometheus and some CNIs still read this one.
      await plane.apply(context, {
        apiVersion: 'v1',
        kind: 'Endpoints',
        metadata: { ...metadata, labels: { 'endpointslice.kubernetes.io/skip-mirror': 'true' } },
        subsets: [{ addresses: addresses.map((ip) => ({ ip })), ports }],
      });
    },
  });
}

async function addressesOf({ signal, wakeAt }: PlaneContext, host: string, family: 4 | 6): Promise<string[]> {
  if (!isIP(host)) wakeAt(new Date(Date.now() + LOOK_UP_AGAIN_MS));
  const found = await withDeadline('DNS', { signal, timeoutMs: LOOKUP_TIMEOUT_MS }, () =>
    lookup(host, { all: true }),
  );
  const remote = found.filter(({ address }) => !isLocalAddress(address));
  if (remote.length === 0) throw new Error('it is a loopback or link-local address');
  const usable = remote.filter((it) => it.family === family).map(({ address }) => address);
  if (usable.length === 0)
    throw new Error(`it has no IPv${family} address, which is the first family of spec.network.serviceCIDRs`);
  return [...new Set(usable)].sort();
}

/** An API server that is given another range leaves the old one in force, and its own Service in that. */
export function addServiceRange(graph: PlaneGraph, { api }: Plane, network: Network): Part {
  return graph.add({
    name: 'service-range',
    summary: 'Service default/kubernetes in the service range',
    needs: [api],
    async converge(context) {
      const { client } = context.use(api).plane;
      const service = await client.get<KubeObject & { spec: { clusterIP: string } }>({
        apiVersion: 'v1',
        kind: 'Service',
        ...metadata,
      });
      const range = await client.get<KubeObject & { spec: { cidrs: string[] } }>({
        ...SERVICE_CIDR,
        name: metadata.name,
      });
      const isOld = range && range.spec.cidrs.join() !== network.serviceCIDRs.join();
      if (isOld) await replaceRange(client, range, network);
      if (!service || service.spec.clusterIP === apiAddressesOf(network)[0]) return;
      // The API server makes it again within 10 s. A slice cannot change its family.
      await client.delete({ ...SLICE, ...metadata });
      await client.delete(refOf(service));
      context.wakeAt(new Date());
      throw new Waiting('Starting', 'moves Service default/kubernetes to the new range');
    },
  });
}

async function replaceRange(
  client: KubeClient,
  stored: KubeObject,
  { serviceCIDRs: cidrs }: Network,
): Promise<void> {
  // Its finalizer waits for every Service in it to go.
  if (await client.delete(refOf(stored), { uid: stored.metadata.uid }))
    await client.patch(refOf(stored), { metadata: { uid: stored.metadata.uid, finalizers: null } });
  await client
    .create({ ...SERVICE_CIDR, metadata: { name: metadata.name }, spec: { cidrs } })
    .catch((error: unknown) => {
      if (!isApiError(error, 409)) throw error;
    });
}
