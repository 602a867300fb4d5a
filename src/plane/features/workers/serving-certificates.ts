import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { Part } from '../../../engine/graph.ts';
import { isApiError } from '../../../kube/api-error.ts';
import { approve, SIGNING_REQUEST, type SigningRequest } from '../../../kube/signing-requests.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { canonicalNames } from '../../../pki/names.ts';
import type { Asked } from '../../../pki/signing.ts';
import type { Plane } from '../../feature.ts';
import type { Worker } from './census.ts';
import { isLocalAddress, type Network } from './network.ts';

// Nothing in Kubernetes approves a kubelet's serving certificate. It is signed by the CA that every client trusts for the
// API server, and a node writes its own addresses, so that they are its own is not enough.

const SIGNER = 'kubernetes.io/kubelet-serving';
const NODE_USER = 'system:node:';
const USAGES = ['digital signature', 'key encipherment', 'server auth'];
/** A node that asks without end must not hold up its plane's reconciles. The newest are looked at. */
const MOST_OF_ONE_NODE = 3;
const MOST_NAMED = 3;

export interface Surroundings {
  workers: Worker[];
  network: Network;
  /** The API server's serving certificate. */
  apiServer: X509Certificate;
}

function namesOf({ metadata, status }: Worker): string[] {
  const canonical = (name: string): string[] => {
    try {
      return canonicalNames([name]);
    } catch {
      return [];
    }
  };
  return [metadata.name, ...(status?.addresses ?? []).map(({ address }) => address)].flatMap(canonical);
}

function nameProblem(
  name: string,
  node: Worker,
  { workers, network, apiServer }: Surroundings,
): string | false {
  const own = namesOf(node);
  if (!own.includes(name)) return 'is not an address of that Node';
  if (isIP(name) ? apiServer.checkIP(name) : apiServer.checkHost(name)) return "is the API server's";
  const other = workers.find((it) => it !== node && namesOf(it).includes(name));
  if (other) return `belongs to ${other.metadata.name} too`;
  // The default service range is a /12, in which many a network has its machines too.
  if (isIP(name)) return isLocalAddress(name) && 'is a loopback or link-local address';
  if (/\.svc(\.|$)/.test(name) || name.endsWith(`.${network.dnsDomain}`) || name.startsWith('*'))
    return 'could name a Service';
  // As in worker-1.corp.example, and in a cloud's ec2-203-0-113-7.compute.example.
  const [label = ''] = name.split('.');
  const hasOwnAddress = own.some((it) => isIP(it) === 4 && label.endsWith(`-${it.replaceAll('.', '-')}`));
  return (
    label !== node.metadata.name.split('.')[0] &&
    !hasOwnAddress &&
    "has neither that Node's name nor its address in it"
  );
}

/** Why a request of this node's must not be approved, or false. */
export function requestProblem(
  { spec }: SigningRequest,
  asked: Asked | undefined,
  node: Worker,
  around: Surroundings,
): string | false {
  const user = NODE_USER + node.metadata.name;
  const { CN = [], O = [], ...rest } = asked?.subject ?? {};
  const isOwn = CN.join('\n') === user && O.join('\n') === 'system:nodes' && Object.keys(rest).length === 0;
  if (spec.username !== user || !spec.groups?.includes('system:nodes') || !isOwn)
    return "its subject is not that node's";
  if (!spec.usages?.every((usage) => USAGES.includes(usage)) || !asked?.names?.length)
    return "it is not a kubelet's request";
  for (const name of asked.names) {
    const problem = nameProblem(name, node, around);
    if (problem) return `${name} ${problem}`;
  }
  return false;
}

const isPending = ({ spec, status }: SigningRequest): boolean =>
  spec.signerName === SIGNER && !status?.conditions?.length;

function trim(request: SigningRequest): SigningRequest {
  const { name, uid, resourceVersion } = request.metadata;
  const spec = isPending(request) ? request.spec : { request: '', signerName: '' };
  return { ...SIGNING_REQUEST, metadata: { name, uid, resourceVersion }, spec };
}

export function addServingApprover(
  graph: PlaneGraph,
  { api, certificates }: Plane,
  census: Part<Worker[]>,
  network: Network,
): void {
  graph.add({
    name: 'kubelet-certificates',
    summary: "approval of kubelets' serving certificates, for their own names",
    needs: [api, certificates, census],
    async converge({ use, notice }) {
      const { plane } = use(api);
      const pending = (await plane.watchAll(SIGNING_REQUEST, trim)).filter(isPending);
      if (pending.length === 0) return;
      const { readRequest } = await import('../../../pki/signing.ts');
      const around = {
        workers: use(census),
        network,
        apiServer: new X509Certificate(use(certificates).text('apiserver.crt')),
      };
      pending.sort((a, b) => Number(b.metadata.resourceVersion) - Number(a.metadata.resourceVersion));
      const refusals: string[] = [];
      // A request may come before its Node, whose event brings another look.
      for (const node of around.workers) {
        const own = pending.filter(({ spec }) => spec.username === NODE_USER + node.metadata.name);
        for (const request of own.slice(0, MOST_OF_ONE_NODE)) {
          const problem = requestProblem(
            request,
            readRequest(Buffer.from(request.spec.request, 'base64').toString()),
            node,
            around,
          );
          if (problem) refusals.push(`${request.metadata.name} of ${node.metadata.name}: ${problem}.`);
          else
            await approve(
              plane.client,
              request,
              'PlaneyardWorkers',
              "Approved by planeyard, for the node's own names.",
            ).catch((error: unknown) => {
              if (!isApiError(error, 404, 409)) throw error;
            });
        }
      }
      if (refusals.length === 0) return;
      const message = `A kubelet with no serving certificate has no logs or exec, and these requests are not approved. ${refusals.slice(0, MOST_NAMED).join(' ')} Decide with: kubectl certificate approve|deny NAME`;
      notice({ type: 'NodeCertificateRefused', reason: 'NotItsOwnName', message });
    },
  });
}
