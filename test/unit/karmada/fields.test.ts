import { describe, expect, test, vi } from 'vitest';
import { kubeControllersOf } from '../../../src/plane/features/karmada/spec.ts';
import { crdSourceOf, tarballFinderOf } from '../../../src/apis/karmada/crd-source.ts';
import { imagesOfKarmada } from '../../../src/apis/karmada/instance.ts';
import { karmadaDefinition } from '../../../src/apis/karmada/karmada-schema.ts';
import { OPEN_POLICY } from '../../../src/apis/policy.ts';
import { objectSchemaOf } from '../../../src/apis/schema/crd.ts';
import { built } from './built.ts';

// A leaf that is the text of its request is the same for the same spec, and differs when the request does.
vi.mock('../../../src/pki/certificates.ts', async (original) => ({
  ...(await original<object>()),
  issueLeaf: async (_, request) => ({ cert: JSON.stringify(request), key: 'key' }),
  expiryOf: () => new Date(0),
}));
vi.mock('../../../src/pki/renewal.ts', () => ({ renewalTime: () => undefined }));

/** They act before or around the parts, and need a host to show it. */
const TESTED_ON_A_HOST =
  /^(hostCluster|suspend|sleep|backup|restore|requests|dataRetention|certificates\.(ca|generation)|customCertificate\.apiServerCACert)/;
/** Its one allowed value is the resource's own namespace. */
const ONLY_CHECKED = 'components.etcd.local.volumeData.volumeClaim.metadata.namespace';

const ANY = { string: 'other.test', integer: 3, boolean: true };

/** A value for each field, one field at a time, with whatever that field's parents require. */
function* samplesOf(schema, path: string[] = []): Generator<[string[], unknown]> {
  if (!schema.properties || Object.keys(schema.properties).length === 0)
    return yield [path, sampleOf(schema)];
  for (const [name, field] of Object.entries(schema.properties)) yield* samplesOf(field, [...path, name]);
}

function sampleOf(schema) {
  if (schema.enum)
    return schema.enum.find((value) => ![schema.default, 'IfNotPresent'].includes(value)) ?? 'Never';
  if (schema.properties?.text) return { text: 'other' };
  if (schema.properties?.valueFrom) return { name: 'OTHER' };
  if (schema.type === 'array') return [sampleOf(schema.items)];
  if (schema.type === 'object') return { other: sampleOf(schema.additionalProperties || { type: 'string' }) };
  return ANY[schema.type ?? 'integer'];
}

function changed(spec, [name, ...rest]: string[], value) {
  return { ...spec, [name]: rest.length > 0 ? changed(spec?.[name], rest, value) : value };
}

function baseFor(path: string) {
  const etcd = path.includes('.external.')
    ? { external: { endpoints: ['https://e.test'], secretRef: { name: 'e' } } }
    : {};
  const base = { components: { etcd, karmadaDescheduler: {}, karmadaSearch: {} } };
  const source = /^(.*volumeData\.(\w+))\./.exec(path);
  if (source) return changed(base, source[1].split('.'), source[2] === 'volumeClaim' ? { spec: {} } : {});
  return base;
}

const SAMPLES = [...samplesOf(objectSchemaOf(karmadaDefinition).properties.spec)].map(
  ([path, value]) => [path.join('.'), value] as const,
);

test('every field of the components, the registry and the certificates changes what is built', async () => {
  const samples = SAMPLES.filter(
    ([path]) => !TESTED_ON_A_HOST.test(path) && !path.startsWith('crdTarball') && path !== ONLY_CHECKED,
  );
  expect(samples.length).toBeGreaterThan(200);
  const baselines = new Map<string, string>();
  const outcomeOf = async (spec) => JSON.stringify(await built(spec));
  const idle = [];
  for (const [path, value] of samples) {
    const base = baseFor(path);
    const key = JSON.stringify(base);
    if (!baselines.has(key)) {
      baselines.set(key, await outcomeOf(base));
      expect(await outcomeOf(base), 'the same spec builds the same').toBe(baselines.get(key));
    }
    const given =
      {
        serviceSubnet: '10.1.0.0/16',
        lifetime: '1h',
        quota: '4Gi',
        omitArgs: ['profiling', 'metrics-bind-address'],
        restart: { all: '2030-01-01T00:00:00Z' },
      }[path.split('.').at(-1)] ?? value;
    if ((await outcomeOf(changed(base, path.split('.'), given))) === baselines.get(key)) idle.push(path);
  }
  expect(idle).toEqual([]);
}, 60_000);

