import type { Part } from '../../engine/graph.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { flagName } from '../../parts/settings.ts';
import { certificatesIn, fingerprintOf } from '../../pki/certificates.ts';
import type { Plane } from '../feature.ts';

const PUBLISHED = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  namespace: 'kube-system',
  name: 'extension-apiserver-authentication',
};

/** A replica that is shutting down puts its CA back. A watch would show that, but costs each plane a connection. */
const LOOK_AGAIN_MS = 1000;

/** Our files, by the ConfigMap's keys, which are also the names of the API server's flags. */
const TRUSTED = { 'client-ca-file': 'ca.crt', 'requestheader-client-ca-file': 'front-proxy-ca.crt' };

/**
 * Aggregated API servers take their clients' CAs from this ConfigMap, to which Kubernetes only ever adds. After a
 * rotation or a clone they would go on trusting the old ones.
 */
export function addClientAuthorities(
  graph: PlaneGraph,
  { api, certificates, spec }: Pick<Plane, 'api' | 'certificates' | 'spec'>,
): Part {
  // The API server would put a CA of the user's own back as fast as we removed it.
  const overridden = Object.keys(spec.apiServer?.extraArgs ?? {}).map(flagName);
  const ours = Object.entries(TRUSTED).filter(([flag]) => !overridden.includes(flag));
  return graph.add({
    name: 'client-authorities',
    tag: 'objects',
    summary: `no CA but the plane's own in ConfigMap ${PUBLISHED.namespace}/${PUBLISHED.name}`,
    needs: [api, certificates],
    async converge({ use, wakeAt }) {
      const { plane } = use(api);
      const stored = await plane.client.get<KubeObject & { data?: Record<string, string> }>(PUBLISHED);
      const outdated = ours.flatMap(([key, file]) => {
        const bundle = use(certificates).text(file);
        const published = stored?.data?.[key] ?? bundle;
        if (published === bundle) return [];
        const trusted = certificatesIn(bundle).map(fingerprintOf);
        const hasStranger = certificatesIn(published).some((cert) => !trusted.includes(fingerprintOf(cert)));
        return hasStranger ? [[key, bundle] as const] : [];
      });
      if (outdated.length === 0) return;
      await plane.client.patch(PUBLISHED, { data: Object.fromEntries(outdated) });
      wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
    },
  });
}
