import type { KubeObject, ObjectRef } from '../kube/objects.ts';

/** Every object of an install has this name, since a cluster has one operator. */
export const OPERATOR_NAME = 'planeyard';
export const WEBHOOK_SECRET = 'planeyard-webhook-ca';
export const WEBHOOK_NAME = 'validate.planeyard.dev';
/** The API server's words for a webhook that gave no verdict. */
export const WEBHOOK_UNREACHED = `failed calling webhook "${WEBHOOK_NAME}"`;
export const METRICS_PORT = 8080;
/** Where an operator listens unless it is told otherwise. */
export const WEBHOOK_PORT = 9443;
/** A new install's. It is the kubelet's, so firewalls let the API server through: private GKE clusters open only it and 443. */
export const INSTALL_WEBHOOK_PORT = 10_250;

export const MANAGED_BY_LABEL = 'app.kubernetes.io/managed-by';
/** Marks what `init` or the operator made, which is all that `uninstall` removes. */
export const MADE_BY_US = { [MANAGED_BY_LABEL]: 'planeyard' };

export function isMadeByUs(object: KubeObject | undefined): boolean {
  return object?.metadata.labels?.[MANAGED_BY_LABEL] === MADE_BY_US[MANAGED_BY_LABEL];
}

export const RBAC_VERSION = 'rbac.authorization.k8s.io/v1';

export const CLUSTER_ROLE: ObjectRef = { apiVersion: RBAC_VERSION, kind: 'ClusterRole', name: OPERATOR_NAME };
export const CLUSTER_ROLE_BINDING: ObjectRef = { ...CLUSTER_ROLE, kind: 'ClusterRoleBinding' };
export const WEBHOOK_CONFIGURATION: ObjectRef = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  name: OPERATOR_NAME,
};

export function namespaceRef(name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Namespace', name };
}

export function leaseRef(namespace: string): ObjectRef {
  return { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', namespace, name: OPERATOR_NAME };
}
