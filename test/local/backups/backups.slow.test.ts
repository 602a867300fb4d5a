import { X509Certificate } from 'node:crypto';
import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { EtcdClient } from '../../../src/etcd/etcd-client.ts';
import { keysAt } from '../../../src/etcd/snapshot.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { dataOfSecret, secretRef, textOfSecret } from '../../../src/kube/secrets.ts';
import { checkRestoreUnderWrites, contentOfBackup } from '../../support/backups.ts';
import { type Home, makeHome, succeeded } from '../../support/cli.ts';
import { untilDefaultAccount } from '../../support/day-two/cases.ts';
import { eventually } from '../../support/eventually.ts';
import { inDefault, notesIn, passwordIn, putNote, putPassword, SECRET } from '../../support/plane-content.ts';
import { havePrograms } from '../../support/programs.ts';
import { startS3 } from '../../support/s3.ts';
import { contentOf, restingContentOf, storeClient } from '../../support/shared-store.ts';
import { applyPlane, conditionOf, coreRef, kill, planeRef, statusOf, untilReady } from '../plane/fixture.ts';
import { listingCases } from './listing-cases.ts';

// The cases build on each other: `a` is a tenant of the default store, and its clone `ab` becomes its neighbour.
describe.skipIf(!havePrograms)('backups on the local host', { timeout: 240_000 }, () => {
  let home: Home;
  let host: KubeClient;
  let a: KubeClient;
  let root: EtcdClient;
  let s3: Awaited<ReturnType<typeof startS3>>;
  let file: string;

  const change = (name: string, spec: object) => host.patch(planeRef(name), { spec }, { strict: true });
  const prefixOf = async (name: string): Promise<string> => (await statusOf(host, name)).store.prefix;
  const isEmpty = async (prefix: string) => (await root.entries(prefix).next()).done;
  const requestedIn = async (folder: string) =>
    (await readdir(folder)).filter((name) => !name.includes('-replaced-'));
  const tokenIn = async (plane: KubeClient) =>
    textOfSecret(await plane.get(inDefault(SECRET, 'robot'))).token;

  beforeAll(async () => {
    home = await makeHome({ AWS_EC2_METADATA_DISABLED: 'true', PLANEYARD_BACKUP_CONCURRENCY: '1' });
    s3 = await startS3(join(home.folder, 's3'));
    await home.must(['create', 'a', '--backend', 'shared']);
    [host, a] = await Promise.all([home.clientOf('planeyard-local'), home.clientOf('a')]);
    root = await storeClient({ home, client: host }, 'default');
  }, 240_000);
  afterAll(async () => {
    root?.close();
    await s3?.stop();
    await home?.dispose();
  });

  test('a clone has the same objects, and neither plane takes the credentials of the other', async () => {
    const annotations = { 'kubernetes.io/service-account.name': 'default' };
    const metadata = { namespace: 'default', name: 'robot', annotations };
    // The token controller deletes a Secret whose account is missing.
    await untilDefaultAccount(a);
    await a.create({ ...SECRET, metadata, type: 'kubernetes.io/service-account-token' });
    await putPassword(a, 'same');
    await putNote(a, 'note', 'of a');
    await eventually(() => tokenIn(a)).toBeTruthy();

    await home.must(['clone', 'a', 'ab']);
    const ab = await home.clientOf('ab');
    expect(await notesIn(ab)).toEqual({ note: 'of a' });
    expect(await passwordIn(ab)).toBe('same');
    const system = coreRef('Namespace', 'kube-system');
    expect((await ab.get(system)).metadata.uid).not.toBe((await a.get(system)).metadata.uid);

    await eventually(() => tokenIn(ab)).toBeTruthy();
    const { cert, key } = a.connection;
    const tries = [
      [ab, { cert, key }],
      [ab, { token: await tokenIn(a) }],
      [a, { token: await tokenIn(ab) }],
    ] as const;
    for (const [{ connection }, credentials] of tries) {
      const stranger = new KubeClient({ server: connection.server, ca: connection.ca, ...credentials });
      await expect(stranger.request({ path: '/api' }).finally(() => stranger.close())).rejects.toMatchObject({
        code: 401,
      });
    }
    const published = await ab.get(coreRef('ConfigMap', 'extension-apiserver-authentication', 'kube-system'));
    expect(published.data['client-ca-file'].trim()).toBe(String(ab.connection.ca).trim());
    expect(new X509Certificate(ab.connection.ca).fingerprint).not.toBe(
      new X509Certificate(a.connection.ca).fingerprint,
    );
    expect(Object.keys((await host.get(planeRef('ab'))).spec).join()).not.toMatch(/restore|requests/);
  });

  test('a backup under writes restores one revision, with leases, and leaves the neighbour as it was', async () => {
    const involvedObject = { kind: 'ConfigMap', namespace: 'default', name: 'note' };
    await a.create({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace: 'default', name: 'passing' },
      involvedObject,
    });
    const [first, neighbour] = [await prefixOf('a'), (await prefixOf('ab')).slice(1, -1)];
    const before = await restingContentOf(root, neighbour);
    expect(Object.keys(before)).toContain(`/${neighbour}/configmaps/default/note`);

    file = await checkRestoreUnderWrites(home, 'a');
    expect(await contentOf(root, neighbour)).toEqual(before);
    await eventually(() => isEmpty(first)).toBe(true);
    expect((await stat(file)).mode & 0o777).toBe(0o600);
    expect(await host.get(secretRef('a-system', 'planeyard-roots-restore-1'))).toBeUndefined();

    const saved = (await contentOfBackup(file)).keys.get('events/default/passing');
    const ttls = new Map<string, number>();
    for await (const { key, ttl } of keysAt(root, await prefixOf('a'), 0)) ttls.set(String(key), ttl);
    expect(ttls.get('events/default/passing')).toBeGreaterThan(3000);
    expect(ttls.get('events/default/passing')).toBeLessThanOrEqual(saved.ttl);
    expect(ttls.get('configmaps/default/note')).toBe(0);
  });

  test('bad input is refused with its cause, and no plane is touched', async () => {
    const whole = await readFile(file);
    const flipped = Buffer.from(whole);
    flipped[whole.length - 50] ^= 1;
    await writeFile(join(home.folder, 'cut'), whole.subarray(0, -100));
    await writeFile(join(home.folder, 'flipped'), flipped);
    const versions = async () =>
      (await host.list(planeRef('a'))).map(({ metadata }) => [metadata.name, metadata.generation]);
    const before = await versions();
    const refusals: [string[], RegExp][] = [
      [['restore', 'a', '--from', 'cut', '--yes'], /cut is cut short/],
      [['restore', 'new', '--from', 'flipped'], /flipped was altered/],
      [['restore', 'ab', '--from', file, '--yes'], /backup is of another plane, a\./],
      [
        ['restore', 'a', '--from', file],
        /Images, if it runs as pods:\n.*kube-apiserver:v1\.34.*Hooks: none.*add --yes/s,
      ],
      [['backup', 'a', '--to', home.kubeconfig], /exists and is not a backup/],
      [['clone', 'a', 'ab'], /exists already/],
    ];
    for (const [args, cause] of refusals)
      expect(await home.run(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
    const specs: [object, RegExp][] = [
      [{ backup: { schedule: '61 * * * *' } }, /spec.backup.schedule.*five cron fields/],
      [{ backup: { schedule: '0 0 30 2 *' } }, /never comes/],
      [{ backup: { schedule: '@daily', timeZone: 'Mars/Olympus' } }, /timeZone/],
      [{ backup: { to: 'relative' } }, /spec.backup.to/],
      [{ backup: { recipients: ['age1nope'] } }, /not an age public key/],
      [{ restore: { from: 'x', cloneOf: 'ab' } }, /cannot go with/],
    ];
    for (const [spec, cause] of specs) await expect(change('a', spec)).rejects.toThrow(cause);
    expect(await versions()).toEqual(before);
  });

  test('the operator refuses a damaged backup, and the plane serves on', async () => {
    const [prefix, notes] = [await prefixOf('a'), await notesIn(a)];
    const restore = { generation: 2, from: join(home.folder, 'flipped') };
    const { code, stderr } = await applyPlane(home, 'a', { backend: 'shared', restore });
    expect({ code, stderr }).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/was altered.*Nothing was changed/),
    });
    await change('a', { restore: null });
    await untilReady(host, 'a');
    expect([await prefixOf('a'), await notesIn(a)]).toEqual([prefix, notes]);
  });

  test('the operator takes a backup on request, into its own folder', async () => {
    const { location } = JSON.parse(await home.must(['backup', 'a', '-o', 'json']));
    expect(dirname(location)).toBe(join(home.path, 'backups/controlplane/a'));
    expect((await contentOfBackup(location)).header.plane).toMatchObject({
      name: 'a',
      spec: { backend: 'shared' },
    });
    expect(await requestedIn(dirname(location))).toHaveLength(1);
  });

  test('a schedule keeps its number of encrypted backups in S3, and a failure shows and prunes none', async () => {
    await s3.ready;
    const identity = await generateIdentity();
    const secret = (data: Record<string, string>) =>
      host.apply({
        ...SECRET,
        metadata: { namespace: 'a-system', name: 's3' },
        data: dataOfSecret({ ...data, identity }),
      });
    await secret(s3.keys);
    const place = { to: 's3://backups/a', s3: { endpoint: s3.endpoint, secretRef: { name: 's3' } } };
    await change('a', {
      backup: { ...place, recipients: [await identityToRecipient(identity)], schedule: '@every 1s', keep: 2 },
    });
    const seen = new Set<string>();
    const listed = async () => (await s3.storage.list(place.to, 'a-')).map(({ name }) => name);
    await eventually(
      async () => (await listed()).reduce((all, name) => all.add(name), seen).size,
    ).toBeGreaterThan(2);

    await secret({ ...s3.keys, AWS_SECRET_ACCESS_KEY: 'wrong' });
    await eventually(async () => (await statusOf(host, 'a')).backup.failures).toBeGreaterThan(1);
    expect(await conditionOf(host, 'a', 'BackupFailed')).toMatchObject({
      message: expect.stringContaining('SignatureDoesNotMatch'),
    });
    expect(await conditionOf(host, 'a', 'Ready')).toMatchObject({ status: 'True' });
    const { lastSuccess } = (await statusOf(host, 'a')).backup;
    const kept = (await listed()).map((name) => `${place.to}/${name}`);
    expect(kept).toEqual([expect.any(String), lastSuccess.location]);
    await change('a', { backup: { schedule: null } });
    // Until the operator has seen that, the right keys would let it take more, and prune these.
    await untilReady(host, 'a');
    await secret(s3.keys);

    const show = async (key: string) => {
      await writeFile(join(home.folder, 'key.txt'), `# a comment\n${key}\n`);
      return home.run(['restore', 'a', '--from', kept[1], '--identity', 'key.txt', '--dry-run'], {
        env: s3.env,
      });
    };
    expect((await show(await generateIdentity())).stderr).toContain('encrypted for another key');
    expect(succeeded(await show(identity))).toContain('Backup of ControlPlane a');
  });

  test('a restore from S3 that is killed while it switches ends in the new state', async () => {
    const notes = await notesIn(a);
    await putNote(a, 'unsaved', 'yes');
    const { location } = (await statusOf(host, 'a')).backup.lastSuccess;
    const daemon = (await home.processes()).filter(({ name }) => name === 'operator');
    await change('a', {
      restore: { generation: 3, from: location.split('/').at(-1), identitySecretRef: { name: 's3' } },
    });
    await eventually(async () => (await statusOf(host, 'a')).restore, {
      timeout: 100_000,
      interval: 5,
    }).toMatchObject({
      generation: 3,
      phase: 'Switching',
    });
    await kill(daemon);
    await home.must(['up']);
    await untilReady(host, 'a');
    expect(await notesIn(a)).toEqual(notes);
  });

  test('a restored plane that loses its status keeps its data, and does not restore again', async () => {
    await putNote(a, 'since', 'the restore');
    const [prefix, notes] = [await prefixOf('a'), await notesIn(a)];
    const bare = await host.patch(planeRef('a'), { status: null }, { subresource: 'status' });
    expect(bare.status).toBeUndefined();
    await host.patch(planeRef('a'), { metadata: { annotations: { wake: 'up' } } });
    await untilReady(host, 'a');
    expect([await prefixOf('a'), await notesIn(a)]).toEqual([prefix, notes]);
  });

  test('a header that comes without its keys replaces nothing', async () => {
    const prefix = await prefixOf('a');
    await change('a', { restore: { generation: 4, from: null, identitySecretRef: null } });
    const restore = async () => (await statusOf(host, 'a')).restore;
    await eventually(restore).toHaveProperty('staging');
    const data = dataOfSecret({ 'header-1.json': JSON.stringify((await contentOfBackup(file)).header) });
    await host.patch(secretRef('a-system', (await restore()).staging.secret), { data });
    await eventually(restore).toMatchObject({
      phase: 'Failed',
      message: expect.stringMatching(/kube-system/),
    });
    expect(await prefixOf('a')).toBe(prefix);
  });

  listingCases(() => ({ home, host, s3 }));

  test('deleting a restored tenant removes its keys', async () => {
    const prefix = await prefixOf('a');
    expect(await isEmpty(prefix)).toBe(false);
    await home.must(['delete', 'a']);
    expect([await isEmpty(prefix), await isEmpty(await prefixOf('ab'))]).toEqual([true, false]);
    expect(await requestedIn(join(home.path, 'backups/controlplane/a'))).toHaveLength(1);
  });
});
