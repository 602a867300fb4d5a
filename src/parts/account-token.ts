import type { KubeClient } from '../kube/client.ts';

export interface Account {
  namespace: string;
  name: string;
  uid?: string;
}

interface Claims {
  iat: number;
  exp: number;
  'kubernetes.io'?: { serviceaccount?: { uid?: string } };
}

/** When two thirds of its life have passed. Undefined if it is not this very account's token. */
function renewalOf(token: string | undefined, account: Account): Date | undefined {
  try {
    const claims = JSON.parse(Buffer.from(token?.split('.')[1] ?? '', 'base64url').toString()) as Claims;
    if (claims['kubernetes.io']?.serviceaccount?.uid !== account.uid) return undefined;
    return new Date((claims.iat + ((claims.exp - claims.iat) * 2) / 3) * 1000);
  } catch {
    return undefined;
  }
}

/** The token in hand if it is still young, and otherwise a new one. The server may give less than `seconds`. */
export async function currentToken(
  client: KubeClient,
  account: Account,
  seconds: number,
  held: string | undefined,
): Promise<{ token: string; due?: Date }> {
  const due = renewalOf(held, account);
  if (held && due && due > new Date()) return { token: held, due };
  const { namespace, name } = account;
  const { status } = await client.request<{ status: { token: string } }>({
    method: 'POST',
    path: `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`,
    body: {
      apiVersion: 'authentication.k8s.io/v1',
      kind: 'TokenRequest',
      spec: { expirationSeconds: seconds },
    },
  });
  return { token: status.token, due: renewalOf(status.token, account) };
}
