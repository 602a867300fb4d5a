import { existsSync } from 'node:fs';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseYamlDocuments, toYaml } from '../../src/base/yaml.ts';
import { holds } from '../../src/kube/conditions.ts';
import { succeeded } from '../support/cli.ts';
import { controlPlane, Hosted, planeRef } from '../support/cluster.ts';
import { lift } from '../support/conditions.ts';
import { makeImage } from '../support/images.ts';
import { runnerOf } from '../support/kflex.ts';
import { onPath, UPSTREAM } from '../support/programs.ts';

const supplied = (name: string) => join(process.env.PLANEYARD_BIN_DIR ?? '$PLANEYARD_BIN_DIR', name);
const CORE_CHART = join(UPSTREAM, 'kubestellar/core-chart');
const ADDON_CHART = join(UPSTREAM, 'ocm-status-addon/chart');

/** By the last part of an image's name, the program that is its entry point. */
const PROGRAMS = {
  clusteradm: 'clusteradm',
  'controller-manager': 'kubestellar-controller-manager',
  'kflex-get-kubeconfig': 'kflex-get-kubeconfig',
  'ocm-status-addon': 'ocm-status-addon',
  'ocm-transport-controller': 'ocm-transport-controller',
};
const OTHERS = ['vcluster', 'registration-operator', 'registration', 'work', 'placement', 'addon'];

const missing = [...[...Object.values(PROGRAMS), ...OTHERS].map(supplied), CORE_CHART, ADDON_CHART].filter(
  (path) => !existsSync(path),
);
if (missing.length > 0) process.stderr.write(`\nSKIPPING KubeStellar, for want of ${missing.join(', ')}\n\n`);

const LONG = { timeout: 900_000, interval: 2000 };
const VALUES = [
  '--set=kubeflex-operator.install=false',
  '--set-json=ITSes=[{"name":"its1"}]',
  '--set-json=WDSes=[{"name":"wds1"}]',
];

let hosted: Hosted;
let chart: string;

const run = (program: string, ...args: string[]) => runnerOf(hosted.home, program).must(args);
const within = (context: string, ...args: string[]) => hosted.kubectl(`--context=${context}`, ...args);

