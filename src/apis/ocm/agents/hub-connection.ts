import { messageOf } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import type { ClusterTarget } from '../../../engine/targets/cluster-target.ts';
import { kubeconfigTarget } from '../../../engine/targets/targets.ts';
import { isApiError } from '../../../kube/api-error.ts';
import { conditionOf } from '../../../kube/conditions.ts';
import type { Connection } from '../../../kube/connection.ts';
import { connectionFromSecret } from '../../../kube/kubeconfig.ts';
import { describeRef, type KubeObject, type ObjectRef } from '../../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { ANSWER_TIMEOUT_MS, recheckLater } from '../../../parts/checks.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import { readUsersSecret } from '../../../parts/users-secret.ts';
import { AVAILABLE, MANAGED_CLUSTER } from '../../../plane/features/ocm/kinds.ts';
import type { FileReference } from '../../../runtime/component.ts';
import type { KlusterletSpec } from './klusterlet-spec.ts';

const KEY = 'kubeconfig';

type Files = [FileReference, ...FileReference[]];
type ManagedCluster = KubeObject & { spec?: { hubAcceptsClient?: boolean } };

/** Gives a connection that an agent would use the way there from the operator. */
export type Reach = (connection: Connection) => Connection;

interface Credentials {
  ref: ObjectRef;
  files: Files;
  connection: Connection;
}

/** The kubeconfig, with the certificate that it may name as files beside it. */
function credentialsIn(ref: ObjectRef, texts: Record<string, string>, refusal: string): Credentials {
  const file = (key: string): FileReference => ({
    ref: 'file',
    secret: ref.name,
    key,
    content: texts[key] ?? '',
  });
  try {
    const connection = connectionFromSecret(texts[KEY] ?? '', `key "${KEY}" of ${describeRef(ref)}`, texts);
    return {
      ref,
      connection,
      files: [file(KEY), ...['tls.crt', 'tls.key'].filter((key) => texts[key]).map(file)],
    };
  } catch (error) {
    throw new Stalled(refusal, messageOf(error), { cause: error });
  }
}

/** The user's kubeconfigs for a first contact with the hub. */
export function readBootstrap({ env }: PlaneContext, spec: KlusterletSpec): Promise<Credentials[]> {
  return Promise.all(
    spec.bootstrapSecrets.map(async (secret): Promise<Credentials> => {
      const ref = secretRef(spec.home, secret);
      await readUsersSecret(env.targets.host, ref, [KEY]);
      return credentialsIn(ref, textOfSecret(await env.targets.host.watch<Secret>(ref)), 'KubeconfigRefused');
    }),
  );
}

/** What the registration agent has written. Throws with upstream's reason for each thing that may be amiss. */
export async function readHubCredentials(
  { env }: PlaneContext,
  spec: KlusterletSpec,
  ref: ObjectRef,
): Promise<Credentials> {
  const secret = await env.targets.host.watch<Secret>(ref);
  const texts = textOfSecret(secret);
  if (!texts[KEY] || !texts['tls.crt'] || !texts['tls.key']) {
    throw new Waiting(
      secret ? 'HubKubeConfigMissing' : 'HubKubeConfigSecretMissing',
      `the agent has no certificate in ${describeRef(ref)} yet. Unless a Membership does it, go to the hub, accept ManagedCluster ${spec.clusterName} and then approve its CertificateSigningRequest.`,
    );
  }
  if (texts['cluster-name'] !== spec.clusterName)
    throw new Waiting(
      'ClusterNameMissing',
      `${describeRef(ref)} is not yet for the cluster ${spec.clusterName}`,
    );
  return credentialsIn(ref, texts, 'HubKubeConfigError');
}

function connect({ env }: PlaneContext, { ref, connection }: Credentials, reach: Reach): ClusterTarget {
  return env.targets.connect(kubeconfigTarget(ref.namespace ?? '', ref.name, KEY), reach(connection));
}

interface Finding {
  reason: string;
  message?: string;
}

