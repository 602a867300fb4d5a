import type { Hosted } from '../cluster.ts';
import { withoutInjected } from '../conditions.ts';
import { makeImage } from '../images.ts';
import { installKubernetes } from '../install-programs.ts';
import type { Place } from './place.ts';

export async function makeImagesOf(version: string) {
  for (const { image, pathInImage, path } of await installKubernetes(version))
    await makeImage(image, `${pathInImage}=${path}`);
}

export function podPlace(hosted: Hosted): Place {
  const { home, client: host } = hosted;
  const withoutOperator: Place['withoutOperator'] = (work) => hosted.crashOperator(work);
  return {
    home,
    host,
    context: hosted.context,
    // The test cluster's node.
    ownAddress: '10.99.0.1',
    withoutOperator,
    async running(plane) {
      const pods = await host.list<any>({ apiVersion: 'v1', kind: 'Pod' }, { namespace: `${plane}-system` });
      return pods
        .filter(({ status }) => status.phase !== 'Succeeded')
        .map(withoutInjected)
        .map(({ metadata, spec }) => ({ program: spec.containers[0].name, id: metadata.uid }));
    },
    async livenessUrls() {
      const pods = await host.list<any>(
        { apiVersion: 'v1', kind: 'Pod' },
        { labelSelector: 'planeyard.dev/id' },
      );
      return pods.flatMap(({ spec, status }) =>
        spec.containers.flatMap(({ livenessProbe, ports = [] }: any) => {
          if (!livenessProbe?.httpGet) return [];
          const { scheme, port, path } = livenessProbe.httpGet;
          const number = ports.find(({ name }: any) => name === port)?.containerPort ?? port;
          return `${scheme.toLowerCase()}://${status.podIP}:${number}${path}`;
        }),
      );
    },
    killOperator: () => withoutOperator(async () => {}),
    async etcdAddress(plane) {
      const pod = await hosted.get({
        apiVersion: 'v1',
        kind: 'Pod',
        namespace: `${plane}-system`,
        name: 'etcd-0',
      });
      return { host: pod.status.podIP, port: 2379 };
    },
    async etcdVolumes(plane) {
      const kind = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
      return (await host.list(kind, { namespace: `${plane}-system` })).map(({ metadata }) => metadata.name);
    },
    async volumeOf(plane) {
      const claim = {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        namespace: `${plane}-system`,
        name: 'etcd-data-etcd-0',
      };
      const { volumeName: name } = (await hosted.get(claim)).spec;
      return (await hosted.get({ apiVersion: 'v1', kind: 'PersistentVolume', name })).spec.hostPath.path;
    },
    async crashEtcd(plane) {
      await hosted.kubectl('-n', `${plane}-system`, 'delete', 'pod/etcd-0', '--grace-period=1');
    },
    async loseVolume(plane, member, { wait } = { wait: false }) {
      const objects = [`pvc/etcd-data-etcd-${member}`, `pod/etcd-${member}`];
      await hosted.kubectl(
        '-n',
        `${plane}-system`,
        'delete',
        `--wait=${wait}`,
        '--ignore-not-found',
        ...objects,
      );
    },
  };
}
