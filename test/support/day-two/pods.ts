import type { Hosted } from '../cluster.ts';
import type { Place } from './place.ts';

export function podPlace(hosted: Hosted): Place {
  const { home, client: host } = hosted;
  return {
    home,
    host,
    async running(plane) {
      const pods = await host.list<any>({ apiVersion: 'v1', kind: 'Pod' }, { namespace: `${plane}-system` });
      return pods
        .filter(({ status }) => status.phase !== 'Succeeded')
        .map(({ metadata, spec }) => ({ program: spec.containers[0].name, id: metadata.uid }));
    },
    async killOperator() {
      await hosted.stopOperator('SIGKILL');
      await hosted.startOperator();
    },
    async etcdAddress(plane) {
      const pod = await hosted.get({
        apiVersion: 'v1',
        kind: 'Pod',
        namespace: `${plane}-system`,
        name: 'etcd-0',
      });
      return { host: pod.status.podIP, port: 2379 };
    },
    async loseVolume(plane, member) {
      const objects = [`pvc/etcd-data-etcd-${member}`, `pod/etcd-${member}`];
      await hosted.kubectl(
        '-n',
        `${plane}-system`,
        'delete',
        '--wait=false',
        '--ignore-not-found',
        ...objects,
      );
    },
  };
}
