import { Waiting } from '../../engine/errors.ts';
import type { ObjectTarget } from '../../engine/targets/target.ts';
import { describeRef, type KubeObject } from '../../kube/objects.ts';
import { keptBundle } from '../../parts/crds/kept-bundle.ts';
import { type CrdArchives, releaseUrl } from '../../plane/features/karmada/crd-archives.ts';
import type { CrdBundle } from '../../plane/features/karmada/crd-bundle.ts';
import type { KarmadaDefinition } from '../../plane/features/karmada/spec.ts';
import type { Policy } from '../policy.ts';
import type { Karmada } from './karmada-schema.ts';
import { prefixOf } from './names.ts';
import { checkUrl } from './permission.ts';

interface Tarball {
  /** Changes when it must be read again. */
  origin: unknown;
  /** Throws `Waiting` until it has them. */
  read: () => CrdBundle;
}

export type TarballFinder = (version: string, wake: () => void) => Promise<Tarball>;

export function crdSourceOf(karmada: Karmada, find: TarballFinder): KarmadaDefinition['crdBundle'] {
  return async (context, version) => {
    const { origin, read } = await find(version, context.env.wake);
    return keptBundle(context, `${prefixOf(karmada.metadata.name)}-crds`, origin, read);
  };
}

/** Where `spec.crdTarball` says that the CRDs are. */
export function tarballFinderOf(
  karmada: Karmada,
  archives: CrdArchives,
  home: ObjectTarget,
  policy: Policy,
): TarballFinder {
  const { namespace, uid, generation } = karmada.metadata;
  const { httpSource, configMapRef, crdDownloadPolicy, sha256 } = karmada.spec?.crdTarball ?? {};
  return async (version, wake) => {
    if (configMapRef) {
      const { name, key = 'crds.tar.gz' } = configMapRef;
      const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace, name };
      const packed = (await home.watch<KubeObject & { binaryData?: Record<string, string> }>(ref))
        ?.binaryData?.[key];
      if (!packed)
        throw new Waiting(
          'ConfigMapMissing',
          `waits for ${describeRef(ref)}, with the tarball in binaryData["${key}"]`,
        );
      return {
        origin: [packed, sha256],
        read: () => archives.fromBytes(Buffer.from(packed, 'base64'), describeRef(ref), sha256, wake),
      };
    }
    const request = {
      url: httpSource?.url.trim() ?? releaseUrl(version),
      proxy: httpSource?.proxy?.proxyURL,
      sha256,
      refresh: crdDownloadPolicy === 'Always' ? `${uid}/${generation}` : undefined,
      checkUrl: (url: URL) => checkUrl(policy, url),
    };
    return { origin: request, read: () => archives.fromUrl(request, wake) };
  };
}
