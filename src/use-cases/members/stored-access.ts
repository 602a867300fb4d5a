import { randomBytes } from 'node:crypto';
import type { Link } from '../../apis/membership/link.ts';
import { accountWithToken, keep, keepToken } from '../../apis/membership/objects.ts';
import { renderKubeconfig } from '../../kube/kubeconfig.ts';
import { refOf } from '../../kube/objects.ts';
import { binding, clusterRole } from '../../kube/rbac.ts';
import type { Call } from '../call.ts';
import { untilDone } from './direct.ts';

export const newAccountName = (): string => `planeyard-member-${randomBytes(4).toString('hex')}`;

/**
 * A kubeconfig for the operator, with the token of an admin's account in the member. The user's own credentials may run a
 * program, and are not ours to store. The account hangs on its binding, so that one deletion takes all.
 */
export async function kubeconfigForOperator(
  call: Call,
  { hub, member, spec }: Link,
  account: string,
): Promise<string> {
  const metadata = { namespace: 'kube-system', name: account };
  const bound = await keep(
    member,
    binding(account, clusterRole('cluster-admin', []), { kind: 'ServiceAccount', ...metadata }),
  );
  const ownerReferences = [{ ...refOf(bound), uid: bound.metadata.uid ?? '' }];
  const { token, 'ca.crt': ownCa = '' } = await untilDone(call, member.name, () =>
    keepToken(member, accountWithToken({ ...metadata, ownerReferences })),
  );
  const { server, ca, tlsServerName } = member.address;
  const isPush = hub.project === 'karmada' && spec.mode !== 'Pull';
  const names = { cluster: member.name, user: account, context: member.name };
  return renderKubeconfig({
    server,
    ca: ca || ownCa,
    tlsServerName: isPush ? undefined : tlsServerName,
    token,
    names,
  });
}
