import { execFile } from 'node:child_process';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { promisify } from 'node:util';
import { expect, vi } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { connectionFromSecret, renderKubeconfig } from '../../src/kube/kubeconfig.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { createAuthority, issueLeaf, type KeyPair } from '../../src/pki/certificates.ts';
import { generateKey, publicKeyOf } from '../../src/pki/keys.ts';
import { kubernetesProgram } from '../../src/plane/kubernetes/programs.ts';
import { DEFAULT_VERSION } from '../../src/plane/kubernetes/versions.ts';
import { controlPlane, type Hosted, PATIENCE } from './cluster.ts';
import { makeImage } from './images.ts';
import { databaseUrl, sql } from './kubeflex-database.ts';
import { onPath } from './programs.ts';

// Planes laid out as KubeFlex does it, for tests that have neither KubeFlex nor kine. The API server is real, and
// an etcd stands in for kine.

const STORE_IMAGE = 'localhost/kine-stand-in:1';
const RSA = { algorithm: 'RSA-2048', lifetimeMs: 86_400_000 } as const;
const asPkcs1 = (key: string) => String(createPrivateKey(key).export({ type: 'pkcs1', format: 'pem' }));

/** What it signs names a wrong key identifier, as KubeFlex's certificates do. */
function misidentified({ cert, key }: KeyPair): KeyPair {
  const raw = Buffer.from(new X509Certificate(cert).raw);
  const beforeIdentifier = Buffer.from('551d0e04160414', 'hex');
  raw[raw.indexOf(beforeIdentifier) + beforeIdentifier.length] ^= 1;
  return { cert: new X509Certificate(raw).toString(), key };
}

export const makeStoreImage = () => makeImage(STORE_IMAGE, `/bin/etcd=${onPath('etcd')}`, 'BUSYBOX');

const LAYOUTS = {
  k8s: { kind: 'Deployment', workload: 'kube-apiserver', secret: 'admin-kubeconfig', key: 'kubeconfig' },
  vcluster: { kind: 'StatefulSet', workload: 'vcluster', secret: 'vc-vcluster', key: 'config' },
};

