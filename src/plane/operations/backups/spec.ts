import type { BackupQueue } from '../../../backup/queue.ts';
import type { Managed } from '../../../engine/managed.ts';
import type { KubeClient } from '../../../kube/client.ts';

export interface SecretName {
  /** The plane's own when unset. */
  namespace?: string;
  name: string;
}

export interface S3Spec {
  endpoint?: string;
  region?: string;
  secretRef?: SecretName;
}

export interface BackupSpec {
  to?: string;
  s3?: S3Spec;
  recipients?: string[];
  schedule?: string;
  timeZone?: string;
  keep?: number;
  generation?: number;
}

/** With none of `from`, `cloneOf` and `undo`, a client brings the data. */
export interface RestoreSpec {
  generation?: number;
  from?: string;
  cloneOf?: string;
  undo?: boolean;
  s3?: S3Spec;
  identitySecretRef?: SecretName;
}

export const DEFAULT_KEEP = 7;

/** What only a running operator has. */
export interface BackupServices {
  /** Of the cluster that holds the resources. */
  client: KubeClient;
  inCluster: boolean;
  /** For backups that name no place. */
  folder: string;
  /** False for a folder that goes with the operator's pod. */
  lasting: boolean;
  env: NodeJS.ProcessEnv;
  queue: BackupQueue;
}

export interface BackupDefinition {
  resource: Managed & { spec?: { backup?: BackupSpec; restore?: RestoreSpec } };
  /** Of the Secrets that its spec names without one. */
  namespace: string;
  /** As in a ControlPlane's `spec.type`. */
  type: string;
  /** The Kubernetes version that the spec asks for, if any. */
  version?: string;
  services?: BackupServices;
  leftOutOfClones: RegExp[];
}
