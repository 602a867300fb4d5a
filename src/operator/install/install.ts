import { version } from '../../../package.json';
import { OPERATOR_NAMESPACE } from '../../apis/policy.ts';
import type { Manifest } from '../../kube/objects.ts';
import { INSTALL_WEBHOOK_PORT, MADE_BY_US, MANAGED_BY_LABEL } from '../names.ts';
import { parseSettings } from '../settings.ts';
import { BACKUP_FOLDER, BACKUP_VOLUME, installObjects, type InstallValues } from './objects.ts';
import { rulesFor } from './rules.ts';

/** What a user chooses. */
export type Install = Omit<InstallValues, 'managedBy' | 'rules' | 'backups' | 'budget' | 'more'> & {
  backupClaim?: string;
};

export const DEFAULT_INSTALL: Install = {
  namespace: OPERATOR_NAMESPACE,
  image: `planeyard:${version}`,
  settings: {},
  replicas: 1,
  webhookPort: INSTALL_WEBHOOK_PORT,
  runAsUser: 65_532,
  resources: { requests: { cpu: '50m', memory: '128Mi' } },
};

export function isDefaultImage(image: string): boolean {
  return /^planeyard:\d+\.\d+\.\d+$/.test(image);
}

/** The objects of an install that Helm does not manage, less its namespace. */
export async function manifestsOf(install: Install): Promise<Manifest[]> {
  const apis = await Promise.all(parseSettings(install.settings).groups.map((group) => group.load()));
  const { backupClaim: claimName } = install;
  const backups = claimName
    ? { volume: { name: BACKUP_VOLUME, persistentVolumeClaim: { claimName } }, folder: BACKUP_FOLDER }
    : { volume: { name: BACKUP_VOLUME, emptyDir: {} }, folder: '' };
  return installObjects({
    ...install,
    backups,
    budget: Number(install.replicas) > 1 ? { maxUnavailable: 1 } : undefined,
    managedBy: MADE_BY_US[MANAGED_BY_LABEL],
    rules: rulesFor(apis),
  });
}
