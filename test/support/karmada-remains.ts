import { MANAGED_BY, karmadaLayout } from '../../src/apis/karmada/layout.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { dataOfSecret } from '../../src/kube/secrets.ts';
import { createAuthority } from '../../src/pki/certificates.ts';

export const CLAIM = {
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};

/** Objects with the names and labels by which an instance of karmada-operator's is known. Its pods only sleep. */
export async function makeRemains(
  host: KubeClient,
  namespace: string,
  name: string,
  images: Record<string, string>,
) {
  const layout = karmadaLayout(name);
  await host.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  const texts = {};
  for (const stem of ['ca', 'front-proxy-ca', 'etcd-ca', 'karmada']) {
    const { cert, key } = await createAuthority({ commonName: stem, algorithm: 'ECDSA-P256' });
    Object.assign(texts, { [`${stem}.crt`]: cert, [`${stem}.key`]: key });
  }
  const secret = { namespace, name: layout.secrets.certificates, labels: MANAGED_BY };
  await host.create({ apiVersion: 'v1', kind: 'Secret', metadata: secret, data: dataOfSecret(texts) });
  for (const [program, image] of Object.entries(images)) {
    const { name, selector } = program.startsWith('karmada-')
      ? layout.component(program.replace('karmada-', '') as never)
      : layout.workload(program as never);
    const command = ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'];
    const containers = [{ name: program, image, imagePullPolicy: 'Never', command }];
    await host.create({
      apiVersion: 'apps/v1',
      kind: program === 'etcd' ? 'StatefulSet' : 'Deployment',
      metadata: { namespace, name, labels: { ...selector, ...MANAGED_BY } },
      spec: {
        selector: { matchLabels: selector },
        template: { metadata: { labels: selector }, spec: { containers } },
        ...(program === 'etcd' && {
          serviceName: name,
          podManagementPolicy: 'Parallel',
          volumeClaimTemplates: [{ metadata: { name: 'etcd-data' }, ...CLAIM }],
        }),
      },
    });
  }
  return texts;
}
