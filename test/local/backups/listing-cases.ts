import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { basename, join } from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, onTestFinished, test } from 'vitest';
import { UNFINISHED } from '../../../src/backup/storage.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { dataOfSecret, secretRef } from '../../../src/kube/secrets.ts';
import type { Home } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { notesIn, putNote, SECRET } from '../../support/plane-content.ts';
import type { startS3 } from '../../support/s3.ts';
import { kill, planeRef, statusOf, untilReady } from '../plane/fixture.ts';

interface World {
  home: Home;
  host: KubeClient;
  s3: Awaited<ReturnType<typeof startS3>>;
}

const LONG = { timeout: 100_000 };

/** In front of S3. It passes on no part of an upload, and no whole object. */
async function hangingBefore(endpoint: string) {
  const hanging = new Set<Socket>();
  const sockets: Socket[] = [];
  const server = createServer((client) => {
    const s3 = connect(Number(new URL(endpoint).port), '127.0.0.1');
    for (const socket of [client, s3]) sockets.push(socket.on('error', () => {}));
    s3.pipe(client);
    client.on('data', (chunk) => {
      if (String(chunk.subarray(0, 4)) === 'PUT ') hanging.add(client);
      if (!hanging.has(client)) s3.write(chunk);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { hanging, endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** For an operator that takes one backup at a time, a plane `a`, and `ab`, which the command `clone` has made. */
export function listingCases(world: () => World): void {
  const change = (name: string, spec: object) =>
    world().host.patch(planeRef(name), { spec }, { strict: true });
  const list = async (...flags: string[]) =>
    JSON.parse(
      await world().home.must(['backups', 'ab', '-o', 'json', ...flags], {
        env: flags.length > 0 ? world().s3.env : {},
      }),
    );
  const inS3 = (name: string, endpoint = world().s3.endpoint) => ({
    to: `s3://backups/listed/${name}`,
    s3: { endpoint, secretRef: { namespace: 'default', name: 's3' } },
  });
  const note = async (text?: string) => {
    const plane = await world().home.clientOf('ab');
    if (text) await putNote(plane, 'note', text);
    return (await notesIn(plane)).note;
  };

  test("a manifest's first generation is carried out after commands have asked, and latest is the newest listed", async () => {
    const { home, host } = world();
    expect(await home.run(['restore', 'ab', '--from', 'latest', '--yes'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('There is no backup of ab'),
    });
    const first = JSON.parse(await home.must(['backup', 'ab', '-o', 'json']));
    await note('from Git');
    await change('ab', { backup: { generation: 1 } });
    await eventually(async () => (await statusOf(host, 'ab')).backupList?.total, LONG).toBe(2);

    const { versions } = await statusOf(host, 'ab');
    const listed = await list();
    expect(listed).toMatchObject([
      { latest: true, reason: 'requested', version: versions.kubernetes },
      { latest: false, location: first.location, name: basename(first.location), bytes: first.bytes },
    ]);
    expect(await home.must(['backups', 'ab'])).toMatch(
      /^NAME +TIME +SIZE +VERSION +REASON +NOTES\nab-\S+ +\d{4}-\S+Z +\d+ KiB +1\.\d+\.\d+ +requested +latest\n/,
    );
    const show = (from: string) => home.run(['restore', 'ab', '--from', from, '--dry-run']);
    expect((await show(listed[1].name)).stdout).toContain(`at revision ${first.revision}`);
    expect((await show('other.backup')).stderr).toMatch(/does not exist.* with: planeyard backups ab\n$/);
    await writeFile(join(home.folder, 'latest'), 'a file');
    expect((await show('latest')).stderr).toContain(
      `--from ./latest for the file, or --from ${listed[0].name}`,
    );
    await rm(join(home.folder, 'latest'));

    await note('lost');
    await change('ab', { restore: { generation: 1, from: 'latest' } });
    await eventually(async () => (await statusOf(host, 'ab')).restore, LONG).toMatchObject({
      phase: 'Done',
      latest: listed[0].location,
    });
    await untilReady(host, 'ab');
    expect(await note()).toBe('from Git');
  });

  test('a command that is killed leaves no partial file and no upload', async () => {
    const { home, host, s3 } = world();
    await host.apply({
      ...SECRET,
      metadata: { namespace: 'default', name: 's3' },
      data: dataOfSecret(s3.keys),
    });
    const plane = await home.clientOf('ab');
    // More than one part of an upload.
    for (let index = 0; index < 6; index++) {
      const metadata = { namespace: 'kube-public', name: `filler-${index}` };
      await plane.create({
        ...SECRET,
        metadata,
        data: { filler: randomBytes(1_000_000).toString('base64') },
      });
    }
    const folder = join(home.folder, 'killed');
    await mkdir(folder);
    const partials = async () => (await readdir(folder)).filter((name) => UNFINISHED.test(name));
    for (let wasWriting = false; !wasWriting;) {
      const { child, outcome } = home.start(['backup', 'ab', '--to', join(folder, 'k.backup')]);
      while (child.exitCode === null && (await partials()).length === 0);
      expect(child.exitCode).not.toBe(1);
      child.kill('SIGSTOP');
      wasWriting = (await partials()).length > 0;
      child.kill('SIGKILL');
      await outcome;
    }
    await eventually(partials, LONG).toEqual([]);

    const uploads = () => s3.storage.unfinished('s3://backups', 'k.backup');
    const { hanging, endpoint } = await hangingBefore(s3.endpoint);
    const flags = ['--to', 's3://backups/k.backup', '--s3-endpoint', endpoint];
    const { child } = home.start(['backup', 'ab', ...flags], { env: s3.env });
    await eventually(async () => hanging.size, LONG).toBeGreaterThan(0);
    expect(await uploads()).toHaveLength(1);
    child.kill('SIGKILL');
    await eventually(uploads, LONG).toEqual([]);
  });

  test("a bucket that hangs holds up no requested backup, and a killed operator's upload is removed", async () => {
    const { home, host, s3 } = world();
    const hung = inS3('ab', (await hangingBefore(s3.endpoint)).endpoint);
    const uploads = () => s3.storage.unfinished(hung.to, 'ab-');
    await change('ab', { backup: { ...hung, schedule: '@every 1s' } });
    await eventually(uploads, LONG).toHaveLength(1);

    await change('a', { backup: { ...inS3('a'), recipients: null, schedule: '@every 1s' } });
    await eventually(
      async () => Date.parse((await statusOf(host, 'a')).backup.nextTime) < Date.now(),
      LONG,
    ).toBe(true);
    await home.must(['backup', 'a']);
    const names = async () => (await s3.storage.list(inS3('a').to, 'a-')).map(({ name }) => name);
    const taken = (await names()).filter((name) => !name.includes('-replaced-'));
    expect(taken).toEqual([expect.stringContaining('-requested-')]);

    // No later backup of it comes to sweep.
    await change('ab', { backup: { schedule: null } });
    await kill((await home.processes()).filter(({ name }) => name === 'operator'));
    expect(await uploads()).toHaveLength(1);
    await home.must(['up']);
    await eventually(uploads, LONG).toEqual([]);
    await eventually(names, LONG).toContainEqual(expect.stringContaining('-scheduled-'));
    await change('a', { backup: null });
  });

  test('backups that only the operator can read are listed and restored, and those of a deleted plane too', async () => {
    const { home, host } = world();
    const identity = await generateIdentity();
    await writeFile(join(home.folder, 'ab.key'), identity);
    await change('ab', { backup: { ...inS3('ab'), recipients: [await identityToRecipient(identity)] } });
    await note('in S3');
    const { location } = JSON.parse(await home.must(['backup', 'ab', '-o', 'json']));
    await note('lost');
    const restore = ['restore', 'ab', '--from', 'latest', '--yes'];
    expect((await home.run(restore)).stderr).toContain('is encrypted. Give its age key with --identity');
    await home.must([...restore, '--identity', 'ab.key']);
    expect(await note()).toBe('in S3');
    expect(await host.get(secretRef('ab-system', 'ab-restore-identity'))).toBeUndefined();
    expect((await host.get(planeRef('ab'))).spec.restore).toEqual({ generation: 1, from: 'latest' });

    const newest = expect.objectContaining({
      location,
      latest: true,
      encrypted: true,
      version: expect.stringMatching(/^1\./),
    });
    await home.must(['sleep', 'ab']);
    expect(await list()).toContainEqual(newest);
    await change('ab', { backup: { s3: { secretRef: { name: 'missing' } } } });
    expect(await home.run(['backups', 'ab'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no Secret default\/missing/),
    });

    await home.must(['delete', 'ab']);
    expect(await list('--in', inS3('ab').to)).toContainEqual(newest);
    await home.must(restore);
    expect(await note()).toBe('from Git');
  });
}
