import { connectionFromSecret, renderKubeconfig } from '../kube/kubeconfig.ts';
import { type Secret, secretRef, textOfSecret } from '../kube/secrets.ts';
import { Roots, ROOTS_PART } from '../parts/roots.ts';
import { expiryOf, issueLeaf } from '../pki/certificates.ts';
import type { Call } from './call.ts';
import { runsElsewhere } from './kinds.ts';
import type { OperatedPlane } from './operate.ts';
import { inventoryOf } from './record.ts';

export interface User {
  name: string;
  groups: string[];
  lifetimeMs: number;
}

/** The admin's kubeconfig with another identity, which has no right until RBAC in the plane gives it one. */
export async function userKubeconfig(
  call: Call,
  { host, subject, resource }: Pick<OperatedPlane, 'host' | 'subject' | 'resource'>,
  admin: string,
  user: User,
): Promise<string> {
  if (runsElsewhere(resource)) {
    throw new Error(
      `${subject.label} keeps its CA on another cluster, so no certificate can be issued here. Use a CertificateSigningRequest in the plane.`,
    );
  }
  const entry = inventoryOf(resource).find(({ part }) => part === ROOTS_PART);
  const ref = entry && secretRef(entry.namespace ?? '', entry.name);
  const secret = ref && (await host.client.get<Secret>(ref, { signal: call.signal }));
  if (!secret)
    throw new Error(`${subject.label} has no CA. See why with: planeyard describe ${subject.label}`);
  const authority = new Roots(secret.metadata.name, textOfSecret(secret)).authority('ca');
  const leaf = await issueLeaf(authority, {
    commonName: user.name,
    organizations: user.groups,
    usages: ['client'],
    algorithm: 'ECDSA-P256',
    lifetimeMs: user.lifetimeMs,
  });
  call.note(
    `This is valid until ${expiryOf(leaf.cert).toISOString()}, for what RBAC in ${subject.label} grants to ${[user.name, ...user.groups].join(', ')}.`,
  );
  const { contextName } = subject;
  return renderKubeconfig({
    server: connectionFromSecret(admin, "the plane's kubeconfig").server,
    ca: authority.trusted,
    ...leaf,
    names: { cluster: `${contextName}-cluster`, user: user.name, context: `${user.name}@${contextName}` },
  });
}
