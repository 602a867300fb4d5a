import { withRegistry } from '../../artifacts/image-reference.ts';
import { asText, Fact, factsOf } from '../../engine/facts.ts';
import type { Notice } from '../../engine/graph.ts';
import { canonicalNames } from '../../pki/names.ts';
import type { Feature } from '../../plane/feature.ts';
import { MEMBERS } from '../../plane/stores/etcd-members.ts';
import { HOSTNAME } from '../schema/components.ts';
import type { Karmada, KarmadaResourceSpec } from './karmada-schema.ts';

// karmada-operator's schema checks little, and it passes over what it cannot use. So do we, but we say so.

export interface Honoured {
  /** Without what cannot be honoured. Nothing else reads the spec as it was written. */
  spec: KarmadaResourceSpec;
  /** A sentence for each setting that was left out, for the condition `Unsupported`. */
  unsupported: string[];
}

type Components = NonNullable<KarmadaResourceSpec['components']>;

type Lists = { certSANs?: string[]; controllers?: string[]; extraArgs?: Record<string, string> };

/** Notes that the setting at this path is left out, and why. */
type Note = (path: string, why: string) => undefined;

const CONTROLLER = /^(\*|-?[a-zA-Z][-a-zA-Z0-9]*)$/;
const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
/** A program would end at once with "bad flag syntax". */
const NO_FLAG = /^([-=]|$)/;

export function honoured(karmada: Karmada): Honoured {
  const spec = structuredClone(karmada.spec ?? {});
  const unsupported: string[] = [];
  const note: Note = (path, why) => void unsupported.push(`spec.${path} is ignored: ${why}.`);

  honourHost(spec, note);
  const { registry } = spec.privateRegistry ?? {};
  if (!registry) delete spec.privateRegistry;
  else if (!passes(() => withRegistry('example', registry)))
    spec.privateRegistry = note(
      'privateRegistry.registry',
      'it is not a host with a dot or a port and an optional lower-case path',
    );
  if (spec.components) {
    honourEtcd(spec.components.etcd, karmada, note);
    honourComponents(spec.components, note);
  }
  const proxy = URL.parse(spec.crdTarball?.httpSource?.proxy?.proxyURL ?? '');
  // It stays in the spec, since a download must not go around its proxy.
  if (proxy && !/^https?:$/.test(proxy.protocol))
    unsupported.push(
      'spec.crdTarball.httpSource.proxy.proxyURL is not an HTTP proxy, so only a cached tarball can be used.',
    );
  return { spec, unsupported };
}

/** The Secret that the spec named when the CA was made. */
const AUTHORITY_SOURCE = new Fact('karmada.authoritySource', asText);
const NO_SECRET = '-';

/** Puts these sentences in the condition `Unsupported`, and with them a CA that was named too late. */
export function namingIgnored(karmada: Karmada, unsupported: string[]): Feature {
  const notice = (message: string): Notice => ({ type: 'Unsupported', reason: 'Ignored', message });
  const named = karmada.spec?.customCertificate?.apiServerCACert?.name;
  return {
    install(graph, { roots }) {
      graph.add({
        name: 'ignored-settings',
        summary: 'a warning for each setting that is not supported',
        needs: [roots],
        async converge(context) {
          for (const message of unsupported) context.notice(notice(message));
          const source = AUTHORITY_SOURCE.get(context);
          if (source === undefined) await AUTHORITY_SOURCE.set(context, named ?? NO_SECRET);
          else if (named && named !== source)
            context.notice(
              notice(
                'spec.customCertificate.apiServerCACert is ignored: it is read only when the instance is made.',
              ),
            );
        },
      });
    },
  };
}

function passes(check: () => unknown): boolean {
  try {
    check();
    return true;
  } catch {
    return false;
  }
}

function honourHost({ hostCluster: host }: KarmadaResourceSpec, note: Note): void {
  if (!host) return;
  host.apiEndpoint ||= undefined;
  if (host.apiEndpoint && !host.secretRef?.name)
    host.apiEndpoint = note('hostCluster.apiEndpoint', 'there is no secretRef with the credentials for it');
  if (host.apiEndpoint && URL.parse(host.apiEndpoint)?.protocol !== 'https:')
    host.apiEndpoint = note(
      'hostCluster.apiEndpoint',
      "it is not an https:// URL, so the kubeconfig's server is used",
    );
  const domain = host.networking?.dnsDomain;
  if (!domain) delete host.networking;
  else if (domain.length > 200 || !HOSTNAME.test(domain))
    host.networking = note('hostCluster.networking.dnsDomain', 'it is not a DNS name');
}

function honourEtcd(etcd: Components['etcd'], karmada: Karmada, note: Note): void {
  const at = 'components.etcd.local';
  if (etcd?.local && etcd.external) etcd.local = note(at, 'there is an external etcd');
  const { local } = etcd ?? {};
  if (!local) return;
  if (local.replicas === 0) {
    note(`${at}.replicas`, 'a hub cannot run without etcd. To stop it, set spec.sleep');
    local.replicas = MEMBERS.get(factsOf(karmada));
  }
  for (const field of ['serverCertSANs', 'peerCertSANs'] as const)
    local[field] &&= namesAmong(local[field], `${at}.${field}`, note);

  const { volumeData: volume } = local;
  if (!volume?.volumeClaim) return;
  for (const field of ['emptyDir', 'hostPath'] as const)
    volume[field] &&= note(`${at}.volumeData.${field}`, 'there is a volumeClaim');
  const { metadata = {} } = volume.volumeClaim;
  const ofClaim = `${at}.volumeData.volumeClaim.metadata`;
  if (metadata.namespace && metadata.namespace !== karmada.metadata.namespace)
    metadata.namespace = note(`${ofClaim}.namespace`, 'the claims are beside the resource');
  if (metadata.name && !DNS_LABEL.test(metadata.name))
    metadata.name = note(`${ofClaim}.name`, 'it is not a DNS label');
}

function honourComponents({ etcd: _, ...components }: Components, note: Note): void {
  const { karmadaAPIServer: api } = components;
  if (api?.loadBalancerClass !== undefined && api.serviceType !== 'LoadBalancer')
    api.loadBalancerClass = note(
      'components.karmadaAPIServer.loadBalancerClass',
      'the serviceType is not LoadBalancer',
    );
  for (const [name, settings = {}] of Object.entries<Lists | undefined>(components)) {
    const at = `components.${name}`;
    settings.certSANs &&= namesAmong(settings.certSANs, `${at}.certSANs`, note);
    settings.controllers &&= settings.controllers.filter(
      (it, index) =>
        CONTROLLER.test(it) || note(`${at}.controllers[${index}]`, 'it is not the name of a controller'),
    );
    settings.extraArgs &&= Object.fromEntries(
      Object.entries(settings.extraArgs).filter(
        ([flag]) =>
          !NO_FLAG.test(flag) ||
          note(`${at}.extraArgs[${JSON.stringify(flag)}]`, 'a flag is named without its dashes'),
      ),
    );
  }
}

function namesAmong(names: string[], path: string, note: Note): string[] {
  return names.filter(
    (name, index) =>
      passes(() => canonicalNames([name])) ||
      note(`${path}[${index}]`, 'it is neither a DNS name nor an IP address'),
  );
}
