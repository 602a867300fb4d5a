import { memberName } from '../component.ts';
import type { PodRuntimeSettings } from './settings.ts';

/** Where one plane's pods run. */
export interface Site {
  id: string;
  namespace: string;
  clusterDomain: string;
  /** For its workloads and claims, which outlast a loss of the plane's state. */
  annotations?: Record<string, string>;
  registry?: string;
  /** OpenShift gives each namespace a range of user ids, and refuses a pod that names another. */
  assignsUserIds: boolean;
  networkPolicies?: PodRuntimeSettings['networkPolicies'];
}

export function serviceHost({ namespace, clusterDomain }: Site, service: string): string {
  return `${service}.${namespace}.svc.${clusterDomain}`;
}

export function memberHost(site: Site, service: string, component: string, index: number): string {
  return `${memberName(component, index)}.${serviceHost(site, service)}`;
}

/** `a.b.c` gives `a`, `a.b` and `a.b.c`: the forms in which pods may dial it. */
export function shortForms(host: string): string[] {
  return host.split('.').map((_, index, labels) => labels.slice(0, index + 1).join('.'));
}
