import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digestOf } from '../../../base/digest.ts';
import { messageOf } from '../../../base/errors.ts';
import { unlessMissing, VersionedFile } from '../../../base/files.ts';
import type { Part } from '../../../engine/graph.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { CrdDownloads, type DownloadSettings } from '../../../parts/crds/downloads.ts';
import { keptBundle } from '../../../parts/crds/kept-bundle.ts';
import { parseCrds } from '../../../parts/crds/manifests.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';

const named = (stem: string, plural: string): string =>
  `${stem}.open-cluster-management.io_${plural}.crd.yaml`;

/** Under upstream's names, in the folders of its repository. */
export const CRD_FILES = {
  hub: {
    folder: 'manifests/cluster-manager/hub/crds',
    files: [
      named('0000_00_clusters', 'managedclusters'),
      named('0000_00_clusters', 'managedclustersets'),
      named('0000_01_clusters', 'managedclustersetbindings'),
      named('0000_02_clusters', 'placements'),
      named('0000_03_clusters', 'placementdecisions'),
      named('0000_05_clusters', 'addonplacementscores'),
      named('0000_00_work', 'manifestworks'),
      named('0000_00_work', 'manifestworkreplicasets'),
      named('0000_00_addon', 'clustermanagementaddons'),
      named('0000_01_addon', 'managedclusteraddons'),
      named('0000_02_addon', 'addondeploymentconfigs'),
      named('0000_03_addon', 'addontemplates'),
    ],
    byGate: { ClusterProfile: '0000_00_multicluster.x-k8s.io_clusterprofiles.crd.yaml' },
  },
  managed: {
    folder: 'manifests/klusterlet/managed',
    files: [named('0000_01_work', 'appliedmanifestworks'), named('0000_02_clusters', 'clusterclaims')],
    byGate: { ClusterProperty: 'clusterproperties.crd.yaml' },
  },
};

export function crdNameOf(file: string): string {
  return file.replace(/^[\d_]+(.+)_(.+)\.crd\.yaml$/, '$2.$1').replace('.clusters.', '.cluster.');
}

/** The names of all the CRDs in those files. */
export const CRD_NAMES = [
  ...Object.values(CRD_FILES).flatMap(({ files }) => files.map(crdNameOf)),
  'clusterprofiles.multicluster.x-k8s.io',
  'clusterproperties.about.k8s.io',
];

export interface CrdRequest {
  version: string;
  folder: string;
  files: string[];
}

export function crdRequest(
  side: keyof typeof CRD_FILES,
  version: string,
  gates: Record<string, boolean>,
): CrdRequest {
  const { folder, files, byGate } = CRD_FILES[side];
  const optional = Object.entries(byGate).flatMap(([gate, file]) => (gates[gate] ? [file] : []));
  return { version, folder, files: [...files, ...optional] };
}

const REPOSITORY = 'https://raw.githubusercontent.com/open-cluster-management-io/ocm';

/** Gets OCM's CRDs from `PLANEYARD_ARTIFACTS`, the cache or upstream's repository, once for all who use them. */
export class OcmCrds {
  private readonly downloads: CrdDownloads<Manifest[]>;

  constructor(
    private readonly settings: DownloadSettings,
    signal: AbortSignal,
    private readonly repository = REPOSITORY,
  ) {
    this.downloads = new CrdDownloads(settings, signal);
  }

  get(request: CrdRequest, wake: () => void): Manifest[] {
    return this.downloads.awaited(digestOf(request), `the CRDs of OCM v${request.version}`, wake, async () =>
      (await Promise.all(request.files.map((file) => this.obtain(request, file)))).flat(),
    );
  }

  private async obtain({ version, folder }: CrdRequest, file: string): Promise<Manifest[]> {
    const { artifactsDir } = this.settings;
    const path = artifactsDir && join(artifactsDir, 'ocm', `v${version}`, file);
    const supplied = path && (await unlessMissing(readFile(path, 'utf8')));
    if (path && supplied !== undefined)
      return this.cached(digestOf(supplied), async () => read(path, supplied));

    const url = `${this.repository}/v${version}/${folder}/${file}`;
    return this.cached(digestOf(url), async () => {
      const body = await this.downloads.download({ url }).catch((error: unknown) => {
        throw new Error(
          `${url}: ${messageOf(error).replace(/\.$/, '')}. Without a download, put the files of that folder in $PLANEYARD_ARTIFACTS/ocm/v${version}/.`,
        );
      });
      return read(url, body.toString());
    });
  }

  /** As JSON, which is read a hundred times faster. A cache that cannot be used only costs the work again. */
  private async cached(key: string, make: () => Promise<Manifest[]>): Promise<Manifest[]> {
    const file = new VersionedFile<{ crds: Manifest[] }>(
      join(this.settings.cache, 'ocm/v1', `${key}.json`),
      1,
    );
    const known = await file.read().catch(() => undefined);
    if (known) return known.crds;
    const crds = await make();
    await file.write({ crds }, { durable: false }).catch(() => {});
    return crds;
  }
}

function read(origin: string, text: string): Manifest[] {
  // Two of them are templates, but only in their conversion, which we replace.
  const crds = parseCrds(origin, text.replaceAll(/\{\{ \.\w+ \}\}/g, 'x'));
  if (crds.length === 0) throw new Error(`${origin} is empty`);
  return crds;
}

export function addCrdFiles(
  graph: PlaneGraph,
  {
    request,
    secret,
    namespace,
    source,
  }: { request: CrdRequest; secret: string; namespace: Part; source?: OcmCrds },
): Part<Manifest[]> {
  return graph.add({
    name: 'crd-files',
    summary: `the CRDs of OCM v${request.version}, fetched and checked`,
    needs: [namespace],
    converge(context) {
      if (!source) throw new Error("OCM's CRDs cannot be fetched without a host.");
      return keptBundle(context, secret, request, () => source.get(request, context.env.wake));
    },
  });
}
