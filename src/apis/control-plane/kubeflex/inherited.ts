import type { Part } from '../../../engine/graph.ts';
import type { StatusFields } from '../../../engine/handler.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { PlaneSpec } from '../../../plane/spec.ts';
import { type ControlPlane, ONLY_IF_WE_RUN_IT } from '../control-plane-schema.ts';
import { addInheritedNamespace } from '../plane-namespace.ts';
import { addAsItIs } from './as-it-is.ts';
import { addRetention } from './deletion.ts';
import { Migration } from './migration.ts';
import { type KubeflexRecord, MIGRATION_CONDITION } from './record.ts';

export interface Served {
  usable: Part[];
  status: StatusFields;
}

export interface Inheritance {
  record: KubeflexRecord;
  inCluster: boolean;
  /** Adds a plane of ours, from the spec that this returns. */
  addOwn(adapt: (spec: PlaneSpec) => PlaneSpec): Served;
}

/** The parts of a plane that KubeFlex made: its own workloads, ours, or during a migration some of both. */
export function addInherited(graph: PlaneGraph, plane: ControlPlane, inheritance: Inheritance): Served {
  const { record, inCluster } = inheritance;
  const { phase, traits } = record;
  const migration = new Migration(plane, record, inCluster);
  const canMigrate = plane.spec.type === 'k8s';
  if (canMigrate && traits && ['Copying', 'Starting', 'Done'].includes(phase)) {
    const own = inheritance.addOwn((spec) => migration.specOf(spec, traits));
    if (phase === 'Done') migration.addUndo(graph);
    addRetention(graph, plane, []);
    return own;
  }

  const namespace = addInheritedNamespace(graph, plane);
  addRetention(graph, plane, [namespace]);
  const isGoingBack = canMigrate && phase === 'GoingBack';
  const needs = isGoingBack ? [namespace, migration.addGoingBack(graph)] : [namespace];
  const { api, status } = addAsItIs(graph, plane, { needs, inCluster });
  if (canMigrate && traits && phase === 'Preparing' && plane.spec.migrateTo === 'etcd') {
    const adapt = (spec: PlaneSpec): PlaneSpec => ({
      ...migration.specOf(spec, traits),
      addNamespace: () => namespace,
    });
    graph.group(() => inheritance.addOwn(adapt), MIGRATION_CONDITION);
  } else if (canMigrate && !isGoingBack) migration.addStart(graph, namespace);
  addNotices(graph, plane, canMigrate);
  return { usable: [api], status };
}

function addNotices(graph: PlaneGraph, { metadata, spec }: ControlPlane, canMigrate: boolean): void {
  const idle = [...ONLY_IF_WE_RUN_IT, 'workloads', spec.type]
    .filter((field) => field !== 'dataRetention' && field in spec)
    .map((field) => `spec.${field}`);
  const fix = canMigrate ? ` Move it to etcd with: planeyard migrate ${metadata.name}` : '';
  graph.add({
    name: 'kubeflex-settings',
    summary: 'a warning for each setting that has no effect on a plane that KubeFlex made',
    converge(context) {
      const message = `KubeFlex made this plane, and it runs as it is, without backups, upgrades or renewal of certificates.${fix}`;
      context.notice({ type: 'NotMigrated', reason: 'NotMigrated', message });
      if (idle.length === 0) return;
      context.notice({
        type: 'Unsupported',
        reason: 'NotMigrated',
        message: `No effect on a plane that runs as KubeFlex made it: ${idle.join(', ')}.`,
      });
    },
  });
}