test.for(SAMPLES.filter(([path]) => path.startsWith('crdTarball')))(
  '%s changes what is fetched',
  async ([path, value]) => {
    const fetched = async (spec) => {
      const asked = [];
      const note = (...args) => asked.push(args);
      const host = { read: async () => undefined, apply: async () => {} };
      const home = {
        watch: async (ref) => note(ref) && { binaryData: { 'crds.tar.gz': 'YQ==', 'other.test': 'Yg==' } },
      };
      const karmada = { metadata: { name: 'hub', uid: 'u', generation: 1 }, spec };
      await crdSourceOf(
        karmada,
        tarballFinderOf(karmada, { fromUrl: note, fromBytes: note }, home, OPEN_POLICY),
      )({ env: { targets: { host } } }, '1.18.2');
      return JSON.stringify(asked);
    };
    const source = path.includes('configMapRef')
      ? { configMapRef: { name: 'a' } }
      : { httpSource: { url: 'a' } };
    const base = { crdTarball: source };
    expect(await fetched(changed(base, path.split('.'), value))).not.toBe(await fetched(base));
  },
);

describe('what is built', () => {
  const ALL = { components: { etcd: {}, karmadaDescheduler: {}, karmadaSearch: {} } };
  const withComponents = (components) => ({ components: { ...ALL.components, ...components } });
  const containerOf = (made, name) => made.workloads[`a-karmada-${name}`].template.spec.containers[0];

  test("has karmada-operator's names, and selectors that name the instance", async () => {
    const { workloads, services } = await built(ALL, 'karmada-demo');
    const selectors = Object.entries(workloads).map(([name, { selector }]) => [
      name,
      Object.values(selector),
    ]);
    const ofKarmada = ['apiserver', 'aggregated-apiserver', 'controller-manager', 'scheduler', 'descheduler'];
    expect(Object.fromEntries(selectors)).toEqual({
      ...Object.fromEntries(
        [...ofKarmada, 'webhook', 'metrics-adapter'].map((name) => [
          `karmada-demo-${name}`,
          [`karmada-${name}`, 'karmada-demo'],
        ]),
      ),
      'karmada-demo-etcd': ['etcd', 'karmada-demo'],
      'karmada-demo-kube-controller-manager': ['kube-controller-manager', 'karmada-demo'],
      'karmada-demo-search': ['karmada-search', 'karmada-demo', 'true'],
    });
    for (const { component } of Object.values(services))
      expect(component.selector).toEqual(workloads[component.name].selector);
  });

  test("mounts a CA's key only where certificates are signed", async () => {
    const signers = Object.entries((await built(ALL)).workloads).filter(([, { template }]) =>
      /ca\.key|karmada\.key/.test(JSON.stringify(template.spec.volumes)),
    );
    expect(signers.map(([name]) => name)).toEqual(['a-karmada-kube-controller-manager']);
  });

  test("ranks extraArgs over a component's gates, and those over the instance's", async () => {
    const made = await built({
      featureGates: { A: true, B: true },
      ...withComponents({
        karmadaScheduler: { featureGates: { B: false } },
        karmadaWebhook: { extraArgs: { 'feature-gates': 'C=true' } },
      }),
    });
    const gatesOf = (name) =>
      containerOf(made, name).command.filter((flag) => flag.includes('feature-gates'));
    expect(gatesOf('scheduler')).toEqual(['--feature-gates=A=true,B=false']);
    expect(gatesOf('webhook')).toEqual(['--feature-gates=C=true']);
    expect(gatesOf('apiserver')).toEqual([]);
  });

  test('takes every image from the private registry, as `images` says', async () => {
    const spec = { ...ALL, privateRegistry: { registry: 'mirror.test' } };
    const images = Object.values((await built(spec)).workloads).map(
      (w) => w.template.spec.containers[0].image,
    );
    expect(images.filter((image) => !image.startsWith('mirror.test/'))).toEqual([]);
    expect(new Set(images)).toEqual(new Set(imagesOfKarmada({ metadata: { name: 'hub' }, spec })));
  });

  test("follows the components' version with the CRDs, the other images and the webhooks", async () => {
    const made = await built(withComponents({ karmadaControllerManager: { imageTag: 'v1.13.1' } }));
    expect(made.crdsOf).toBe('1.13.1');
    expect(containerOf(made, 'scheduler').image).toMatch(/:v1\.13\.1$/);
    expect(made.objects['ValidatingWebhookConfiguration/validating-config'].webhooks).toHaveLength(12);
    expect((await built(ALL, 'a', { 'karmada.version': '1.17.0' })).crdsOf).toBe('1.17.0');
  });

  test('rolls no server of Karmada until new CRDs are applied', async () => {
    const { workloads, waits } = await built(ALL, 'a', { 'karmada.appliedCrds': 'older' });
    expect(waits).toEqual({ 'upgrade-order': 'waits for the new CRDs to be applied' });
    expect(Object.keys(workloads).toSorted()).toEqual(
      ['apiserver', 'etcd', 'kube-controller-manager'].map((name) => `a-karmada-${name}`),
    );
  });

  test("takes `*` for the hub's usual controllers", () => {
    const controllers = kubeControllersOf(['*', '-namespace', 'job']);
    expect(controllers).toEqual(expect.arrayContaining(['garbagecollector', 'job']));
    expect(controllers.filter((name) => ['namespace', 'deployment', '*'].includes(name))).toEqual([]);
    expect(kubeControllersOf(['-namespace'])).toEqual(kubeControllersOf(['*', '-namespace']));
  });
});
