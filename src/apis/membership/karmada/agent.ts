import { withRegistry } from '../../../artifacts/image-reference.ts';
import type { Program } from '../../../artifacts/program.ts';
import { digestOf } from '../../../base/digest.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import { renderKubeconfig } from '../../../kube/kubeconfig.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { type Secret, secretOf, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { currentToken } from '../../../parts/account-token.ts';
import { addComponent } from '../../../parts/components.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import { DEFAULT_KARMADA_VERSION } from '../../../plane/features/karmada/spec.ts';
import { bindHost, type FileReference, port } from '../../../runtime/component.ts';
import type { Address, Link, Side } from '../link.ts';
import { followed, keep, namespaceRef, together } from '../objects.ts';
import { agentAccess, agentInHub, executionSpace } from './objects.ts';

// Pull mode. The agent runs in the host, like OCM's in the mode Detached, so that a member needs no nodes for it.

const NAME = 'karmada-agent';
const TOKEN_SECONDS = 7 * 24 * 3600;

export function agentProgram(version = DEFAULT_KARMADA_VERSION, registry?: string): Program {
  const image = withRegistry(`docker.io/karmada/${NAME}:v${version}`, registry);
  return { name: NAME, version, image, pathInImage: `/bin/${NAME}` };
}

/** A kubeconfig with a token of the account that `provide` makes, which is renewed after two thirds of its life. */
function addKubeconfig(
  graph: PlaneGraph,
  secret: string,
  namespace: Part,
  side: Side,
  address: Address,
  provide: () => Promise<Manifest>,
): Part<FileReference> {
  return graph.add({
    name: secret,
    summary: `Secret ${secret}`,
    needs: [namespace],
    async converge(context) {
      const { namespace: home, targets } = context.env;
      const { namespace: place = '', name, uid } = (await provide()).metadata;
      const stored = textOfSecret(await targets.host.read<Secret>(secretRef(home, secret)));
      // A cluster with another CA may have other signing keys too.
      const issuer = digestOf(address);
      const held = stored.issuer === issuer ? stored.token : undefined;
      const { token, due } = await currentToken(
        side.client,
        { namespace: place, name, uid },
        TOKEN_SECONDS,
        held,
      );
      if (due) context.wakeAt(due);
      const kubeconfig = renderKubeconfig({
        ...address,
        token,
        names: { cluster: 'cluster', user: 'agent', context: 'agent' },
      });
      await targets.host.apply(context, secretOf(home, secret, { kubeconfig, token, issuer }));
      return { ref: 'file', secret, key: 'kubeconfig', content: kubeconfig };
    },
  });
}

export function addAgent(
  graph: PlaneGraph,
  { hub, member, spec }: Link,
  home: string,
  registry?: string,
): void {
  const namespace = addObjects(graph, {
    name: 'namespace',
    summary: `Namespace ${home}`,
    target: HOST,
    objects: () => [
      {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name: home, labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } },
      },
    ],
  });
  const hubAddress = spec.hubServer ? { server: spec.hubServer, ca: hub.inside.ca } : hub.inside;
  const inHub = addKubeconfig(graph, 'hub-kubeconfig', namespace, hub, hubAddress, async () => {
    const {
      objects: [account, ...rights],
      inExecutionSpace,
    } = agentInHub(member.name);
    if (!(await followed(hub, namespaceRef(executionSpace(member.name)))))
      throw new Waiting('Starting', `waits for the hub to make Namespace ${executionSpace(member.name)}`);
    return (
      await together(keep(hub, account), ...[...rights, ...inExecutionSpace].map((it) => keep(hub, it)))
    )[0];
  });
  const { server, ca, tlsServerName } = member.address;
  const inMember = addKubeconfig(
    graph,
    'member-kubeconfig',
    namespace,
    member,
    { server, ca, tlsServerName },
    async () => {
      const {
        account: [account],
        rights,
      } = agentAccess(hub.id);
      return (await together(keep(member, account), ...rights.map((it) => keep(member, it))))[0];
    },
  );
  addComponent(graph, {
    name: NAME,
    summary: NAME,
    needs: [inHub, inMember],
    component: ({ use }) => ({
      name: NAME,
      selector: { app: NAME },
      program: agentProgram(hub.version, registry),
      flags: {
        kubeconfig: use(inMember),
        'karmada-kubeconfig': use(inHub),
        'cluster-name': member.name,
        'cluster-api-endpoint': server,
        // It would hand the hub a cluster-admin's token, once, and never the member's next CA.
        'report-secrets': 'None',
        'leader-elect': 'false',
        'health-probe-bind-address': [bindHost, ':', port('health')],
        'metrics-bind-address': [bindHost, ':', port('metrics')],
      },
      ports: { health: 10357, metrics: 8080 },
      probe: { scheme: 'http', port: 'health', path: '/healthz', livenessPath: '/healthz' },
      replicas: 1,
      exclusive: true,
    }),
  });
}
