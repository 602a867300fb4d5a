import { describe } from 'vitest';
import { ClusterTarget } from '../../src/engine/targets/cluster-target.ts';
import { OwnedObjects } from '../../src/engine/targets/owned-objects.ts';
import { OWNER_LABEL } from '../../src/engine/targets/target.ts';
import { HOST } from '../../src/engine/targets/targets.ts';
import { describeRef, refOf } from '../../src/kube/objects.ts';
import { openPlane } from '../../src/parts/environment.ts';
import { CLAIM, DEPLOYMENT, POD, SERVICE, STATEFUL_SET } from '../../src/runtime/pods/kinds.ts';
import { podRuntime } from '../../src/runtime/pods/pod-runtime.ts';
import { clusterClient } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { runtimeContract, type RuntimeHarness } from '../support/runtime-contract.ts';

const KINDS = [
  POD,
  SERVICE,
  CLAIM,
  DEPLOYMENT,
  STATEFUL_SET,
  { apiVersion: 'v1', kind: 'Secret' },
  { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' },
];

describe('pods', () => {
  async function makeHarness(): Promise<RuntimeHarness> {
    const client = await clusterClient();
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    const made = await client.create({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: `contract-${Date.now()}`, labels },
    });
    const namespace = made.metadata.name;
    let stop = new AbortController();
    return {
      async open(id, wake) {
        stop.abort();
        stop = new AbortController();
        const host = new ClusterTarget(HOST, new OwnedObjects(client, stop.signal), { id, wake });
        return openPlane(namespace, { id, wake }, host, podRuntime({ inCluster: false }));
      },
      async instances(_, component) {
        const pods = await client.list(POD, { namespace, labelSelector: `app=${component}` });
        return pods
          .filter(({ metadata }) => !metadata.deletionTimestamp)
          .map(({ metadata }) => metadata.uid!);
      },
      async kill(_, uid) {
        const pod = (await client.list(POD, { namespace })).find(({ metadata }) => metadata.uid === uid);
        await client.delete(refOf(pod!));
      },
      async leftovers(id) {
        const lists = await Promise.all(
          KINDS.map((kind) => client.list(kind, { labelSelector: `${OWNER_LABEL}=${id}` })),
        );
        return lists.flat().map((object) => describeRef(refOf(object)));
      },
      async close() {
        stop.abort();
        await client.delete(refOf(made));
        // The next file may take a census of the host.
        await eventually(() => client.get(refOf(made))).toBeUndefined();
        client.close();
      },
    };
  }

  runtimeContract(makeHarness, { onPods: true });
});
