import * as z from 'zod';
import { type CelRule, int32, withRules } from '../../kube/schema-fields.ts';
import { EXPOSURE_TYPES, IP_FAMILIES } from '../../runtime/contract.ts';
import { HOSTNAME, strings } from './components.ts';

type ExposureType = (typeof EXPOSURE_TYPES)[number];

function onlyFor(field: string, ...types: ExposureType[]): CelRule {
  return {
    rule: `!has(self.${field}) || self.type in ${JSON.stringify(types)}`,
    fieldPath: `.${field}`,
    message: `applies only to type ${types.join(', ')}; remove it or change the type`,
  };
}

function requiredFor(field: string, type: ExposureType): CelRule {
  return {
    rule: `has(self.${field}) || self.type != '${type}'`,
    fieldPath: `.${field}`,
    message: `is required for type ${type}`,
  };
}

const portNumber = (): z.ZodInt32 => int32().min(1).max(65535);

export const exposure = withRules(
  z.object({
    type: z.enum(EXPOSURE_TYPES),
    hostname: z
      .string()
      .max(253)
      .regex(new RegExp(`${HOSTNAME.source}|${z.regexes.ipv6.source}`))
      .optional()
      .describe(
        "The name that users dial, or for NodePort and LoadBalancer an IP address. Without it: a node's address, the load balancer's, or the Route's own host.",
      ),
    port: portNumber()
      .optional()
      .describe('The port on which the ingress controller or gateway listens. 443 when unset.'),
    ipFamilies: z
      .array(z.enum(IP_FAMILIES))
      .min(1)
      .max(2)
      .optional()
      .describe(
        "Of the Service. Kubeconfigs get an address of the first. When unset: the host's first family for ClusterIP, and all that it has for NodePort and LoadBalancer.",
      ),
    nodePort: portNumber().optional().describe('A fixed node port.'),
    loadBalancerClass: z.string().optional(),
    ingressClassName: z.string().optional().describe("The cluster's default class when unset."),
    gateway: z
      .object({ name: z.string(), namespace: z.string().optional(), sectionName: z.string().optional() })
      .optional()
      .describe('A Gateway with a TLS listener in Passthrough mode.'),
    annotations: strings()
      .optional()
      .describe('For the Ingress, TLSRoute or Route if there is one, else for the Service.'),
  }),
  onlyFor('hostname', 'NodePort', 'LoadBalancer', 'Ingress', 'TLSRoute', 'Route'),
  onlyFor('port', 'Ingress', 'TLSRoute', 'Route'),
  onlyFor('nodePort', 'NodePort', 'LoadBalancer'),
  onlyFor('loadBalancerClass', 'LoadBalancer'),
  onlyFor('ingressClassName', 'Ingress'),
  onlyFor('gateway', 'TLSRoute'),
  {
    rule: "!has(self.hostname) || !self.hostname.contains(':') || self.type in ['NodePort', 'LoadBalancer']",
    fieldPath: '.hostname',
    message: 'must be a DNS name, since the controller tells planes apart by it',
  },
  {
    rule: '!has(self.ipFamilies) || size(self.ipFamilies) < 2 || self.ipFamilies[0] != self.ipFamilies[1]',
    fieldPath: '.ipFamilies',
    message: 'names a family twice; remove one',
  },
  requiredFor('hostname', 'Ingress'),
  requiredFor('hostname', 'TLSRoute'),
  requiredFor('gateway', 'TLSRoute'),
).describe(
  "How the API is reached from outside the hosting cluster. When unset: NodePort, or KubeFlex's Ingress or Route where ConfigMap `kubeflex-config` exists.",
);
