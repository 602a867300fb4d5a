import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { holds } from '../../src/kube/conditions.ts';
import { KARMADA } from '../../src/apis/karmada/names.ts';
import { agentProgram } from '../../src/apis/membership/karmada/agent.ts';
import { succeeded } from '../support/cli.ts';
import { ADMIN_KUBECONFIG, Hosted, PATIENCE } from '../support/cluster.ts';
import { DOMAIN } from '../support/conditions.ts';
import { tagImage } from '../support/containerd.ts';
import { tagUpstreamImages } from '../support/karmada-operator.ts';
import { checkPropagation, haveKarmada } from '../support/karmada.ts';
import { UPSTREAM } from '../support/programs.ts';

const SAMPLES = join(UPSTREAM, 'karmada/samples');
const DEMO = { ...KARMADA, namespace: 'test', name: 'karmada-demo' };

let hosted: Hosted;

async function karmadactl(...args: string[]) {
  const program = join(process.env.PLANEYARD_BIN_DIR!, 'karmadactl');
  return (await promisify(execFile)(program, args, { env: hosted.home.env })).stdout;
}

async function hubClient(name: string) {
  await hosted.home.must(['ctx', `karmada/${name}`, '-n', 'test']);
  return hosted.home.clientOf(`test.${name}`);
}

const podIds = async (instance: string) =>
  (await hosted.pods('test', `app.kubernetes.io/instance=${instance}`))
    .map(({ metadata }): string => metadata.uid)
    .sort();

describe.skipIf(!haveKarmada)('Karmada on pods', () => {
  beforeAll(async () => {
    hosted = await Hosted.start();
    await hosted.kubectl('create', 'namespace', 'test');
    await hosted.kubectl('label', 'namespace', 'test', 'pod-security.kubernetes.io/enforce=restricted');
  });
  afterAll(async () => {
    await hosted?.client.delete({ apiVersion: 'v1', kind: 'Namespace', name: 'test' });
    await hosted?.stop();
  });

  it('turns Ready with no spec, in a restricted namespace, and propagates to a member', async () => {
    const manifest = { ...KARMADA, metadata: { namespace: 'test', name: 'karmada-demo' } };
    const [applied] = await Promise.all([hosted.apply(manifest), hosted.home.must(['create', 'edge'])]);
    succeeded(applied);
    const { status } = await hosted.untilReady(DEMO, { status: 'True', reason: 'Completed' });
    expect(status).toMatchObject({
      url: `https://karmada-demo-apiserver.test.svc.${DOMAIN}:5443`,
      secretRef: { namespace: 'test', name: 'karmada-demo-admin-config' },
      karmadaVersion: 'v1.18.2',
      kubernetesVersion: 'v1.34.3',
    });
    await hosted.home.must([
      'join',
      'edge',
      '--to',
      'karmada/karmada-demo',
      '-n',
      'test',
      '--timeout',
      '100s',
    ]);
    await checkPropagation(await hubClient('karmada-demo'), await hosted.home.clientOf('edge'), 'edge');
  });

  it('lets a cluster register in pull mode', async () => {
    const hub = await hubClient('karmada-demo');
    const kubeconfig = join(hosted.home.folder, 'hub');
    await writeFile(kubeconfig, await hosted.home.must(['kubeconfig', 'karmada/karmada-demo', '-n', 'test']));
    const command = await karmadactl(
      'token',
      'create',
      '--print-register-command',
      '--kubeconfig',
      kubeconfig,
    );
    await karmadactl(
      ...command.trim().split(/\s+/).slice(1),
      '--cluster-name',
      'puller',
      // The default is karmadactl's own version, which a build from source may lack.
      '--karmada-agent-image',
      agentProgram().image,
      '--kubeconfig',
      ADMIN_KUBECONFIG,
    );
    const cluster = () =>
      hub.get<any>({ apiVersion: 'cluster.karmada.io/v1alpha1', kind: 'Cluster', name: 'puller' });
    await expect.poll(async () => holds(await cluster(), 'Ready'), PATIENCE).toBe(true);
    expect((await cluster()).spec.syncMode).toBe('Pull');
    await karmadactl(
      'unregister',
      'puller',
      '--karmada-config',
      kubeconfig,
      '--cluster-kubeconfig',
      ADMIN_KUBECONFIG,
    );
    await hosted.home.must(['delete', 'edge']);
  });

  it('keeps a second instance in the namespace apart, and brings a deleted scheduler back', async () => {
    const other = { ...KARMADA, namespace: 'test', name: 'other' };
    const first = await podIds('karmada-demo');
    succeeded(await hosted.apply({ ...KARMADA, metadata: { namespace: 'test', name: 'other' } }));
    const policies = { apiVersion: 'policy.karmada.io/v1alpha1', kind: 'PropagationPolicy' };
    expect(await (await hubClient('other')).list(policies)).toEqual([]);
    expect(await (await hubClient('karmada-demo')).list(policies)).toHaveLength(1);

    const { conditions } = (await hosted.get(DEMO)).status;
    await hosted.kubectl('-n', 'test', 'delete', 'deployment/other-karmada-scheduler');
    await hosted.untilReady(other, {
      status: 'False',
      message: expect.stringContaining('karmada-scheduler'),
    });
    await hosted.untilReady(other, { status: 'True' });

    await hosted.home.must(['delete', 'karmada/other', '-n', 'test']);
    expect(await hosted.kubectl('-n', 'test', 'get', 'all,secrets,pvc,pdb', '-o', 'name')).not.toContain(
      'other',
    );
    expect((await hosted.get(DEMO)).status.conditions).toEqual(conditions);
    expect(await podIds('karmada-demo')).toEqual(first);
    await hosted.home.must(['delete', 'karmada/karmada-demo', '-n', 'test']);
  });

  it.skipIf(!existsSync(SAMPLES)).each(['karmada.yaml', 'karmada-sample.yaml'])(
    "brings upstream's %s to Ready",
    async (file) => {
      await tagUpstreamImages();
      for (const name of [
        'aggregated-apiserver',
        'controller-manager',
        'scheduler',
        'webhook',
        'metrics-adapter',
      ]) {
        await tagImage(
          `docker.io/karmada/karmada-${name}:v1.18.2`,
          `docker.io/karmada/karmada-${name}:latest`,
        );
      }
      const values: Record<string, string> = {
        karmada_instance_name: 'karmada-demo',
        karmada_instance_namespace: 'test',
        crd_tarball:
          '{httpSource: {url: "https://github.com/karmada-io/karmada/releases/download/v1.18.2/crds.tar.gz"}}',
        image_tag: 'v1.18.2',
      };
      const input = (await readFile(join(SAMPLES, file), 'utf8'))
        .replace('dnsDomain: cluster.local', `dnsDomain: ${DOMAIN}`)
        .replace(/\{\{(\w+)\}\}/g, (_, name) => values[name]!);
      await hosted.home.must(['apply', '-f', '-', '--timeout', '200s'], { input });
      expect((await hubClient('karmada-demo')).connection.server).toMatch(/^https:\/\/10\.99\.0\.1:3\d{4}$/);
      await hosted.home.must(['delete', 'karmada/karmada-demo', '-n', 'test']);
    },
  );
});
