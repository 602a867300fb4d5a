import { keptBundle } from '../../../parts/crds/kept-bundle.ts';
import { type ComponentFields, componentSpecsOf } from '../../../parts/settings.ts';
import type { PlaneType } from '../../feature.ts';
import { CrdArchives, releaseUrl } from './crd-archives.ts';
import { karmadaFeature } from './feature.ts';
import { KARMADA_ADMIN, kubeControllersOf } from './spec.ts';

interface Settings {
  version?: string;
  descheduler?: boolean;
  search?: boolean;
  failover?: boolean;
  estimators?: boolean;
  components?: Record<string, ComponentFields | undefined>;
}

export const karmadaType: PlaneType<Settings> = {
  name: 'karmada',
  define(
    {
      version,
      descheduler,
      search,
      failover,
      estimators,
      components: { aggregatedApiServer, ...others } = {},
    } = {},
    { shared },
  ) {
    const components = componentSpecsOf({ ...others, aggregatedApiserver: aggregatedApiServer });
    const feature = karmadaFeature({
      version: version?.replace(/^v/, ''),
      failover,
      estimators,
      components: {
        ...components,
        descheduler: descheduler ? { ...components.descheduler } : undefined,
        search: search ? { ...components.search } : undefined,
      },
      workload: (component) => ({ name: `karmada-${component}`, selector: { app: `karmada-${component}` } }),
      crdBundle(context, release) {
        if (!shared) throw new Error("Karmada's CRDs cannot be fetched without a host.");
        const request = { url: releaseUrl(release) };
        return keptBundle(context, 'karmada-crds', request, () =>
          shared(CrdArchives).fromUrl(request, context.env.wake),
        );
      },
    });
    return { features: [feature], controllers: kubeControllersOf(), admin: { user: KARMADA_ADMIN } };
  },
};
