import { expect, test } from 'vitest';
import { etcdProgram } from '../../../src/plane/kubernetes/programs.ts';
import type { Component, FileReference } from '../../../src/runtime/component.ts';
import { podTemplateOf } from '../../../src/runtime/pods/pod-template.ts';

const SITE = { id: 'id', namespace: 'plane', clusterDomain: 'cluster.local', assignsUserIds: false };
const file = (key: string): FileReference => ({ ref: 'file', secret: 'keys', key, content: 'hidden' });

function specOf(more: Partial<Component>): any {
  const store: Component = {
    name: 'etcd',
    selector: { app: 'etcd' },
    program: etcdProgram(),
    flags: {},
    ports: { client: 2379 },
    probe: { scheme: 'https', port: 'client', path: '/health' },
    replicas: 1,
    storage: { service: 'etcd' },
  };
  return podTemplateOf({ ...store, ...more }, SITE, false).spec;
}

test("neither a variable's Secret nor a probe's key is mounted, or stands in the pod", () => {
  const client = { cert: file('probe.crt'), key: file('probe.key') };
  const spec = specOf({
    env: { TOKEN: file('token') },
    probe: { scheme: 'https', port: 'client', path: '/health', client },
  });
  expect(spec.volumes[0].projected.sources).toEqual([]);
  expect(spec.containers[0].readinessProbe.tcpSocket).toEqual({ port: 'client' });
  expect(JSON.stringify(spec)).not.toContain('hidden');
});

test.for([
  [{ volumes: [{ name: 'etcd-data' }] }, 'extraVolumes has the name "etcd-data"'],
  [{ volumes: [{ name: 'planeyard-files' }] }, 'extraVolumes has the name "planeyard-files"'],
  [{ volumeMounts: [{ mountPath: '/var/lib/etcd' }] }, 'extraVolumeMounts has the mountPath "/var/lib/etcd"'],
  [{ sidecars: [{ name: 'etcd' }] }, 'sidecars has the name "etcd"'],
] as [Component['pod'], string][])('%j is refused by name', ([pod, message]) => {
  expect(() => specOf({ pod })).toThrow(message);
});

test("a user's mount at /tmp takes the place of ours", () => {
  const own = { name: 'own', mountPath: '/tmp' };
  const { volumeMounts } = specOf({ pod: { volumeMounts: [own] } }).containers[0];
  expect(volumeMounts.filter(({ mountPath }: any) => mountPath === '/tmp')).toEqual([own]);
});