/** Whether any of the bootstrap kubeconfigs could ask for a certificate now. */
async function checkBootstrap(context: PlaneContext, spec: KlusterletSpec, reach: Reach): Promise<Finding> {
  const ask = async (credentials: Credentials): Promise<Finding> => {
    const resourceAttributes = {
      verb: 'create',
      group: 'certificates.k8s.io',
      resource: 'certificatesigningrequests',
    };
    const subject = `the kubeconfig in ${describeRef(credentials.ref)}`;
    try {
      const { status } = await connect(context, credentials, reach).client.request<{
        status: { allowed: boolean };
      }>({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
        body: {
          apiVersion: 'authorization.k8s.io/v1',
          kind: 'SelfSubjectAccessReview',
          spec: { resourceAttributes },
        },
        timeoutMs: ANSWER_TIMEOUT_MS,
        signal: context.signal,
      });
      if (status.allowed) return { reason: 'BootstrapSecretFunctional' };
      return {
        reason: 'BootstrapSecretUnauthorized',
        message: `${subject} may not ask the hub for a certificate`,
      };
    } catch (error) {
      const reason = isApiError(error, 401, 403) ? 'BootstrapSecretUnauthorized' : 'BootstrapSecretError';
      return { reason, message: `${subject} does not work: ${messageOf(error)}` };
    }
  };
  try {
    const findings = await Promise.all((await readBootstrap(context, spec)).map(ask));
    return findings.find(({ message }) => !message) ?? findings[0] ?? { reason: 'BootstrapSecretMissing' };
  } catch (error) {
    return {
      reason: error instanceof Waiting ? 'BootstrapSecretMissing' : 'BootstrapSecretError',
      message: messageOf(error),
    };
  }
}

async function askHub(
  context: PlaneContext,
  spec: KlusterletSpec,
  secret: ObjectRef,
  reach: Reach,
): Promise<ManagedCluster> {
  const credentials = await readHubCredentials(context, spec, secret);
  const wanted = await readBootstrap(context, spec).catch(() => undefined);
  // The agent registers anew when either differs.
  const { server, ca } = credentials.connection;
  if (wanted && !wanted.some(({ connection }) => connection.server === server && connection.ca === ca)) {
    throw new Waiting(
      'HubKubeConfigMissing',
      `${describeRef(secret)} is still for an earlier address or CA of the hub. Approve the agent's new CertificateSigningRequest there.`,
    );
  }

  const hub = connect(context, credentials, reach);
  const ref = { ...MANAGED_CLUSTER, name: spec.clusterName };
  try {
    const cluster = await hub.client.get<ManagedCluster>(ref, {
      timeoutMs: ANSWER_TIMEOUT_MS,
      signal: context.signal,
    });
    if (cluster) {
      // For its events only: a watch keeps its last state when the hub goes.
      await hub.watch(ref);
      return cluster;
    }
  } catch (error) {
    if (!isApiError(error, 401, 403))
      throw new Waiting(
        'HubKubeConfigError',
        `the hub at ${credentials.connection.server} does not answer: ${messageOf(error)}`,
      );
  }
  throw new Waiting(
    'HubKubeConfigUnauthorized',
    `the hub does not let the agent read ${describeRef(ref)}. See that it exists there, with hubAcceptsClient: true.`,
  );
}

/** An agent's /healthz stays 200 in a stuck join, so we ask the hub, with the agent's own credentials. */
export function addHubChecks(
  graph: PlaneGraph,
  spec: KlusterletSpec,
  secret: Part<ObjectRef>,
  reach: Reach,
): Part {
  const name = 'hub-connection';
  const connection = graph.add({
    name,
    summary: "an answer from the hub to the agent's own certificate",
    needs: [secret],
    async converge(context) {
      try {
        const cluster = await askHub(context, spec, context.use(secret), reach);
        context.env.failedChecks.delete(name);
        return cluster;
      } catch (error) {
        if (!(error instanceof Waiting || error instanceof Stalled)) throw error;
        const bootstrap = await checkBootstrap(context, spec, reach);
        // A change of either Secret gives an event, and a change of the hub's mind does not.
        const asksHub = ['HubKubeConfigError', 'HubKubeConfigUnauthorized'].includes(error.reason);
        if (asksHub) recheckLater(context, name);
        const message = asksHub || !bootstrap.message ? error.message : bootstrap.message;
        throw new Waiting(`${bootstrap.reason},${error.reason}`, message);
      }
    },
  });
  return graph.add({
    name: 'availability',
    summary: `ManagedCluster ${spec.clusterName} is Available on the hub`,
    needs: [connection],
    converge({ use }) {
      const cluster = use(connection);
      if (!cluster.spec?.hubAcceptsClient)
        throw new Waiting(
          'NotAccepted',
          `set spec.hubAcceptsClient of ManagedCluster ${spec.clusterName} to true, on the hub`,
        );
      const { status, message = 'its agent has not reported yet' } = conditionOf(cluster, AVAILABLE) ?? {};
      if (status !== 'True')
        throw new Waiting('Unavailable', `ManagedCluster ${spec.clusterName} is not Available: ${message}`);
    },
  });
}
