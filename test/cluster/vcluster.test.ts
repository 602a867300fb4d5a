import { execFileSync } from 'node:child_process';
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseYamlDocuments } from '../../src/base/yaml.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { connectionFromSecret } from '../../src/kube/kubeconfig.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { HOSTS_IMAGE } from '../../src/plane/features/vcluster/spec.ts';
import { ROOT } from '../support/bundle.ts';
import { succeeded } from '../support/cli.ts';
import { controlPlane, Hosted, PATIENCE, planeRef, untilNamespacesRest } from '../support/cluster.ts';
import { makeHelmImage, makeImage } from '../support/images.ts';
import { haveVcluster } from '../support/vcluster.ts';

let hosted: Hosted;
let before: string[];

const inside = (...args: string[]) => hosted.kubectl('--context=vc', ...args);
const runPod = (name: string, image: string, ...command: string[]) =>
  inside(
    'run',
    name,
    `--image=${image}`,
    '--image-pull-policy=Never',
    '--labels=app=kube-apiserver,release=vcluster',
    '--command',
    '--',
    ...command,
  );

/** From Debian's perl and libmath-bigint-gmp-perl. */
function makePerlImage() {
  const perl = (script: string) =>
    execFileSync('perl', ['-MConfig', '-MMath::BigInt::GMP', '-e', script], { encoding: 'utf8' });
  const folders = perl('print "@Config{qw(privlib archlib vendorarch)}"').split(' ');
  const gmp = `${folders[2]}/auto/Math/BigInt/GMP/GMP.so`;
  // The package brings a later Math::BigInt, without which bpi fails.
  const maths = `${perl('print $Config{vendorlib}')}/Math`;
  const files = [
    ...[...folders, maths].map((folder) => `${folder}=${realpathSync(folder)}`),
    `${gmp}=${gmp}`,
  ];
  return makeImage('docker.io/library/perl:5.34.0', '/usr/local/bin/perl=/usr/bin/perl', ...files);
}

