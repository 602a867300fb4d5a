import { chmod, copyFile, mkdir, readlink, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { identify } from '../../src/base/process-identity.ts';
import { loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import { DATA_STORE } from '../../src/apis/data-store/names.ts';
import { POD_FILES_FOLDER } from '../../src/runtime/component.ts';
import { type Home, makeHome } from '../support/cli.ts';
import { freePort } from '../support/free-port.ts';
import { SmallDisk } from './disk.ts';
import { procFile, scan, type Site, type SiteOptions } from './site.ts';
import { ensure, persist } from './waiting.ts';

const VOLUME = { apiVersion: 'v1', kind: 'PersistentVolume' };
const CLASS = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };
const HOST_API = { host: '10.99.0.1', port: 6443 };
const LOG_LIMIT = 200_000;

/** The cluster of scripts/realcluster, from inside its namespaces, with `planeyard operator` in the foreground. */
export async function podSite({ smallDisk, entry }: SiteOptions): Promise<Site> {
  const cluster = process.env.RC_DIR ?? '';
  // Only there is every process and port that could be struck the test cluster's.
  ensure((await readlink('/proc/1/cwd')) === cluster, 'Faults on pods run only inside scripts/realcluster.');
  const admin = join(cluster, 'admin.conf');
  const context = (await loadKubeconfig([admin]))['current-context'] ?? '';
  const home = await makeHome({ PLANEYARD_REGISTRY: undefined, PLANEYARD_HOST: context }, entry);
  await copyFile(admin, home.kubeconfig);
  const disk = smallDisk ? await SmallDisk.mount(home.path) : undefined;
  const host = await home.clientOf(context);

  let operator: ReturnType<Home['start']> | undefined;
  let log = '';
  let address = '';
  const startOperator = async (): Promise<void> => {
    address = `127.0.0.1:${await freePort()}`;
    const started = (operator = home.start(['operator', '--metrics-address', address]));
    started.child.stderr?.on('data', (chunk) => (log = (log + String(chunk)).slice(-LOG_LIMIT)));
    // It exits when it loses its lease, and a Deployment would start it again.
    void started.outcome.then(({ code }) =>
      code !== null && operator === started ? startOperator() : undefined,
    );
  };
  await startOperator();
  // What it installs for itself is no plane's leak.
  await persist('recovery', async () => {
    ensure((await fetch(`http://${address}/readyz`)).ok, 'the operator is not ready');
    await Promise.all([CONTROL_PLANE, DATA_STORE].map((kind) => host.list(kind)));
  });

  const lent = new Set<string>();
  const takeVolumeBack = async (name: string): Promise<void> => {
    for (const kind of [VOLUME, CLASS])
      await persist('leak', async () =>
        ensure(!(await host.delete({ ...kind, name })), `volume ${name} is in use`),
      );
    await rm(join(home.path, name), { recursive: true, force: true });
    lent.delete(name);
  };
  return {
    home,
    host,
    disk,
    // An API server's probe waits 20 s for its store.
    readyLagMs: 30_000,
    async running() {
      const programs = scan(
        (program, command) => {
          if (command.includes(`${POD_FILES_FOLDER}/`)) return program;
          return command.startsWith('kube-apiserver ') ? `host-${program}` : undefined;
        },
        (pid) => /POD_IP=([\d.]+)/.exec(procFile(pid, 'environ'))?.[1] ?? '',
      ).map((found) => (found.name.startsWith('host-') ? { ...found, address: HOST_API } : found));
      const identity = operator?.child.pid && identify(operator.child.pid);
      return identity ? [{ ...identity, name: 'operator' }, ...programs] : programs;
    },
    folders: async () => [],
    async lendVolume(name) {
      const path = join(home.path, name);
      await mkdir(path, { recursive: true });
      await chmod(path, 0o777);
      lent.add(name);
      await host.apply({ ...CLASS, metadata: { name }, provisioner: 'kubernetes.io/no-provisioner' });
      const spec = { capacity: { storage: '8Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path } };
      await host.apply({ ...VOLUME, metadata: { name }, spec: { ...spec, storageClassName: name } });
      return { storage: { storageClassName: name } };
    },
    takeVolumeBack,
    async loseVolume(namespace) {
      await host.delete({
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        namespace,
        name: 'etcd-data-etcd-0',
      });
      await host.delete({ apiVersion: 'v1', kind: 'Pod', namespace, name: 'etcd-0' });
    },
    reviveOperator: startOperator,
    operatorLog: async () => log,
    async dispose() {
      await disk?.free();
      // After a failure the operator may be unable to finish a deletion, and the cluster outlasts it.
      const last = operator;
      operator = undefined;
      last?.child.kill('SIGKILL');
      await last?.outcome;
      const made = (await Promise.all([CONTROL_PLANE, DATA_STORE].map((kind) => host.list(kind)))).flat();
      const names = new Set([...lent, ...made.map(({ metadata }) => metadata.name)]);
      for (const kind of [CONTROL_PLANE, DATA_STORE]) {
        for (const name of names) {
          if (await host.delete({ ...kind, name }))
            await host.patch({ ...kind, name }, { metadata: { finalizers: null } });
        }
      }
      const namespaces = [...names].flatMap((name) => [`${name}-system`, `planeyard-store-${name}`]);
      await persist('leak', async () => {
        const left = await Promise.all(
          namespaces.map((name) => host.delete({ apiVersion: 'v1', kind: 'Namespace', name })),
        );
        ensure(!left.some(Boolean), 'a namespace does not go');
      });
      for (const name of lent) await takeVolumeBack(name);
      await disk?.unmount();
      await home.dispose();
    },
  };
}
