import type { FactReader } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import type { Contribution, Feature, Foundation } from '../../feature.ts';
import { addAddon } from './addons.ts';
import { addApiEndpoints, addServiceRange } from './api-service.ts';
import { addCensus, countsOf, KUBELET_VERSIONS, type Worker } from './census.ts';
import { addJoining, kubeletConfigOf } from './joining.ts';
import {
  addKonnectivityServer,
  addTunnelCheck,
  agentImage,
  KONNECTIVITY_PORTS,
  KONNECTIVITY_PRIVATE_PORTS,
  konnectivityAgent,
  serverProgram,
} from './konnectivity.ts';
import { kubeletSkewProblem, WAITING_FOR_NODES } from './names.ts';
import { coreDns, coreDnsImage, kubeProxy, kubeProxyImage } from './network-addons.ts';
import { apiAddressesOf } from './network.ts';
import { addNodeCa, comingSigner } from './node-ca.ts';
import { addServingApprover } from './serving-certificates.ts';
import { hasKonnectivity, type WorkersSpec } from './spec.ts';

/** The original's nodes go on with the original. Its pods on them are then collected. */
const OF_NODES = [
  /^minions\/(?!simulated-\d+$)/,
  /^leases\/kube-node-lease\//,
  /^csinodes\//,
  /^volumeattachments\//,
  /^resourceslices\//,
];

function forApiServer({ roots }: Foundation, workers: WorkersSpec): Contribution {
  const { network, hasSimulatedNodes } = workers;
  return {
    needs: [roots],
    names: () => [...apiAddressesOf(network), `kubernetes.default.svc.${network.dnsDomain}`],
    signer: (use) => comingSigner(use(roots)),
    flags: () => ({
      // A node's name is seldom in the host's DNS. A simulated node's InternalDNS leads to the simulator.
      'kubelet-preferred-address-types': `${hasSimulatedNodes ? 'InternalDNS,' : ''}InternalIP,ExternalIP,Hostname`,
    }),
    checksKubelets: kubeletConfigOf(workers).serverTLSBootstrap === true,
  };
}

/** What lets stock `kubeadm join` join a plane, and then its add-ons, whose state is no part of Ready. */
export function workerFeatures(workers: WorkersSpec, facts: FactReader): Feature[] {
  const { network, version } = workers;
  let census: Part<Worker[]>;
  let hold: Part<string | undefined>;
  const joining: Feature = {
    clusterInfoRole: 'kubeadm:bootstrap-signer-clusterinfo',
    leftOutOfClones: OF_NODES,
    controllerArgs: {
      'kube-controller-manager': {
        'allocate-node-cidrs': 'true',
        'cluster-cidr': network.podCIDRs.join(),
        'service-cluster-ip-range': network.serviceCIDRs.join(),
      },
    },
    prepare: (_, foundation) => forApiServer(foundation, workers),
    install(graph, plane) {
      census = addCensus(graph, plane, network, workers.hasSimulatedNodes);
      addJoining(graph, plane, workers);
      addApiEndpoints(graph, plane, network, addServiceRange(graph, plane, network));
      addServingApprover(graph, plane, census, network);
      hold = addNodeCa(graph, plane, census);
    },
    rotationHold: () => ({ reason: WAITING_FOR_NODES, part: hold }),
    upgradeProblem: (to) => kubeletSkewProblem(KUBELET_VERSIONS.get(facts) ?? [], to),
    status({ outputOf }) {
      const found = outputOf(census);
      return { nodes: found && countsOf(found) };
    },
    // A token does not wake a plane, so no node could join one that is idle.
    staysAwake: () =>
      Promise.resolve({
        reason: 'HasWorkers',
        message: 'it takes worker nodes, which need their API server',
      }),
  };

  const [withProxy, withDns, withTunnel] = [
    workers.kubeProxy?.enabled !== false,
    workers.coreDNS?.enabled !== false,
    hasKonnectivity(workers),
  ];
  const addons: Feature = {
    condition: 'AddonsReady',
    images: [
      ...(withProxy ? [workers.kubeProxy?.image ?? kubeProxyImage(version)] : []),
      ...(withDns ? [workers.coreDNS?.image ?? coreDnsImage(version)] : []),
      ...(withTunnel
        ? [serverProgram(workers, version).image, workers.konnectivity?.agentImage ?? agentImage(version)]
        : []),
    ],
    ...(withTunnel && {
      ports: KONNECTIVITY_PORTS,
      privatePorts: KONNECTIVITY_PRIVATE_PORTS,
      prepare: (graph, foundation) => addKonnectivityServer(graph, foundation, workers),
    }),
    install(graph, plane) {
      // First, so that the condition names what fails for want of it.
      if (withTunnel) addTunnelCheck(graph, plane, census);
      if (withProxy) addAddon(graph, plane, census, kubeProxy(workers, plane.entrance.outside));
      if (withDns) addAddon(graph, plane, census, coreDns(workers));
      if (withTunnel) addAddon(graph, plane, census, konnectivityAgent(workers, plane.endpoint));
    },
  };
  return [joining, addons];
}
