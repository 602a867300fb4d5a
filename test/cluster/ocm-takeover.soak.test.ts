import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { imagesOfRelease } from '../../src/plane/features/ocm/programs.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { refOf } from '../../src/kube/objects.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { ADMIN_KUBECONFIG, auditSince, Hosted } from '../support/cluster.ts';
import { lift } from '../support/conditions.ts';
import { eventually } from '../support/eventually.ts';
import { makeOperatorImage } from '../support/images.ts';
import { admit, checkRefusal, checkWork, deploymentsIn, sendWork, tracesIn } from '../support/ocm-checks.ts';
import { startOcmOperator } from '../support/ocm-operator.ts';
import { haveOcmOperator, lacksOcm } from '../support/ocm-programs.ts';
import { clusterManager, klusterlet, secretOf } from '../support/ocm.ts';

const IMAGE = 'localhost/planeyard:ocm';
const AGENTS = 'open-cluster-management-agent';
const LONG = { timeout: 400_000, interval: 500 };
const { registration, work, placement, addon } = imagesOfRelease();
const images = { registrationImagePullSpec: registration, workImagePullSpec: work };
const MANAGER = clusterManager('cluster-manager', {
  ...images,
  placementImagePullSpec: placement,
  addOnManagerImagePullSpec: addon,
});
const AGENT = klusterlet('klusterlet', { ...images, clusterName: 'own' });

let hosted: Hosted;

const startUpstream = (kind: 'hub' | 'klusterlet') =>
  startOcmOperator(kind, { kubeconfig: ADMIN_KUBECONFIG, folder: hosted.home.folder }, '--namespace=default');

// OCM's operator has the webhooks on 9443.
beforeAll(() => lift('firewall'));

describe.skipIf(lacksOcm() || !haveOcmOperator)(
  "from OCM's operator to one that is installed for ocm alone",
  { timeout: 900_000 },
  () => {
    let began: Date;
    let kept: Awaited<ReturnType<typeof sendWork>>;
    let before: unknown[];
    const lasting = async () => [
      (await hosted.get(kept.sent)).metadata.uid,
      textOfSecret(await hosted.get(secretRef(AGENTS, 'hub-kubeconfig-secret')))['tls.crt'],
    ];

    beforeAll(async () => {
      // It only brings the CRDs.
      hosted = await Hosted.start();
      await hosted.stopOperator();
      await makeOperatorImage(
        IMAGE,
        hosted.home.folder,
        `/artifacts/ocm=${process.env.PLANEYARD_ARTIFACTS}/ocm`,
      );
    });
    afterAll(() => hosted?.home.dispose());

    test("OCM's operator makes a hub and a member", async () => {
      const { client } = hosted;
      const stops = [await startUpstream('hub'), await startUpstream('klusterlet')];
      try {
        await client.apply(MANAGER);
        await client.apply(AGENT);
        await eventually(() => checkRefusal(client), LONG).toBeUndefined();
        stops.push(
          await admit(
            client,
            client,
            'own',
            { ...client.connection, server: 'https://kubernetes.default.svc' },
            AGENTS,
          ),
        );
        await eventually(
          async () => conditionOf(await hosted.get(refOf(AGENT)), 'Available')?.status,
          LONG,
        ).toBe('True');
        kept = await sendWork(client, client, 'own', 'kept');
        before = await lasting();
      } finally {
        for (const stop of stops) await stop();
      }
    });

    test('ours takes both over, with the same certificate and workloads', async () => {
      const { client, home } = hosted;
      began = new Date();
      await client.apply(secretOf(AGENTS, 'open-cluster-management-image-pull-credentials', {}));
      // It serves OCM only once it is told of the CRDs in its image, so that it never asks GitHub.
      await home.must(['init', '--image', IMAGE, '--controllers', 'planeyard', '--no-pull-check']);
      await hosted.kubectl(
        'set',
        'env',
        '-n',
        'planeyard-system',
        'deployment/planeyard',
        'PLANEYARD_ARTIFACTS=/artifacts',
      );
      // A pod that started after its rights were narrowed would be refused.
      await hosted.kubectl('rollout', 'status', '-n', 'planeyard-system', 'deployment/planeyard');
      await home.must(['init', '--controllers', 'ocm', '--no-pull-check']);
      for (const resource of [MANAGER, AGENT]) await hosted.untilReady(refOf(resource), { status: 'True' });
      await checkRefusal(client);
      await checkWork(client, client, 'own');
      expect(await lasting()).toEqual(before);
      const agents = (await deploymentsIn(client)).filter(({ metadata }) => metadata.namespace === AGENTS);
      expect(agents.map(({ spec }) => spec.template.spec.imagePullSecrets.length)).toEqual([1, 1]);
    });

    test('and removes them, with no request refused', async () => {
      const { client, home } = hosted;
      await home.must(['delete', 'klusterlet/klusterlet']);
      await home.must(['unjoin', 'own', '--force', '--from', 'clustermanager/cluster-manager']);
      await home.must(['delete', 'clustermanager/cluster-manager']);
      const refused = ((await auditSince(began)) as any[]).filter(
        ({ user, responseStatus }) => user.username.endsWith(':planeyard') && responseStatus?.code === 403,
      );
      expect(refused.map(({ verb, requestURI }) => `${verb} ${requestURI}`)).toEqual([]);
      expect(await client.get(kept.sent)).toBeDefined();
      await client.delete(kept.sent);
      // We made none of these.
      await hosted.kubectl(
        'delete',
        'namespace',
        'own',
        AGENTS,
        `${AGENTS}-addon`,
        'open-cluster-management-hub',
      );
      await home.must(['uninstall']);
      expect(await tracesIn(client)).toEqual([]);
    });
  },
);

