import { spawn } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { KubeClient } from '../../src/kube/client.ts';
import { succeeded } from '../support/cli.ts';
import { Hosted } from '../support/cluster.ts';
import { Plane } from '../support/day-two/place.ts';
import { podPlace } from '../support/day-two/pods.ts';
import { eventually } from '../support/eventually.ts';
import { freePort } from '../support/free-port.ts';
import { privateCa } from '../support/network.ts';
import { deployWeb, expectNewPodsWork, podsIn, rotateWithNodes } from '../support/worker-checks.ts';
import { bootWorkers, haveKonnectivity, ON_THIS_MACHINE, type Worker } from '../support/workers.ts';

/** Refuses every ConfigMap that it is asked about. */
const WEBHOOK = `require('https').createServer({ cert: process.env.CERT, key: process.env.KEY }, async (asked, answer) => {
  const { apiVersion, kind, request } = await require('stream/consumers').json(asked);
  const response = { uid: request.uid, allowed: false, status: { message: 'said by a pod' } };
  answer.end(JSON.stringify({ apiVersion, kind, response }));
}).listen(8443)`;

describe.skipIf(!haveKonnectivity())('workers that the host cannot reach, and two API servers', () => {
  const specWith = (konnectivity?: object) => ({
    components: { apiServer: { replicas: 2 } },
    nodes: { workers: { ...ON_THIS_MACHINE, konnectivity } },
  });
  let hosted: Hosted;
  let workers: Worker[];
  let plane: Plane;
  let client: KubeClient;

  /** kubectl's flags for each API server by itself, since the Service would hide one that has no agent. */
  async function eachApiServer() {
    const pods = (await hosted.pods('tunnel-system')).filter(({ metadata }) =>
      metadata.name.startsWith('kube-apiserver'),
    );
    expect(pods).toHaveLength(2);
    return pods.map(({ spec, status }) => [
      '--context=tunnel',
      '--tls-server-name=kubernetes',
      `--server=https://${status.podIP}:${spec.containers[0].ports[0].containerPort}`,
    ]);
  }

  async function expectLogsAndExec() {
    for (const flags of await eachApiServer())
      for (const { metadata } of await podsIn(await plane.client(), 'default', 'app=web')) {
        await eventually(() => hosted.kubectl(...flags, 'logs', metadata.name)).toBe(metadata.name);
        expect(await hosted.kubectl(...flags, 'exec', metadata.name, '--', 'hostname')).toBe(metadata.name);
      }
  }

  beforeAll(async () => {
    [hosted, workers] = await Promise.all([
      Hosted.start(),
      bootWorkers(['north', 'south'], { isBehindNat: true }),
    ]);
    plane = await Plane.create(podPlace(hosted), 'tunnel', specWith({}));
    client = await plane.client();
  });
  afterAll(async () => {
    await Promise.all((workers ?? []).map((worker) => worker.down()));
    await hosted?.stop();
  });

  test('status says what will not work until an agent is connected (pitfall 6)', async () => {
    await plane.until('AddonsReady', {
      reason: 'NoAgent',
      message: expect.stringContaining('logs, exec and port-forward fail'),
    });
    const command = await plane.must('token');
    await Promise.all(workers.map((worker) => worker.run(command)));
    await deployWeb(client, 2);
    await plane.until('AddonsReady', { status: 'True' });
    await expect(
      fetch(`http://${workers[0].address}:10256/healthz`, { signal: AbortSignal.timeout(1000) }),
    ).rejects.toThrow('timeout');
  });

  test('logs and exec work through each (pitfall 7)', expectLogsAndExec);

  test('port-forward works through each', async () => {
    const [{ metadata }] = await podsIn(client, 'default', 'app=web');
    for (const flags of await eachApiServer()) {
      const port = await freePort();
      const forward = spawn('kubectl', [...flags, 'port-forward', metadata.name, `${port}:8080`], {
        env: hosted.home.env,
        stdio: 'ignore',
      });
      onTestFinished(() => void forward.kill());
      await eventually(async () => (await fetch(`http://127.0.0.1:${port}`)).text()).toBe(
        `${metadata.name}\n`,
      );
    }
  });

  test('a webhook that a pod serves is called by each', async () => {
    await workers[0].importImage('localhost/node:1', `/usr/local/bin/node=${process.execPath}`);
    const { ca, cert, key } = await privateCa(['judge.default.svc']);
    const metadata = { namespace: 'default', name: 'judge', labels: { app: 'judge' } };
    const env = Object.entries({ CERT: cert, KEY: key }).map(([name, value]) => ({ name, value }));
    const containers = [{ name: 'judge', image: 'localhost/node:1', command: ['node', '-e', WEBHOOK], env }];
    await client.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec: { nodeName: 'north', containers } });
    await client.create({
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: metadata.labels, ports: [{ port: 443, targetPort: 8443 }] },
    });
    await client.create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'judge' },
      webhooks: [
        {
          name: 'judge.example.com',
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          clientConfig: { caBundle: btoa(ca), service: { namespace: 'default', name: 'judge' } },
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'default' } },
          matchConditions: [{ name: 'named', expression: "object.metadata.name == 'judged'" }],
          rules: [
            { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] },
          ],
        },
      ],
    });
    for (const flags of await eachApiServer()) {
      const refusal = async () =>
        (await hosted.home.kubectl([...flags, 'create', 'configmap', 'judged', '--dry-run=server'])).stderr;
      await eventually(refusal).toContain('denied the request: said by a pod');
    }
  });

  test('the tunnel outlasts a CA rotation (pitfall 9)', { timeout: 600_000 }, async () => {
    await rotateWithNodes(plane, workers);
    await expectLogsAndExec();
    await expectNewPodsWork(await plane.client(), workers);
  });

  test("the agents can run on their nodes' network, and go when it is turned off", async () => {
    const agents = async () =>
      (await podsIn(await plane.client(), 'kube-system', 'k8s-app=konnectivity-agent')).map(
        ({ spec }) => spec.hostNetwork,
      );
    succeeded(await plane.apply(specWith({ config: { hostNetwork: true } })));
    await eventually(agents).toEqual([true, true]);
    await plane.until('AddonsReady', { status: 'True' });
    await expectLogsAndExec();
    succeeded(await plane.apply(specWith({ enabled: false })));
    await eventually(agents).toEqual([]);
  });
});
