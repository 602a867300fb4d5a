import { httpsUrl } from '../../../base/address.ts';
import { shellWord } from '../../../base/shell.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import { PLANE } from '../../../engine/targets/targets.ts';
import type { KubeObject } from '../../../kube/objects.ts';
import { recheckLater } from '../../../parts/checks.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { Roots } from '../../../parts/roots.ts';
import { fingerprintOf, type KeyPair } from '../../../pki/certificates.ts';
import type { Plane } from '../../feature.ts';
import { ADDON_LABEL, BUNDLE_ANNOTATION, bundleOf } from './addons.ts';
import { CA_ANNOTATION, type Worker } from './census.ts';
import { NODES, readableBy, SYSTEM } from './joining.ts';

// A node has the CA in two files that nothing in Kubernetes updates. So a rotation holds in its first stage until each
// node has run a script. The new CA signs for kubelets from that stage on, so that one visit is enough.

const SCRIPT_MAP = 'planeyard-node-update';
const COMMAND = `script=$(kubectl --kubeconfig /etc/kubernetes/kubelet.conf get configmap ${SCRIPT_MAP} -n ${SYSTEM} -o 'jsonpath={.data.script}') && sh -c "$script"`;
const MOST_NAMED = 100;

/** Set in the first stage of a rotation. */
export function comingSigner({ rotation: { stage, others } }: Roots): KeyPair | undefined {
  const { cert, key } = others?.ca ?? {};
  return stage === 'TrustingBoth' && cert && key ? { cert, key } : undefined;
}

const markOf = (roots: Roots): string =>
  fingerprintOf((comingSigner(roots) ?? roots.authority('ca')).cert).slice(0, 16);

/** The kubelet asks for new certificates with its old one, as it did with a token when it joined. */
function scriptOf(roots: Roots, server: string): string {
  return `# Gives this node the plane's current CAs and address, and new certificates. Its pods keep running.
main() {
  set -eu
  umask 077
  conf=/etc/kubernetes pki=/var/lib/kubelet/pki
  user=$(kubectl --kubeconfig $conf/kubelet.conf auth whoami -o 'jsonpath={.status.userInfo.username}')
  old=$(readlink -f $pki/kubelet-client-current.pem)
  printf %s ${shellWord(bundleOf(roots))} >$conf/pki/ca.crt
  bootstrap="kubectl config --kubeconfig $conf/bootstrap-kubelet.conf"
  $bootstrap set-cluster plane --server ${shellWord(server)} --certificate-authority $conf/pki/ca.crt --embed-certs >/dev/null
  $bootstrap set-credentials node --client-certificate "$old" --client-key "$old" --embed-certs >/dev/null
  $bootstrap set-context plane --cluster plane --user node >/dev/null
  $bootstrap use-context plane >/dev/null
  systemctl stop kubelet
  awaited=$pki/kubelet-client-current.pem
  [ ! -e $pki/kubelet-server-current.pem ] || awaited="$awaited $pki/kubelet-server-current.pem"
  rm -f $conf/kubelet.conf $awaited
  systemctl start kubelet
  tries=0
  until ls $awaited >/dev/null 2>&1; do
    tries=$((tries + 1))
    [ $tries -le 120 ] || { echo 'The kubelet has no new certificates yet. See "kubectl get csr", and run this again once it has them.' >&2; exit 1; }
    sleep 1
  done
  rm $conf/bootstrap-kubelet.conf
  kubectl --kubeconfig $conf/kubelet.conf annotate --overwrite node "\${user#system:node:}" ${CA_ANNOTATION}=${markOf(roots)}
}
main </dev/null
`;
}

/** Returns the part that says why a rotation must not go past its first stage, if it must not. */
export function addNodeCa(
  graph: PlaneGraph,
  { api, roots, entrance }: Plane,
  census: Part<Worker[]>,
): Part<string | undefined> {
  const script = addObjects(graph, {
    name: 'node-update',
    summary: `ConfigMap ${SYSTEM}/${SCRIPT_MAP}, with the script that gives a node new CAs`,
    target: PLANE,
    // Not before the new CA signs, or a node would say that it has that one's certificates.
    needs: [api, roots, entrance.outside, ...graph.tagged('component')],
    objects: (use) =>
      readableBy([NODES], 'planeyard:node-update', SCRIPT_MAP, {
        script: scriptOf(use(roots), httpsUrl(use(entrance.outside).external)),
      }),
  });
  const name = 'node-cas';
  return graph.add({
    name,
    summary: 'in a CA rotation, a wait for the nodes and their add-ons to trust the new CA',
    needs: [api, roots, census, script],
    async converge(context) {
      const { use, signal } = context;
      if (!comingSigner(use(roots))) return undefined;
      const mark = markOf(use(roots));
      const behind = use(census).filter(({ metadata }) => metadata.annotations?.[CA_ANNOTATION] !== mark);
      if (behind.length > 0) {
        const names = behind
          .slice(0, MOST_NAMED)
          .map(({ metadata }) => metadata.name)
          .join(', ');
        const more = behind.length > MOST_NAMED ? ` and ${behind.length - MOST_NAMED} more` : '';
        return `The rotation is paused, since it would cut off ${names}${more}. First restart the pods that call the API, the CNI's among them, so that they trust the new CA. Then delete each Node that is gone, and run this as root on each other: ${COMMAND}`;
      }
      // They read the CAs only when they start.
      const pods = await use(api).plane.client.list<
        KubeObject & { spec: { nodeName?: string }; status: { phase: string } }
      >({ apiVersion: 'v1', kind: 'Pod' }, { namespace: SYSTEM, labelSelector: ADDON_LABEL, signal });
      const old = pods.find(
        ({ metadata, status }) =>
          status.phase === 'Running' && metadata.annotations?.[BUNDLE_ANNOTATION] !== bundleOf(use(roots)),
      );
      if (!old) return void context.env.failedChecks.delete(name);
      recheckLater(context, name);
      throw new Waiting(
        'Rotating',
        `waits for pod ${SYSTEM}/${old.metadata.name} on ${old.spec.nodeName} to be replaced by one that trusts the new CA`,
      );
    },
  });
}
