import type { KubeClient } from './client.ts';
import type { KubeObject } from './objects.ts';

export const SIGNING_REQUEST = { apiVersion: 'certificates.k8s.io/v1', kind: 'CertificateSigningRequest' };

export interface SigningRequest extends KubeObject {
  spec: { request: string; signerName: string; username?: string; groups?: string[]; usages?: string[] };
  status?: { conditions?: { type: string }[]; certificate?: string };
}

/** It names the version that was checked, and fails with 409 for a later one. */
export function approve(
  client: KubeClient,
  request: SigningRequest,
  reason: string,
  message: string,
  signal?: AbortSignal,
): Promise<unknown> {
  const conditions = [{ type: 'Approved', status: 'True', reason, message }];
  return client.replace({ ...request, status: { conditions } }, { subresource: 'approval', signal });
}
