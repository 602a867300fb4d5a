import { expect, test } from 'vitest';
import { changesOf } from '../../../src/use-cases/changes.ts';
import { addComponent } from '../../../src/parts/components.ts';
import { karmada } from '../../../src/apis/karmada/group.ts';
import { KARMADA } from '../../../src/apis/karmada/names.ts';
import { kubeflex } from '../../../src/apis/control-plane/group.ts';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { planeyard } from '../../../src/apis/data-store/group.ts';
import { DATA_STORE } from '../../../src/apis/data-store/names.ts';

const status = { record: { facts: { 'kubernetes.version': '1.33.4', 'roots.digest': 'real' } } };
const [API, MANAGER] = ['kube-apiserver', 'kube-controller-manager'];

async function changes(
  base: object,
  edit: object,
  { onPods = true, group = kubeflex, kind = CONTROL_PLANE as object } = {},
) {
  const object = (spec: object) => ({ ...kind, metadata: { name: 'a', namespace: 'b' }, spec, status });
  const rows = await changesOf(group, object(base), object({ ...base, ...edit }), onPods);
  const named = (verb: string) => rows.filter((row) => row[0] === verb).map(([, text]) => text.split(',')[0]);
  expect(named('may change')).toEqual([]);
  return { lines: rows.map((row) => row.join(' ')), named };
}

test.each([
  [{ certSANs: ['a.example'] }, [API]],
  [{ exposure: { type: 'Ingress', hostname: 'a.example' } }, [API]],
  [{ version: '1.34' }, [API, MANAGER]],
  [{ version: '1.33' }, ['nothing']],
  [{ certificates: { generation: 1 } }, ['etcd', API, MANAGER]],
  [{ certificates: { caGeneration: 1 } }, ['etcd', API, MANAGER]],
  [{ certificates: { caOverlap: '1h' } }, ['nothing']],
  [{ components: { etcd: { nodeSelector: { a: 'b' } } } }, ['etcd']],
  [{ dataRetention: 'Retain' }, ['nothing']],
])('%j restarts %j', async (edit, restarted) => {
  expect((await changes({ type: 'k8s' }, edit)).named('restarts')).toEqual(restarted);
});

test('what only pods have restarts no process', async () => {
  const edit = { exposure: { type: 'NodePort' }, components: { apiServer: { nodeSelector: { a: 'b' } } } };
  expect((await changes({ type: 'k8s' }, edit, { onPods: false })).named('restarts')).toEqual(['nothing']);
});

test('says what starts, stops, scales and stalls', async () => {
  const plain = { type: 'k8s' };
  expect((await changes(plain, { workloads: true })).lines).toEqual([
    'sets spec.workloads: unset -> true',
    'creates Secret scheduler-kubeconfig',
    'restarts kube-controller-manager, for --controllers',
    'starts kube-scheduler',
  ]);
  expect((await changes(plain, { sleep: true })).named('stops')).toEqual(['etcd', API, MANAGER]);
  expect((await changes({ ...plain, sleep: true }, { sleep: false })).named('starts')).toHaveLength(3);
  expect((await changes(plain, { components: { etcd: { replicas: 3 } } })).lines).toContain(
    'scales etcd: 1 -> 3',
  );
  expect((await changes(plain, { version: '1.35' })).named('stalls')).toEqual([
    expect.stringContaining('cannot skip a minor'),
  ]);
});

test.each(['k8s', 'karmada', 'ocm', 'vcluster'])(
  'works out every component of a %s plane on a shared store',
  async (type) => {
    const { named } = await changes({ type, backend: 'shared' }, { certificates: { generation: 1 } });
    const own = {
      k8s: [],
      karmada: ['karmada-aggregated-apiserver', 'karmada-webhook'],
      ocm: ['registration-webhook'],
      vcluster: ['syncer'],
    }[type]!;
    expect(named('restarts')).toEqual(expect.arrayContaining([API, MANAGER, ...own]));
    expect(named('restarts')).not.toContain('etcd');
  },
);

test('works for a Karmada and a DataStore', async () => {
  const external = { endpoints: ['https://etcd.example:2379'], secretRef: { name: 'etcd' } };
  const base = { components: { etcd: { external } } };
  const edit = { components: { ...base.components, karmadaScheduler: { extraArgs: { v: '9' } } } };
  const hub = await changes(base, edit, { group: karmada, kind: KARMADA });
  expect(hub.named('restarts')).toEqual(['karmada-scheduler']);
  const restored = await changes({}, { restore: { generation: 1 } }, { group: karmada, kind: KARMADA });
  expect(restored.lines).toContain('restarts kube-apiserver, for --etcd-prefix');
  const store = await changes({}, { etcd: { replicas: 3 } }, { group: planeyard, kind: DATA_STORE });
  expect(store.lines).toContain('scales etcd: 1 -> 3');
});

const program = { name: 'proxy', version: '1', image: 'proxy:1', pathInImage: '/proxy' };
const file = { ref: 'file', secret: 'own', key: 'a', content: 'text' };

test.each([
  [{ env: { TOKEN: file } }, 'its environment'],
  [{ files: [file] }, 'new certificates or files'],
  [{ sidecars: [{ program, flags: { v: '2' } }] }, 'its sidecars'],
  [{ restartedAt: '2030-01-01T00:00:00Z' }, 'the request in spec.restart'],
])('a component with %j restarts for %s', async (edit, cause) => {
  const plan = (graph, { spec }) =>
    addComponent(graph, {
      name: 'proxy',
      summary: '',
      needs: [],
      inputs: { restart: { all: spec.restartedAt } },
      component: () => ({ name: 'proxy', program, flags: {}, ports: {}, replicas: 1, ...spec }),
    });
  const { lines } = await changes({}, edit, { group: { plan } as never });
  expect(lines.at(-1)).toBe(`restarts proxy, for ${cause}`);
});
