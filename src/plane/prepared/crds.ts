import type { Part, Use } from '../../engine/graph.ts';
import { marked } from '../../engine/targets/cluster-target.ts';
import { type Manifest, refOf } from '../../kube/objects.ts';
import { collectionOf } from '../../parts/crds/manifests.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { digestOfConstant } from '../../base/digest.ts';
import type { Plane } from '../feature.ts';
import { hasOnlyManagers } from './bootstrap.ts';

export interface PreparedCrds {
  /** Must not include the plane's API. */
  needs: Part[];
  /** As they came, which is the same object in each reconcile and for each plane. */
  source(use: Use): Manifest[];
  /** As this plane is to have them. Only their conversion may differ. */
  wanted(use: Use): Manifest[];
  /** Adds the part that applies them, which is to need these too. */
  addApplied(needs: Part[]): Part;
}

const YOUNG_MS = 60_000;

/**
 * Gives a new plane its CRDs as an API server has accepted and established them before, which saves most of its work.
 * They are applied all the same, and that writes only what differs.
 */
export function addPreparedCrds(
  graph: PlaneGraph,
  { prepared, apiServer, api }: Pick<Plane, 'prepared' | 'apiServer' | 'api'>,
  definition: PreparedCrds,
): Part {
  if (!prepared) return definition.addApplied([]);
  const { needs } = definition;
  const planted = graph.add({
    name: 'prepared-crds',
    summary: 'a new etcd, filled with cached CRDs for a faster start',
    needs: [prepared, ...needs],
    async converge({ use, env }) {
      const adapt = (learned: Manifest[]): Manifest[] =>
        definition.wanted(use).flatMap((crd) => {
          const stored = learned.find(({ metadata }) => metadata.name === crd.metadata.name);
          return stored ? [asApplied(stored, marked(crd, env.id))] : [];
        });
      const set = digestOfConstant(definition.source(use));
      if (await use(prepared).give(set, { adapt })) use(prepared).take(set);
    },
  });
  const applied = definition.addApplied([planted]);
  graph.add({
    name: 'stored-crds',
    summary: "a warm-up of each CRD's API, and a cached copy of the CRDs for later planes",
    needs: [prepared, apiServer, api, applied, ...needs],
    async converge({ use, env, signal }) {
      const { plane, build, isFirstStart } = use(api);
      const source = definition.source(use);
      const startedAt = use(apiServer).live?.startedAt ?? 0;
      if (env.seenStarts.get('stored-crds') === startedAt) return;
      env.seenStarts.set('stored-crds', startedAt);
      // The first watch of a kind is told to come back in a second, which a controller would spend idle.
      for (const crd of Date.now() - startedAt < YOUNG_MS ? source : [])
        plane.client.request({ path: collectionOf(crd), query: { limit: 1 }, signal }).catch(() => {});
      if (!isFirstStart || !(await use(prepared).wants(digestOfConstant(source)))) return;
      const objects = await Promise.all(source.map((crd) => plane.client.get<Manifest>(refOf(crd))));
      const isUntouched = (crd: Manifest | undefined): crd is Manifest =>
        crd?.metadata.generation === 1 && hasOnlyManagers(crd, /^(planeyard|kube-apiserver)$/);
      if (objects.every(isUntouched)) await use(prepared).learn(digestOfConstant(source), { build, objects });
    },
  });
  return applied;
}

function asApplied(stored: Manifest, { metadata: { labels, annotations }, spec }: Manifest): Manifest {
  type Conversion = { conversion?: { webhook?: object } };
  const [{ conversion }, { conversion: own }] = [stored.spec, spec] as [Conversion, Conversion];
  return {
    ...stored,
    metadata: { ...stored.metadata, labels, annotations },
    spec: { ...(stored.spec as object), conversion: own?.webhook ? own : conversion },
  };
}