/** Returns once it serves. Make it while no operator runs. */
export async function makeKubeflexPlane({ client }: Hosted, name: string, spec: any) {
  const { kind, workload, secret, key } = LAYOUTS[spec.type];
  const namespace = `${name}-system`;
  const service = spec.type === 'k8s' ? name : workload;
  const finalizers = ['kflex.kubestellar.org/finalizer'];
  const plane = await client.create({ ...controlPlane(name, spec), metadata: { name, finalizers } });
  const { apiVersion, metadata } = plane;
  const ownerReferences = [{ apiVersion, kind: plane.kind, name, uid: metadata.uid!, controller: true }];
  const make = (apiVersion: string, kind: string, name: string, content: object) =>
    client.create({ apiVersion, kind, metadata: { namespace, name, ownerReferences }, ...content });
  await client.create({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: namespace, ownerReferences },
  });

  const ca = await createAuthority({ commonName: 'kubernetes', algorithm: RSA.algorithm });
  const [outside, inside] = [`${name}.example.test`, `${service}.${namespace}`];
  const [serving, admin, signing] = await Promise.all([
    issueLeaf(spec.type === 'k8s' ? misidentified(ca) : ca, {
      ...RSA,
      commonName: 'kube-apiserver',
      usages: ['server'],
      names: [outside, inside],
    }),
    issueLeaf(ca, { ...RSA, commonName: 'admin', organizations: ['system:masters'], usages: ['client'] }),
    generateKey(RSA.algorithm),
  ]);
  const kubeconfig = (server: string) =>
    renderKubeconfig({ server, ca: ca.cert, ...admin, names: { cluster: name, user: name, context: name } });
  const keys = { 'ca.crt': ca.cert, 'ca.key': asPkcs1(ca.key), 'sa.key': asPkcs1(signing) };
  const leaves = {
    'apiserver.crt': serving.cert,
    'apiserver.key': serving.key,
    'sa.pub': publicKeyOf(signing),
  };
  await make('v1', 'Secret', 'k8s-certs', { stringData: { ...keys, ...leaves } });
  const inCluster = spec.type === 'k8s' && { 'kubeconfig-incluster': kubeconfig(`https://${inside}`) };
  await make('v1', 'Secret', secret, {
    stringData: { [key]: kubeconfig(`https://${outside}:8443`), ...inCluster },
  });
  await make('v1', 'Secret', 'cm-kubeconfig', {
    stringData: { kubeconfig: kubeconfig(`https://${inside}`) },
  });
  const ports = [{ name: 'https', port: 443, targetPort: 9444 }];
  await make('v1', 'Service', service, { spec: { type: 'NodePort', selector: { app: workload }, ports } });
  const paths = [
    { path: '/', pathType: 'Prefix', backend: { service: { name: service, port: { number: 443 } } } },
  ];
  await make('networking.k8s.io/v1', 'Ingress', name, {
    spec: { ingressClassName: 'theirs', rules: [{ host: outside, http: { paths } }] },
  });
  await publishIngress(client, namespace, name);

  const pods = (app: string, replicas: number, podSpec: object) => ({
    spec: {
      replicas,
      selector: { matchLabels: { app } },
      template: { metadata: { labels: { app } }, spec: podSpec },
    },
  });
  const program = (it: 'kube-apiserver' | 'kube-controller-manager', flags: string[] = []) => ({
    name: it,
    image: kubernetesProgram(it, DEFAULT_VERSION).image,
    command: [it, ...flags],
  });
  const etcd =
    'exec etcd --data-dir /data/etcd --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://localhost:2379';
  await make('v1', 'PersistentVolumeClaim', 'store', {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  const containers = [
    {
      name: 'kine',
      image: STORE_IMAGE,
      command: ['sh', '-c', etcd, 'kine', '--endpoint', databaseUrl(name)],
      volumeMounts: [{ name: 'store', mountPath: '/data' }],
    },
    {
      ...program('kube-apiserver', [
        '--etcd-servers=http://127.0.0.1:2379',
        '--secure-port=9444',
        '--authorization-mode=Node,RBAC',
        '--service-cluster-ip-range=10.96.0.0/12',
        '--service-account-issuer=https://kubernetes.default.svc.cluster.local',
        '--service-account-key-file=/pki/sa.pub',
        '--service-account-signing-key-file=/pki/sa.key',
        '--client-ca-file=/pki/ca.crt',
        '--tls-cert-file=/pki/apiserver.crt',
        '--tls-private-key-file=/pki/apiserver.key',
      ]),
      volumeMounts: [{ name: 'pki', mountPath: '/pki' }],
      readinessProbe: { httpGet: { path: '/readyz', port: 9444, scheme: 'HTTPS' }, periodSeconds: 1 },
    },
  ];
  const volumes = [
    { name: 'pki', secret: { secretName: 'k8s-certs' } },
    { name: 'store', persistentVolumeClaim: { claimName: 'store' } },
  ];
  await make(
    'apps/v1',
    kind,
    workload,
    pods(workload, 1, { containers, volumes, terminationGracePeriodSeconds: 1 }),
  );
  const manager = 'kube-controller-manager';
  await make('apps/v1', 'Deployment', manager, pods(manager, 0, { containers: [program(manager)] }));
  await vi.waitFor(async () => {
    const stored: any = await client.get({ apiVersion: 'apps/v1', kind, namespace, name: workload });
    expect(stored.status.readyReplicas).toBe(1);
  }, PATIENCE);
}

/** Writes the stand-in's keys into kine's table, among rows that are outdated, deleted or kine's own. */
export async function fillDatabase(hosted: Hosted, name: string, firstId: number) {
  const [pod] = await hosted.pods(`${name}-system`, 'app=kube-apiserver');
  const dump = ['--endpoints', `${pod.status.podIP}:2379`, 'get', '/registry/', '--prefix', '-w', 'json'];
  const { kvs } = JSON.parse((await promisify(execFile)('etcdctl', dump, { maxBuffer: 2 ** 28 })).stdout);
  const live = kvs.map(({ key, value, lease }) => [
    atob(key),
    0,
    lease ? 15 : 0,
    Buffer.from(value, 'base64'),
  ]);
  const junk = Buffer.from('not an object');
  const rows = [
    ['compact_rev_key', 0, 0, junk],
    ['/registry/health', 0, 0, junk],
    ['/registry/configmaps/default/deleted', 0, 0, junk],
    ...live.map(([key]) => [key, 0, 0, junk]),
    ...live,
    ['/registry/configmaps/default/deleted', 1, 0, junk],
  ];
  await sql('postgres', `DROP DATABASE IF EXISTS ${name}`);
  await sql('postgres', `CREATE DATABASE ${name}`);
  await sql(
    name,
    'CREATE TABLE kine (id integer PRIMARY KEY, name varchar(630), deleted integer, lease integer, value bytea)',
  );
  const columns = [
    rows.map((_, index) => firstId + index),
    ...[0, 1, 2, 3].map((at) => rows.map((row) => row[at])),
  ];
  await sql(
    name,
    'INSERT INTO kine SELECT * FROM unnest($1::int[], $2::text[], $3::int[], $4::int[], $5::bytea[])',
    columns,
  );
}

/** With the kubeconfig as it is now. The cluster has no ingress controller, so it comes in by the node port. */
export async function oldClients(hosted: Hosted, name: string) {
  const namespace = `${name}-system`;
  const { kubeconfig } = textOfSecret(await hosted.get(secretRef(namespace, 'admin-kubeconfig')));
  const { cert, key, ca, server: url } = connectionFromSecret(kubeconfig!, name);
  const { spec } = await hosted.get({ apiVersion: 'v1', kind: 'Service', namespace, name });
  const way = {
    server: `https://10.99.0.1:${spec.ports[0].nodePort}`,
    tlsServerName: new URL(url).hostname,
    ca,
  };
  // Node cannot chain KubeFlex's certificate to its CA.
  way.ca += `\n${textOfSecret(await hosted.get(secretRef(namespace, 'k8s-certs')))['apiserver.crt']}`;
  const admin = new KubeClient({ ...way, cert, key });
  const metadata = { namespace: 'default', name: 'old' };
  await vi.waitFor(() => admin.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata }), PATIENCE);
  await admin.apply({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { word: 'in-the-clear' } });
  const issued: any = await admin.request({
    method: 'POST',
    path: '/api/v1/namespaces/default/serviceaccounts/old/token',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} },
  });
  const bearer = new KubeClient({ ...way, token: issued.status.token });
  const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  return {
    url,
    admin,
    async tokenUser() {
      const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
      return (await bearer.request<any>({ method: 'POST', path, body: review })).status.userInfo.username;
    },
    close: () => [admin, bearer].forEach((client) => client.close()),
  };
}