describe.skipIf(lacksOcm() || !haveOcmOperator)('a Hosted hub', { timeout: 900_000 }, () => {
  const service = (webhook: string) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { namespace: 'hub', name: webhook },
    spec: { selector: { app: `hub-${webhook}-webhook` }, ports: [{ port: 9443 }] },
  });
  const manager = clusterManager('hub', {
    ...MANAGER.spec,
    deployOption: {
      mode: 'Hosted',
      hosted: {
        registrationWebhookConfiguration: { address: 'registration.hub.svc', port: 9443 },
        workWebhookConfiguration: { address: 'work.hub.svc', port: 9443 },
      },
    },
  });

  test('goes from webhooks that are called by Service to ours, by URL', async ({ onTestFinished }) => {
    hosted = await Hosted.start();
    onTestFinished(() => hosted.stop());
    const { client, home } = hosted;
    await home.must(['create', 'centre', '--timeout', '400s']);
    const hub = await home.clientOf('centre');
    await hosted.stopOperator();
    const { kubeconfig } = textOfSecret(await hosted.get(secretRef('centre-system', 'admin-kubeconfig')));
    await client.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'hub' } });
    for (const object of [
      secretOf('hub', 'external-hub-kubeconfig', { kubeconfig }),
      service('registration'),
      service('work'),
      manager,
    ])
      await client.apply(object);
    const stop = await startUpstream('hub');
    await eventually(() => checkRefusal(hub), LONG)
      .toBeUndefined()
      .finally(stop);

    await hosted.startOperator();
    await eventually(async () => conditionOf(await hosted.get(refOf(manager)), 'Ready'), LONG).toMatchObject({
      status: 'True',
    });
    await checkRefusal(hub);
    const configurations = await hub.list<any>({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
    });
    expect(configurations.map(({ webhooks }) => Object.keys(webhooks[0].clientConfig).sort())).toEqual(
      Array(3).fill(['caBundle', 'url']),
    );
    await home.must(['delete', 'clustermanager/hub']);
    await hosted.kubectl('delete', 'namespace', 'hub');
  });
});
