import { join } from 'node:path';
import { recipientProblem } from '../backup/encryption.ts';
import { scheduleProblem } from '../backup/schedule.ts';
import { isS3 } from '../backup/storage.ts';
import type {
  BackupServices,
  BackupSpec,
  RestoreSpec,
  S3Spec,
  SecretName,
} from '../plane/operations/backups/spec.ts';
import type { Hosting } from './api-group.ts';
import { allowsUrl, type Policy } from './policy.ts';

interface Backups {
  backup?: BackupSpec;
  restore?: RestoreSpec;
  requests?: { restore?: RestoreSpec };
}

export function backupServicesOf({
  client,
  backupQueue: queue,
  settings: { home, backupDir, env },
}: Hosting): BackupServices {
  const inCluster = Boolean(env.KUBERNETES_SERVICE_HOST);
  const folder = backupDir ?? join(home, 'backups');
  return { client, env, queue, inCluster, folder, lasting: backupDir !== undefined || !inCluster };
}

/** What CEL cannot check. */
export async function backupProblems({ backup = {} }: Backups = {}): Promise<string[]> {
  const { schedule, timeZone, recipients = [] } = backup;
  const keys = await Promise.all(recipients.map(recipientProblem));
  return [
    schedule !== undefined && scheduleProblem({ schedule, timeZone }),
    ...keys.map((problem, index) => problem && `recipients[${index}]: ${problem}`),
  ].flatMap((problem) => (problem ? [`spec.backup.${problem}`] : []));
}

/** A namespaced resource gets neither the operator's files nor its AWS identity, and only the servers that it allows. */
export function namespacedBackupProblems(
  namespace: string | undefined,
  spec: Backups,
  policy: Policy,
): string[] {
  const { backup = {} } = spec;
  const restores = Object.entries({ restore: spec.restore, 'requests.restore': spec.requests?.restore });
  const hasMachine = policy.hostPaths.includes('*');
  const placeProblems = (
    field: string,
    s3Field: string,
    location = '',
    s3: S3Spec = {},
  ): (string | false)[] => {
    const outside = `${field}: is a path on the operator's disk, which this resource may not choose; remove it to use the default folder, or use S3`;
    if (!isS3(location)) return [location.startsWith('/') && !hasMachine && outside];
    const server = URL.parse(s3.endpoint ?? `https://s3.${s3.region ?? 'us-east-1'}.amazonaws.com`);
    return [
      !s3.secretRef &&
        !hasMachine &&
        `${s3Field}.secretRef: is needed, since this resource may not use the operator's own AWS identity`,
      !(server && allowsUrl(policy, server)) &&
        `${s3Field}.endpoint: the operator may not contact ${server?.origin}; add it to its --allow-urls`,
    ];
  };
  const secrets: [string, SecretName | undefined][] = [['backup.s3.secretRef', backup.s3?.secretRef]];
  for (const [field, { s3, identitySecretRef } = {}] of restores)
    secrets.push([`${field}.s3.secretRef`, s3?.secretRef], [`${field}.identitySecretRef`, identitySecretRef]);
  const mayRead = (other = namespace): boolean =>
    other === namespace || policy.secretNamespaces.some((allowed) => allowed === '*' || allowed === other);
  return [
    ...placeProblems('backup.to', 'backup.s3', backup.to, backup.s3),
    ...restores.flatMap(([field, { from, s3 = backup.s3 } = {}]) =>
      placeProblems(`${field}.from`, `${field}.s3`, from, s3),
    ),
    ...secrets.map(
      ([path, ref]) =>
        !mayRead(ref?.namespace) &&
        `${path}.namespace: is another namespace; move the Secret beside the resource, or add it to the operator's --allow-secret-namespaces`,
    ),
  ].flatMap((problem) => (problem ? [`spec.${problem}`] : []));
}