async function script(name: string, body: string) {
  const path = join(hosted.home.folder, name);
  await writeFile(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return [`/entry=${path}`, 'ENTRYPOINT=/entry', 'BUSYBOX'];
}

async function contentOf(name: string): Promise<string[]> {
  const entry = (program: string, path?: string) => [`/bin/${program}=${path}`, `ENTRYPOINT=/bin/${program}`];
  if (name in PROGRAMS) return entry(name, supplied(PROGRAMS[name]));
  if (name === 'kubectl') return [...entry(name, onPath(name)), 'BUSYBOX'];
  // It only guards the controller's metrics.
  if (name === 'kube-rbac-proxy') return script(name, 'exec sleep 86400');
  if (name !== 'helm') throw new Error(`The charts name an image that this test cannot make: ${name}`);
  // The real Helm, given the add-on's chart from a folder in place of a registry.
  const local =
    'for a; do shift; case $a in oci://*) a=/chart;; esac; set -- "$@" "$a"; done; exec helm "$@"';
  return [`/bin/helm=${onPath(name)}`, `/chart=${ADDON_CHART}`, ...(await script(name, local))];
}

// KubeStellar's charts assume cluster.local.
beforeAll(() => lift('domain'));

describe.skipIf(missing.length > 0)("KubeStellar's core chart", { timeout: 1_800_000 }, () => {
  beforeAll(async () => {
    hosted = await Hosted.start();
    // Helm wants a dependency fetched even when it is off.
    chart = join(hosted.home.folder, 'core-chart');
    await cp(CORE_CHART, chart, { recursive: true });
    const file = join(chart, 'Chart.yaml');
    const [header] = parseYamlDocuments(await readFile(file, 'utf8')) as object[];
    await writeFile(file, toYaml({ ...header, dependencies: undefined }));

    const rendered =
      (await run('helm', 'template', chart, ...VALUES)) + (await run('helm', 'template', ADDON_CHART));
    for (const image of new Set(rendered.match(/(?<= image: )\S+/g)))
      await makeImage(image, ...(await contentOf(image.replace(/^.*\/|:.*$/g, ''))), 'USER=65532');
  }, 900_000);
  afterAll(() => hosted?.stop(), 900_000);

  it('gives a Ready ITS and WDS', async () => {
    await run('helm', 'install', 'ks', chart, ...VALUES);
    for (const name of ['its1', 'wds1']) {
      const isReady = async () => {
        const plane = await hosted.get(planeRef(name));
        // The etcd here may be 3.4.16, on which the watch of `clusteradm init --wait` can fail.
        if (holds(plane, 'Stalled')) await hosted.home.run(['retry', name]);
        return holds(plane, 'Ready');
      };
      await expect.poll(isReady, LONG).toBe(true);
      await hosted.home.must(['ctx', name]);
      expect(await hosted.home.must(['describe', name, '--verbose'])).toMatch(/kube-apiserver +Ready/);
    }
    await hosted.kubectl('-n', 'its1-system', 'wait', '--for=condition=Complete', 'job', '--all');
    const metrics = await (await fetch(`http://${hosted.metricsAddress}/metrics`)).text();
    expect(metrics).toMatch(/_planes\{kind="ControlPlane",state="ready"\} 2$/m);
    expect(metrics).toMatch(/_certificate_expiry_timestamp_seconds\{kind="ControlPlane"/);
  });

  it('delivers a Deployment to a third plane by a BindingPolicy, and brings its status back', async () => {
    succeeded(await hosted.apply(controlPlane('wec1', { type: 'vcluster' }), '--timeout=600s'));
    await hosted.home.must(['ctx', 'wec1']);
    const clusteradm = (...args: string[]) => run(supplied('clusteradm'), ...args);
    const offer = JSON.parse(await clusteradm('--context=its1', 'get', 'token', '--output=json'));
    const hub = [`--hub-token=${offer['hub-token']}`, `--hub-apiserver=${offer['hub-apiserver']}`];
    await clusteradm('--context=wec1', 'join', ...hub, '--cluster-name=wec1', '--singleton');
    await expect.poll(() => within('its1', 'get', 'csr'), LONG).toMatch(/^wec1-.*Pending/m);
    await expect.poll(() => within('its1', 'get', 'managedclusters'), LONG).toContain('wec1');
    await clusteradm('--context=its1', 'accept', '--clusters=wec1');
    await within('its1', 'label', 'managedcluster', 'wec1', 'place=edge');

    const policy = {
      apiVersion: 'control.kubestellar.io/v1alpha1',
      kind: 'BindingPolicy',
      metadata: { name: 'edge' },
      spec: {
        clusterSelectors: [{ matchLabels: { place: 'edge' } }],
        downsync: [
          { objectSelectors: [{ matchLabels: { app: 'sleeper' } }], wantSingletonReportedState: true },
        ],
      },
    };
    const wds = await hosted.home.clientOf('wds1');
    await expect.poll(() => wds.apply(policy), LONG).toMatchObject({ kind: policy.kind });
    const labels = { app: 'sleeper' };
    const container = {
      name: 'sleep',
      image: 'busybox',
      imagePullPolicy: 'Never',
      command: ['sleep', '86400'],
    };
    await wds.apply({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { namespace: 'default', name: 'sleeper', labels },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [container] } },
      },
    });
    const readyIn = (context: string) =>
      within(
        context,
        'get',
        'deployment/sleeper',
        '--ignore-not-found',
        '-o',
        'jsonpath={.status.readyReplicas}',
      );
    await expect.poll(() => readyIn('wec1'), LONG).toBe('1');
    await expect.poll(() => readyIn('wds1'), LONG).toBe('1');
  });

  it('takes its planes away with the release', async () => {
    await run('helm', 'uninstall', 'ks', `--kube-context=${hosted.context}`, '--wait', '--timeout=10m');
    expect(await hosted.kubectl('get', 'controlplanes,clusterroles', '-o', 'name')).not.toMatch(/its1|wds1/);
  });
});
