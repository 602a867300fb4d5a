import { createHash, X509Certificate } from 'node:crypto';
import { parse } from 'yaml';
import { argumentsOf, type Component, filesOf, startsAmongFiles } from '../../../src/runtime/component.ts';
import { podTemplateOf } from '../../../src/runtime/pods/pod-template.ts';
import * as workloads from '../../../src/runtime/pods/workloads.ts';
import { type Recorded, replicaNamesOf, SITE } from './recorder.ts';

const USAGES = { '1.3.6.1.5.5.7.3.1': 'server', '1.3.6.1.5.5.7.3.2': 'client' };
const DAY_MS = 86_400_000;

/** All that a resource runs and writes, with each random text replaced by what it was made from. */
export function outlineOf({ components, objects }: Recorded, onPods: boolean): object {
  const running = Object.values(components).map((component) => withoutRandomness(component));
  const { host = {}, ...inside } = objects;
  return {
    components: Object.fromEntries(running.map((it) => [it.name, onPods ? workloadOf(it) : processesOf(it)])),
    host: mapValues(host, (object) => (object.kind === 'Secret' ? secretOf(object) : objectOf(object))),
    // Mostly long lists of rights, which restart nothing.
    ...mapValues(inside, (written) => mapValues(written, (object) => hashOf(withoutRandomness(object)))),
  };
}

function workloadOf(given: Component): object {
  const component = workloads.withDefaults(given, undefined);
  const template = podTemplateOf(component, SITE, false);
  const make = workloads.isStatefulSet(component) ? workloads.statefulSetOf : workloads.deploymentOf;
  const workload: any = make(component, SITE, template);
  const { template: _, ...spec } = workload.spec;
  const { containers, ...pod } = template.spec as any;
  return {
    [workload.kind]: { ...workload.metadata, ...spec },
    budget: workloads.disruptionBudgetOf(component, workload)?.spec,
    // Its revision stands for the files too, so a change of how that is worked out shows here.
    pod: { ...workload.spec.template.metadata, ...pod },
    ...Object.fromEntries(containers.map((container, index) => [`container ${index}`, container])),
  };
}

/** A process is replaced when its program, version, arguments or files change. */
function processesOf(component: Component): object {
  const { name, program, replicas, storage, probe } = component;
  const argumentsFor = (replica: string): string[] =>
    argumentsOf(component, {
      filesFolder: '<files>',
      dataFolder: '<data>',
      bindHost: '127.0.0.1',
      memberName: replica,
      port: (port) => `<${replica}/${port}>` as never,
      memberUrl: (port, index) =>
        `https://127.0.0.1:<${index === undefined ? replica : `${name}-${index}`}/${port}>`,
    });
  const names = replicaNamesOf(name, replicas, storage !== undefined);
  return {
    program: `${program.name} ${program.version}`,
    ports: Object.keys(component.ports).sort(),
    probe: `${probe.scheme} ${probe.port} ${probe.path} ${probe.livenessPath ?? ''}`.trim(),
    env: component.env && Object.keys(component.env).length > 0 ? component.env : undefined,
    startsAmongFiles: startsAmongFiles(component) || undefined,
    files: Object.fromEntries(filesOf(component).map((it) => [`${it.secret}/${it.key}`, hashOf(it.content)])),
    ...Object.fromEntries(names.map((replica) => [`arguments of ${replica}`, argumentsFor(replica)])),
  };
}

function objectOf({ apiVersion, kind, metadata: { name, namespace, ...metadata }, ...rest }) {
  return withoutRandomness({ ...metadata, ...rest });
}

function secretOf({ data, ...secret }): object {
  return {
    ...objectOf(secret as never),
    ...mapValues(sorted(data), (text) => describe(decoded(text) ?? text)),
  };
}

function decoded(text: string): string | undefined {
  const plain = Buffer.from(text, 'base64').toString();
  return /^[\n -~]+$/.test(plain) && Buffer.from(plain).toString('base64') === text ? plain : undefined;
}

