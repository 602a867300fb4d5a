import { setTimeout as delay } from 'node:timers/promises';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import { renderKubeconfig } from '../../kube/kubeconfig.ts';
import type { Manifest } from '../../kube/objects.ts';
import { binding, clusterRole, type Subject } from '../../kube/rbac.ts';
import type { Call } from '../call.ts';
import { issueKubeconfig } from '../credentials.ts';
import { randomName } from './lease.ts';
import type { TemporaryPlane } from './plane.ts';

export interface UserOptions {
  name?: string;
  groups?: string[];
  /** As `NAMESPACE/NAME`, in place of the two above. */
  serviceAccount?: string;
  rules?: object[];
  clusterRoles?: string[];
  /** Where those two hold. Everywhere when unset. */
  namespace?: string;
}

type Rule = Partial<
  Record<'verbs' | 'apiGroups' | 'resources' | 'resourceNames' | 'nonResourceURLs', string[]>
>;

const LIFETIME_SECONDS = 24 * 3600;
const LOOK_AGAIN_MS = 10;

/** A kubeconfig with no right but those that are named, which are in force when it returns. */
export async function addUser(call: Call, plane: TemporaryPlane, options: UserOptions): Promise<string> {
  const { name = '', groups, serviceAccount, rules, clusterRoles = [], namespace } = options;
  const { signal } = call;
  const admin = plane.adminOf(call);
  const [home = '', account] = serviceAccount?.split('/') ?? [];
  const subject: Subject = account
    ? { kind: 'ServiceAccount', namespace: home, name: account }
    : { kind: 'User', name };
  const kubeconfig = await (account
    ? accountKubeconfig(call, admin, home, account)
    : issueKubeconfig(call, plane.name, {
        user: name,
        group: groups,
        ttl: `${LIFETIME_SECONDS}s`,
        mayBeSystem: true,
      }));

  const roles = clusterRoles.map(async (role) => {
    const found = await admin.get<Manifest>({ ...clusterRole(role, []), name: role }, { signal });
    if (!found)
      throw new Error(`${plane.name} has no ClusterRole "${role}". Install it first, or give its rules.`);
    return found;
  });
  if (rules)
    roles.push(
      admin.create<Manifest>(clusterRole(randomName('planeyard-user'), rules), { strict: true, signal }),
    );
  for (const role of await Promise.all(roles)) {
    const bound = binding(randomName('planeyard-user'), role, subject);
    const placed = namespace
      ? { ...bound, kind: 'RoleBinding', metadata: { ...bound.metadata, namespace } }
      : bound;
    await admin.create(placed, { signal });
    const user = account ? `system:serviceaccount:${home}:${account}` : name;
    await untilAllowed(call, admin, { user, namespace }, (role.rules ?? []) as Rule[]);
  }
  return kubeconfig;
}

async function accountKubeconfig(
  { signal }: Call,
  admin: KubeClient,
  namespace: string,
  name: string,
): Promise<string> {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } };
  await admin.create(account, { signal }).catch((error: unknown) => {
    if (!isApiError(error, 409)) throw error;
  });
  const { status } = await admin.request<{ status: { token: string } }>({
    method: 'POST',
    path: `${await admin.pathOf(account, namespace)}/${name}/token`,
    body: { spec: { expirationSeconds: LIFETIME_SECONDS } },
    signal,
  });
  const { server, ca = '' } = admin.connection;
  return renderKubeconfig({
    server,
    ca,
    token: status.token,
    names: { cluster: 'plane', user: name, context: name },
  });
}

/** The authorizer hears of a binding a moment after it is stored. */
async function untilAllowed(
  { signal }: Call,
  admin: KubeClient,
  { user, namespace }: { user: string; namespace?: string },
  rules: Rule[],
): Promise<void> {
  const rule = rules.find(({ resources }) => resources?.length);
  if (!rule) return;
  const [resource, subresource] = rule.resources?.[0]?.split('/') ?? [];
  const resourceAttributes = {
    namespace,
    verb: rule.verbs?.[0],
    group: rule.apiGroups?.[0],
    resource,
    subresource,
    name: rule.resourceNames?.[0],
  };
  const request = {
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    body: { spec: { user, resourceAttributes } },
    signal,
  };
  while (!(await admin.request<{ status: { allowed: boolean } }>(request)).status.allowed)
    await delay(LOOK_AGAIN_MS, undefined, { signal });
}