/** Every object of a plane by its UID, but for the records of who runs it now, which expire by themselves. */
export async function objectsOf(admin: KubeClient) {
  const { groups } = await admin.request<any>({ path: '/apis' });
  const objects: Record<string, any> = {};
  for (const apiVersion of ['v1', ...groups.map(({ preferredVersion }) => preferredVersion.groupVersion)]) {
    const { resources } = await admin.request<any>({
      path: `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}`,
    });
    for (const { kind, verbs } of resources) {
      if (!verbs.includes('watch') || ['Event', 'Lease'].includes(kind)) continue;
      for (const { metadata, ...content } of await admin.list({ apiVersion, kind }))
        objects[metadata.uid!] = { ...content, metadata: { ...metadata, resourceVersion: undefined } };
    }
  }
  return objects;
}

/** An API server writes its own address and its front proxy's CA into these. */
export function withoutOwnRecords(objects: Record<string, any>) {
  const isOwn = ({ kind, metadata: { name } }) =>
    name === 'extension-apiserver-authentication' || (name === 'kubernetes' && kind.startsWith('Endpoint'));
  return Object.fromEntries(
    Object.entries(objects).map(([uid, it]) => [uid, isOwn(it) ? expect.anything() : it]),
  );
}

/** As ingress-nginx does on kind, where KubeFlex runs. */
export function publishIngress(client: KubeClient, namespace: string, name: string) {
  const status = { loadBalancer: { ingress: [{ hostname: 'localhost' }] } };
  const ref = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', namespace, name };
  return client.patch(ref, { status }, { subresource: 'status' });
}
