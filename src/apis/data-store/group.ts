import { Controller } from '../../engine/controller.ts';
import { Stalled } from '../../engine/errors.ts';
import { factsOf } from '../../engine/facts.ts';
import type { Handler } from '../../engine/handler.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { MANAGE, READ, rule } from '../../kube/rbac.ts';
import { secretRef } from '../../kube/secrets.ts';
import { etcdProgram } from '../../plane/kubernetes/programs.ts';
import { recoverState, StateSecret } from '../../plane/state.ts';
import { MEMBERS } from '../../plane/stores/etcd-members.ts';
import type { TenantRecord } from '../../plane/stores/tenant-record.ts';
import type { ApiGroup, Hosting } from '../api-group.ts';
import { componentProblems } from '../schema/component-checks.ts';
import { shrinkProblems } from '../schema/etcd.ts';
import { componentsOfStore, type DataStore, dataStoreDefinition } from './data-store-schema.ts';
import { addDataStore } from './data-store.ts';
import { DATA_STORE, STORE_FINALIZER, STORE_LABEL } from './names.ts';
import { openStore, type StoreEnvironment } from './store-environment.ts';

const STATE_SECRET = 'planeyard-state';
const TENANTS_NAMED = 10;

function refusal(namespace: string, tenants: TenantRecord[]): Stalled {
  const names = tenants.map(({ metadata, data }) => data?.owner ?? metadata.name).sort();
  const others = names.length > TENANTS_NAMED ? ` and ${names.length - TENANTS_NAMED} more` : '';
  const [first] = tenants;
  const plane = first?.data?.owner?.split(' ').at(-1) ?? 'NAME';
  return new Stalled(
    'HasTenants',
    `it holds the data of ${names.slice(0, TENANTS_NAMED).join(', ')}${others}, and keeps serving until they are deleted, as with: planeyard delete ${plane}. For a deleted plane that retained its data, create it again and delete it with dataRetention: Delete, or give the data up, as with: kubectl delete configmap ${first?.metadata.name} -n ${namespace}`,
  );
}

function dataStoreHandler(hosting: Hosting): Handler<DataStore, StoreEnvironment> {
  return {
    kind: DATA_STORE,
    finalizer: STORE_FINALIZER,
    reasons: { ready: 'Available', notReady: () => 'Unavailable' },
    open: (store, id, wake) => openStore(hosting, store.metadata.name, { id, wake }),
    async recover(store, { namespace }) {
      const { labels = {}, deletionTimestamp } =
        (await hosting.client.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace }))?.metadata ?? {};
      const id = labels[OWNER_LABEL];
      if (id === undefined || deletionTimestamp || labels[STORE_LABEL] !== store.metadata.name)
        return undefined;
      return recoverState(hosting.client, { id, state: secretRef(namespace, STATE_SECRET) });
    },
    stateStore: ({ metadata }, { id, namespace, targets }) =>
      new StateSecret({
        host: () => targets.openCluster(HOST),
        secret: secretRef(namespace, STATE_SECRET),
        id,
        deleting: metadata.deletionTimestamp !== undefined,
        ownsNamespace: true,
      }),
    async postponesDeletion(env) {
      const tenants = await env.tenants();
      return tenants.length > 0 ? refusal(env.namespace, tenants) : undefined;
    },
    async plan(graph, store, env) {
      // There may be no webhook to have refused these.
      const components = componentsOfStore(store.spec);
      const problems = componentProblems(components, MEMBERS.get(factsOf(store)) ? components : []);
      if (problems.length > 0) throw new Stalled('NotAllowed', problems.join('. '));
      return addDataStore(graph, store, await env.tenants());
    },
  };
}

export const planeyard: ApiGroup = {
  definitions: [dataStoreDefinition],
  controllers: (hosting) => [new Controller(dataStoreHandler(hosting), hosting)],
  plan: (graph, object: KubeObject) => void addDataStore(graph, object),
  images(object?: DataStore) {
    const { external, etcd } = object?.spec ?? {};
    return external ? [] : [etcd?.image ?? etcdProgram().image];
  },
  validate: async (object: DataStore, _, previous?: DataStore) => [
    ...componentProblems(componentsOfStore(object.spec), componentsOfStore(previous?.spec)),
    ...shrinkProblems(
      'spec.etcd',
      object.spec?.etcd,
      previous && { etcd: previous.spec?.etcd, status: previous.status },
    ),
  ],
  rules: [rule('', ['namespaces', 'secrets'], MANAGE), rule('', ['configmaps'], READ)],
};