/** Busybox, as in Alpine. Debian's is built on glibc, whose regular expressions lack the `\d` of musl's. */
async function makeAlpineImage() {
  const shell = join(hosted.home.folder, 'sh');
  const script = String.raw`exec /bin/sh -c "$(printf %s "$2" | sed 's/\\d/[0-9]/g')"`;
  writeFileSync(shell, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  await makeImage(HOSTS_IMAGE, 'BUSYBOX', `/usr/local/bin/sh=${shell}`);
}

describe.skipIf(!haveVcluster)('a vcluster', () => {
  beforeAll(async () => {
    [hosted] = await Promise.all([Hosted.start(), makePerlImage(), makeHelmImage()]);
    const files = ['hooks/pi.yaml', 'hooks/helm.yaml'].flatMap((file) => [
      '-f',
      join(ROOT, 'examples', file),
    ]);
    await hosted.home.must(['apply', ...files]);
    succeeded(
      await hosted.apply({
        apiVersion: 'planeyard.dev/v1alpha1',
        kind: 'DataStore',
        metadata: { name: 'default' },
      }),
    );
    await untilNamespacesRest(hosted.client);
    before = await hosted.census();
  });
  afterAll(async () => {
    await hosted?.kubectl('delete', 'postcreatehooks', '--all');
    await hosted?.stop();
  });

  it('turns Ready on a shared store, and its hook prints pi', async () => {
    await hosted.home.must(['apply', '-f', join(ROOT, 'examples/vcluster.yaml')]);
    const { status } = await hosted.untilReady(planeRef('vc'), { status: 'True', reason: 'Available' });
    expect(status).toMatchObject({
      secretRef: {
        namespace: 'vc-system',
        name: 'vc-vcluster',
        key: 'config',
        inClusterKey: 'config-incluster',
      },
      versions: { vcluster: '0.36.1' },
      postCreateHooks: { hello: true },
    });
    const wait = ['-n', 'vc-system', 'wait', '--timeout=150s'];
    await hosted.kubectl(...wait, '--for=condition=Complete', 'job/pi', 'job/update-cluster-info');
    await hosted.kubectl(...wait, '--for=jsonpath={.status.readyReplicas}=1', 'statefulset/vcluster');
    expect(await hosted.kubectl('-n', 'vc-system', 'logs', 'job/pi')).toMatch(
      /^3\.14159265358979323846\d{1979}$/,
    );
  });

  it('runs a pod, with logs, exec and DNS, whose labels cannot draw our traffic', async () => {
    await hosted.home.must(['ctx', 'vc']);
    await runPod('real', 'busybox', 'sh', '-c', 'echo running; trap exit TERM; sleep 3600 & wait');
    await inside('wait', '--for=condition=Ready', 'pod/real', '--timeout=150s');
    expect(await inside('logs', 'real')).toBe('running');
    const address = await inside('get', 'service/kubernetes', '-o=jsonpath={.spec.clusterIP}');
    await expect
      .poll(
        () =>
          inside('exec', 'real', '--', 'nslookup', '-type=a', 'kubernetes.default.svc.cluster.local').catch(
            String,
          ),
        PATIENCE,
      )
      .toContain(address);
    const { spec } = await hosted.get({
      apiVersion: 'v1',
      kind: 'Service',
      namespace: 'vc-system',
      name: 'kube-apiserver',
    });
    const selector = Object.entries(spec.selector).map((pair) => pair.join('='));
    expect(await hosted.pods('vc-system', selector.join())).toHaveLength(1);
  });

  it("gives a StatefulSet's pod its full host name, through a restricted init container", async () => {
    await makeAlpineImage();
    const labels = { app: 'zk' };
    const container = {
      name: 'zk',
      image: 'busybox',
      imagePullPolicy: 'Never',
      command: ['sh', '-c', 'trap exit TERM; sleep 3600 & wait'],
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    };
    const securityContext = {
      runAsNonRoot: true,
      runAsUser: 1000,
      seccompProfile: { type: 'RuntimeDefault' },
    };
    const template = { metadata: { labels }, spec: { securityContext, containers: [container] } };
    const tenant = await hosted.home.clientOf('vc');
    await tenant.apply({
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { namespace: 'kube-public', name: 'zk' },
      spec: { serviceName: 'peers', selector: { matchLabels: labels }, template },
    });
    await expect
      .poll(() => inside('-n', 'kube-public', 'exec', 'zk-0', '--', 'hostname', '-f').catch(String), PATIENCE)
      .toBe('zk-0.peers.kube-public.svc.cluster.local');

    const [synced] = await hosted.pods('vc-system', 'app=zk');
    expect(synced.spec.initContainers).toMatchObject([
      {
        image: HOSTS_IMAGE,
        securityContext: { ...container.securityContext, ...securityContext, runAsUser: 65532 },
      },
    ]);
    const [dns] = await hosted.pods('vc-system', 'k8s-app=vcluster-kube-dns');
    expect(dns.spec.containers[0].resources.requests).toEqual({ cpu: '20m', memory: '64Mi' });
  });

  it('publishes an address and a CA that serve an outsider', async () => {
    const text = await inside(
      '-n',
      'kube-public',
      'get',
      'cm/cluster-info',
      '-o=jsonpath={.data.kubeconfig}',
    );
    const { cluster } = (parseYamlDocuments(text)[0] as any).clusters[0];
    const outsider = new KubeClient({
      server: cluster.server,
      ca: atob(cluster['certificate-authority-data']),
    });
    const info = await outsider
      .request({ path: '/api/v1/namespaces/kube-public/configmaps/cluster-info' })
      .finally(() => outsider.close());
    expect([cluster.server, info]).toEqual([
      expect.not.stringContaining('.svc'),
      expect.objectContaining({ kind: 'ConfigMap' }),
    ]);
  });

  it("has telemetry off, and none of the shared store's keys within the syncer's reach", async () => {
    const textsIn = async (namespace: string) =>
      (await hosted.client.list({ apiVersion: 'v1', kind: 'Secret' }, { namespace })).flatMap((secret) =>
        Object.values(textOfSecret(secret)),
      );
    const keys = (await textsIn('planeyard-store-default')).filter((text) => text.includes('PRIVATE KEY'));
    const reachable = await textsIn('vc-system');
    expect(keys).not.toEqual([]);
    expect(keys.filter((key) => reachable.some((text) => text.includes(key)))).toEqual([]);
    const config = textOfSecret(await hosted.get(secretRef('vc-system', 'vc-config-vcluster')))[
      'config.yaml'
    ];
    expect(parseYamlDocuments(config)[0]).toMatchObject({ telemetry: { enabled: false } });
  });

  it("keeps its pods and its admin's kubeconfig when the syncer is replaced", async () => {
    const uids = async () =>
      (await hosted.pods('vc-system', 'vcluster.loft.sh/managed-by'))
        .map(({ metadata }) => String(metadata.uid))
        .sort();
    const earlier = await uids();
    await hosted.kubectl('-n', 'vc-system', 'delete', 'pod/vcluster-0');
    await expect
      .poll(() => runPod('missing', 'example.test/absent:1', 'true').catch(String), PATIENCE)
      .toContain('created');
    await expect.poll(uids, PATIENCE).toHaveLength(earlier.length + 1);
    expect(await uids()).toEqual(expect.arrayContaining(earlier));
    await hosted.untilReady(planeRef('vc'), { status: 'True' });
    const admin = new KubeClient(connectionFromSecret(await hosted.home.must(['kubeconfig', 'vc']), 'vc'));
    expect(
      await admin
        .list({ apiVersion: 'v1', kind: 'Pod' }, { namespace: 'default' })
        .finally(() => admin.close()),
    ).toHaveLength(2);
  });

  it('gets a chart from Helm, on an etcd of its own', async () => {
    succeeded(
      await hosted.apply(
        controlPlane('own', {
          type: 'vcluster',
          postCreateHook: 'chart',
          waitForPostCreateHooks: true,
        }),
      ),
    );
    await hosted.home.must(['ctx', 'own']);
    expect(await hosted.kubectl('--context=own', 'get', 'cm/welcome', '-o=jsonpath={.data.plane}')).toBe(
      'own',
    );
  });

  it('is deleted with a pod whose image is missing, and leaves nothing', async () => {
    expect(await inside('get', 'pod/missing', '-o=jsonpath={..state.waiting.reason}')).toMatch(/^ErrImage/);
    await hosted.home.must(['delete', 'vc', 'own', '--timeout', '200s']);
    expect(await hosted.census()).toEqual(before);
  });
});
