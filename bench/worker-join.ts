import { CONTROL_PLANE } from '../src/apis/control-plane/names.ts';
import { KubeClient } from '../src/kube/client.ts';
import { holds } from '../src/kube/conditions.ts';
import { connectionFromSecret, loadKubeconfig } from '../src/kube/kubeconfig.ts';
import { until } from '../src/kube/until.ts';
import { DEFAULT_VERSION } from '../src/plane/kubernetes/versions.ts';
import { Worker } from '../test/support/workers.ts';
import { type Comparison, inTurns, run, timed } from './measure.ts';
import { connect, patience, remove, startOperator } from './pods.ts';
import { clientOf, type Workbench } from './workbench.ts';

interface Joinable {
  client: KubeClient;
  command: string;
}

/** By stock `kubeadm init`. Its etcd is a process, since kubeadm's pod has probes that 3.4 lacks. */
async function initByKubeadm(machine: Worker): Promise<Joinable> {
  for (const name of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'])
    await machine.importImage(
      `registry.k8s.io/${name}:v${DEFAULT_VERSION}`,
      `/usr/local/bin/${name}=${process.env.RC_TOOLS}/bin/${name}`,
    );
  const config = {
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    kind: 'ClusterConfiguration',
    kubernetesVersion: `v${DEFAULT_VERSION}`,
    etcd: { external: { endpoints: ['http://127.0.0.1:2379'] } },
  };
  await machine.run('setsid etcd --data-dir /run/etcd </dev/null >/run/etcd.log 2>&1 &');
  // Its first phase would pull images.
  await machine.run(
    `echo '${JSON.stringify(config)}' >/run/init.json && kubeadm init --config /run/init.json --skip-phases preflight,addon`,
  );
  const kubeconfig = await machine.run('cat /etc/kubernetes/admin.conf');
  return {
    client: new KubeClient(connectionFromSecret(kubeconfig, 'admin.conf')),
    command: await machine.run('kubeadm token create --print-join-command'),
  };
}

export async function workerJoin(bench: Workbench): Promise<Comparison> {
  const host = await connect(bench);
  const stop = await startOperator(bench);
  const [master, worker] = [await Worker.boot('master'), await Worker.boot('worker')];
  const workers = { kubeProxy: { enabled: false }, coreDNS: { enabled: false } };
  const plane = { ...CONTROL_PLANE, metadata: { name: 'joined' }, spec: { type: 'k8s', nodes: { workers } } };

  const join =
    ({ client, command }: Joinable) =>
    async (round: number): Promise<number> => {
      const node = { apiVersion: 'v1', kind: 'Node', name: `worker-${round}` };
      const took = await timed(() =>
        Promise.all([
          worker.run(`${command.trim()} --node-name ${node.name}`),
          until(client, node, (current) => holds(current, 'Ready') || undefined, patience()),
        ]),
      );
      await worker.run('kubeadm reset -f');
      await client.delete(node);
      return took;
    };
  try {
    const theirs = await initByKubeadm(master);
    await host.apply(plane);
    const context = (await loadKubeconfig([bench.env.KUBECONFIG ?? '']))['current-context'] ?? '';
    const planeyard = async (verb: string): Promise<string> =>
      (await run(process.execPath, [bench.entry, verb, 'joined', '--host', context], { env: bench.env }))
        .stdout;
    const command = await planeyard('token');
    await planeyard('ctx');
    const ours = { command, client: await clientOf(bench, 'joined') };
    const samples = await inTurns(7, join(ours), join(theirs));
    for (const { client } of [ours, theirs]) client.close();
    return {
      name: 'from kubeadm join to a Ready node',
      against: 'kubeadm init',
      ...samples,
      target: { atMost: 1.2 },
    };
  } finally {
    await Promise.all([master.down(), worker.down()]);
    await remove(host, plane);
    await stop();
    host.close();
  }
}