function withoutRandomness<T>(value: T): T {
  return JSON.parse(JSON.stringify(value), (_, item) => {
    if (typeof item !== 'string') return item;
    return describe(decoded(item)?.startsWith('-----') ? decoded(item)! : item);
  });
}

/** A certificate is reissued, and so restarts its components, when any of what this says of it changes. */
function describe(text: string): string {
  if (text.startsWith('-----BEGIN CERTIFICATE')) {
    const { subject, issuer, subjectAltName, keyUsage, publicKey, ...dates } = certificateOf(text);
    const details = publicKey.asymmetricKeyDetails!;
    return [
      subject.replaceAll('\n', ','),
      `by ${issuer}`,
      details.namedCurve ?? `RSA-${details.modulusLength}`,
      `${Math.round((Date.parse(dates.validTo) - Date.parse(dates.validFrom)) / DAY_MS)}d`,
      ...(keyUsage ?? []).map((usage) => USAGES[usage]),
      ...(subjectAltName?.split(', ').map((name) => name.replace(/^(DNS|IP Address):/, '')) ?? []).sort(),
    ].join(' ');
  }
  if (text.startsWith('-----BEGIN')) return /^-----BEGIN (.*?)-----/.exec(text)![1].toLowerCase();
  if (text.includes('certificate-authority-data')) {
    const inPlace = text.replace(/LS0tLS1CRUdJTi[\w+/=]+/g, '_');
    const { clusters, users, contexts } = parse(text);
    const [{ cluster }, { user }] = [clusters[0], users?.[0] ?? {}];
    return [
      `kubeconfig ${hashOf(inPlace)} of context ${contexts?.[0]?.name} at ${cluster.server}`,
      `trusts ${certificateOf(decoded(cluster['certificate-authority-data'])!).subject}`,
      `is ${user ? describe(decoded(user['client-certificate-data'])!) : 'nobody'}`,
    ].join('; ');
  }
  return text
    .replace(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g, (pem) => `<${describe(pem)}>`)
    .replace(/(?<=annotate .*=)\S{16}$/m, '<fingerprint>')
    .replace(/LS0tLS1CRUdJTi[\w+/=]+/g, (pem) => `<${describe(decoded(pem)!)}>`)
    .replace(/(?<![\w+/])[\w+/]{43}=/g, '<key>')
    .replace(/^[0-9a-f]{32}$/, '<live>');
}

function certificateOf(pem: string) {
  const { subject, issuer, subjectAltName, keyUsage, publicKey, validFrom, validTo } = new X509Certificate(
    pem,
  );
  return { subject, issuer, subjectAltName, keyUsage, publicKey, validFrom, validTo };
}

function hashOf(value: unknown): string {
  return `#${createHash('sha256')
    .update(JSON.stringify(sorted(value)))
    .digest('hex')
    .slice(0, 8)}`;
}

function mapValues(values: object, change: (value: any) => unknown): Record<string, any> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, change(value)]));
}

const isMap = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Lists keep their order, and maps have none. */
export function sorted<T>(value: T): T {
  const byKey = ([a]: [string, unknown], [b]: [string, unknown]): number => (a < b ? -1 : 1);
  return JSON.parse(JSON.stringify(value), (_, item) =>
    isMap(item) ? Object.fromEntries(Object.entries(item).sort(byKey)) : item,
  );
}

/** What must be laid over `base` to get `value`. A list that differs is given whole. */
export function differenceOf(base: unknown, value: unknown): unknown {
  if (JSON.stringify(base) === JSON.stringify(value)) return undefined;
  if (!isMap(base) || !isMap(value)) return value ?? '(absent)';
  const keys = Object.keys({ ...base, ...value }).sort();
  return Object.fromEntries(keys.map((key) => [key, differenceOf(base[key], value[key])]));
}
