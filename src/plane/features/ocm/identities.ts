import { digestOf } from '../../../base/digest.ts';
import type { Part } from '../../../engine/graph.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import { renderKubeconfig } from '../../../kube/kubeconfig.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { currentToken } from '../../../parts/account-token.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { FileReference } from '../../../runtime/component.ts';
import type { Cluster } from './clusters.ts';

const TOKEN_SECONDS = 8640 * 3600;
/** A digest of the address that the token came from. */
const ISSUER_ANNOTATION = 'planeyard.dev/issuer';

/** Who a program is in one cluster. */
export interface Identity {
  account: string;
  /** Unset for a pod in that very cluster, which is given its account's token. */
  kubeconfig?: FileReference;
}

export interface IdentityDefinition {
  name: string;
  cluster: Cluster;
  /** The part that makes the account. */
  access: Part<Manifest[]>;
  account: string;
  secret: string;
}

/** A kubeconfig for a program's own ServiceAccount. Its token is renewed after two thirds of its life. */
export function addIdentity(graph: PlaneGraph, definition: IdentityDefinition): Part<Identity> {
  const { cluster, access, account, secret } = definition;
  return graph.add({
    name: definition.name,
    summary: `a token of ServiceAccount ${account}`,
    needs: [cluster.open, access],
    dryRun({ use }): Identity {
      const content = digestOf(use(cluster.open).address);
      return { account, kubeconfig: { ref: 'file', secret, key: 'kubeconfig', content } };
    },
    async converge(context): Promise<Identity> {
      const { namespace, targets, runtime } = context.env;
      if (cluster.name === HOST && runtime.cluster) return { account };
      const { target, address } = context.use(cluster.open);
      const { namespace: home = '', uid = '' } =
        context
          .use(access)
          .find(({ kind, metadata }) => kind === 'ServiceAccount' && metadata.name === account)?.metadata ??
        {};

      const stored = await targets.host.read<Secret>(secretRef(namespace, secret));
      const issuer = digestOf(address);
      // A cluster with another CA may have other signing keys too.
      const held =
        stored?.metadata.annotations?.[ISSUER_ANNOTATION] === issuer ? textOfSecret(stored).token : undefined;
      const { token, due } = await currentToken(
        target.client,
        { namespace: home, name: account, uid },
        TOKEN_SECONDS,
        held,
      );
      if (due) context.wakeAt(due);

      // With no CA, a program checks the server against its system's, as we did.
      const names = { cluster: 'cluster', user: 'user', context: 'context' };
      const kubeconfig = renderKubeconfig({ ...address, ca: address.ca ?? '', token, names });
      await targets.host.apply(context, {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { namespace, name: secret, annotations: { [ISSUER_ANNOTATION]: issuer } },
        data: dataOfSecret({
          kubeconfig,
          token,
          expiration: expiryOfToken(token),
          serviceaccount_namespace: home,
          serviceaccount_name: account,
          serviceaccount_uid: uid,
        }),
      });
      return { account, kubeconfig: { ref: 'file', secret, key: 'kubeconfig', content: kubeconfig } };
    },
  });
}

function expiryOfToken(token: string): string {
  const { exp } = JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()) as {
    exp: number;
  };
  return new Date(exp * 1000).toISOString().replace('.000Z', 'Z');
}
