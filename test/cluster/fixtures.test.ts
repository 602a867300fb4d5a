import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { KubeClient } from '../../src/kube/client.ts';
import { connectionFromSecret } from '../../src/kube/kubeconfig.ts';
import { refOf } from '../../src/kube/objects.ts';
import { textOfSecret } from '../../src/kube/secrets.ts';
import { ROOT } from '../support/bundle.ts';
import { Hosted, PATIENCE } from '../support/cluster.ts';
import { lift } from '../support/conditions.ts';
import { changesOf, comparable } from '../support/upgrade.ts';

// scripts/write-cluster-fixture.ts writes these. Each starts with its plane.
const FIXTURES = join(ROOT, 'test/fixtures');

// These planes were made in cluster.local, and must stay there on a host that answers for it besides its own domain.
// Their Services had no IPv6 address, and one that gained it would rightly get a new certificate.
beforeAll(() => lift('domain', 'dual-stack'));

test.each(readdirSync(FIXTURES).filter((name) => name.endsWith('-cluster.yaml')))(
  'the objects in %s guard the data and become a Ready plane, and none is changed',
  async (fixture) => {
    const hosted = await Hosted.start();
    onTestFinished(() => hosted.stop());
    const { client } = hosted;
    const objects = parseAllDocuments(await readFile(join(FIXTURES, fixture), 'utf8')).map((it) => it.toJS());
    const [plane] = objects;

    await hosted.stopOperator();
    // Owner references and the plane's record name objects by UID.
    const uids = new Map<string, string>();
    const renamed = (value: object) =>
      JSON.parse(JSON.stringify(value).replace(/[0-9a-f-]{36}/g, (uid) => uids.get(uid) ?? uid));
    for (const { metadata, status, ...object } of objects) {
      const created = await client.create(renamed({ ...object, metadata: { ...metadata, uid: undefined } }));
      uids.set(metadata.uid, created.metadata.uid!);
    }
    // Without its conditions, so that Ready is this build's word.
    const status = JSON.stringify({ status: renamed({ ...plane.status, conditions: undefined }) });
    await hosted.kubectl(
      'patch',
      'controlplane',
      plane.metadata.name,
      '--subresource=status',
      '--type=merge',
      '-p',
      status,
    );

    const look = async () => {
      const stored = await Promise.all(objects.map((object) => hosted.get(refOf(object))));
      const found = stored.filter(Boolean).map((object) => {
        // The cluster's own controllers number the rollouts and bind the claims.
        if (['Deployment', 'PersistentVolumeClaim'].includes(object.kind)) delete object.metadata.annotations;
        delete object.spec?.volumeName;
        // The digest of what was applied covers the owner's UID, which is new.
        if (object.metadata.ownerReferences) delete object.metadata.annotations?.['planeyard.dev/applied'];
        return [`host: ${object.kind} ${object.metadata.name}`, comparable(object)];
      });
      return Object.fromEntries(found);
    };
    const before = await look();
    await hosted.startOperator();

    // The fixture has no volume, and what the release recorded must still tell that.
    await hosted.untilReady(refOf(plane), {
      message: expect.stringContaining('serves other data than before'),
    });
    const { kubeconfig } = textOfSecret(objects.find(({ metadata }) => metadata.name === 'admin-kubeconfig'));
    const inside = new KubeClient(connectionFromSecret(kubeconfig, fixture));
    onTestFinished(() => inside.close());
    const accept = () =>
      inside.patch(
        { apiVersion: 'v1', kind: 'Namespace', name: 'kube-system' },
        { metadata: { annotations: { 'planeyard.dev/accept-data': 'true' } } },
      );
    // The operator came in by a port-forward, so kube-proxy may not have the endpoint yet.
    await vi.waitFor(accept, PATIENCE);

    const { status: now } = await hosted.untilReady(refOf(plane), { status: 'True' });
    expect(now).toMatchObject({ id: plane.status.id, url: plane.status.url });
    expect(changesOf(before, await look())).toEqual([]);
  },
);
