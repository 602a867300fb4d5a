import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import { verifyBackup } from '../../src/backup/source.ts';
import { startInformer } from '../../src/engine/targets/owned-objects.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { dataOfSecret } from '../../src/kube/secrets.ts';
import { type Lease, RENEW_SHARE } from '../../src/operator/leader.ts';
import { leaseRef } from '../../src/operator/names.ts';
import type { BackupStatus } from '../../src/plane/operations/backups/backup-record.ts';
import type { StoredPlane } from '../../src/plane/operations/backups/origin.ts';
import { startBareServer } from '../../test/support/bare-server.ts';
import { installPrograms } from '../../test/support/install-programs.ts';
import { startS3 } from '../../test/support/s3.ts';
import { fill } from '../backups.ts';
import { type RunningOperator, startOperator } from '../pods.ts';
import type { Workbench } from '../workbench.ts';
import { answerProbes, planeName } from './answers.ts';
import { asInCluster, createAll, makeRoomFor, memoryOf, verdict } from './scale.ts';
import { markWorkloadsReady } from './workloads.ts';

const PLANES = Number(process.env.BENCH_PLANES ?? 200);
/** More than one part of an upload, so that each backup fills all its buffers. */
const PLANE_MIB = Number(process.env.BENCH_PLANE_MIB ?? 12);
const MOST_MIB = 250;
/** A whole renewal missed. The default lease is renewed every 2 s, and given up after 10. */
const LATE_MS = 2000;
const PATIENCE_MS = 20 * 60_000;

/** Returns a function that gives the longest delay of a renewal so far. */
async function watchLease(client: KubeClient, signal: AbortSignal): Promise<() => number> {
  const ref = leaseRef('default');
  let [due, longest] = [Infinity, 0];
  await startInformer(client, ref, { fieldSelector: `metadata.name=${ref.name}` }, signal, ({ current }) => {
    const { renewTime = '', leaseDurationSeconds = 0 } = (current as Lease | undefined)?.spec ?? {};
    longest = Math.max(longest, Date.parse(renewTime) - due);
    due = Date.parse(renewTime) + leaseDurationSeconds * 1000 * RENEW_SHARE;
  });
  return () => Math.max(longest, Date.now() - due);
}

/** Gives every plane the schedule, and returns each one's first outcome. */
async function backUpAll(client: KubeClient, backup: object, signal: AbortSignal): Promise<BackupStatus[]> {
  const outcomes = new Map<string, BackupStatus>();
  await startInformer(client, CONTROL_PLANE, {}, signal, ({ current }) => {
    const { metadata, status } = (current ?? {}) as StoredPlane;
    if ((status?.backup?.lastSuccess ?? status?.backup?.lastFailure) && !outcomes.has(metadata.name))
      outcomes.set(metadata.name, status?.backup ?? {});
  });
  for (let index = 0; index < PLANES; index++)
    await client.patch({ ...CONTROL_PLANE, name: planeName(index) }, { spec: { backup } });
  for (const deadline = Date.now() + PATIENCE_MS; outcomes.size < PLANES && Date.now() < deadline;)
    await sleep(100, undefined, { signal });
  return [...outcomes.values()];
}

/**
 * Many planes fall due within seconds of each other, again every minute, and write encrypted backups to S3. Each is a
 * stand-in as in `scale`, and all read their keys from one real etcd, which is not the host's.
 */
export async function scheduledBackups(bench: Workbench): Promise<string> {
  await makeRoomFor(bench, PLANES);
  const { paths } = await installPrograms();
  const startServer = (): ReturnType<typeof startBareServer> =>
    startBareServer({ pathOf: (name) => paths[name], args: ['--disable-admission-plugins=ServiceAccount'] });
  const [server, original, s3] = [
    await startServer(),
    await startServer(),
    await startS3(join(bench.folder, 's3')),
  ];
  const [client, data] = [new KubeClient(server.connection), new KubeClient(original.connection)];
  const ended = new AbortController();
  const { signal } = ended;
  let operator: RunningOperator | undefined;
  try {
    operator = await startOperator(
      await asInCluster(bench, server),
      '--webhook-url',
      'https://127.0.0.1:9443',
    );
    void operator.exited.then(() =>
      ended.abort(new Error('The operator ended. Set BENCH_LOG=1 to see why.')),
    );
    await Promise.all([fill(data, PLANE_MIB), s3.ready, markWorkloadsReady(client, signal)]);
    await answerProbes(client, { client: data, etcdUrl: original.etcdUrl }, signal);
    await createAll(client, PLANES, signal);
    const secretRef = { namespace: 'default', name: 's3' };
    await client.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: secretRef,
      data: dataOfSecret(s3.keys),
    });
    const identities = await generateIdentity();
    const place = { to: 's3://backups/all', s3: { endpoint: s3.endpoint, secretRef } };
    const backup = {
      ...place,
      schedule: '* * * * *',
      keep: 2,
      recipients: [await identityToRecipient(identities)],
    };

    const before = await memoryOf(operator.pid);
    const longestDelay = await watchLease(client, signal);
    const outcomes = await backUpAll(client, backup, signal);
    const [{ peakMiB }, delay] = [await memoryOf(operator.pid), longestDelay()];
    await operator();

    const times = outcomes.flatMap(({ lastSuccess }) => (lastSuccess ? Date.parse(lastSuccess.time) : []));
    let whole = 0;
    for (let index = 0; index < PLANES; index++) {
      const [file] = await s3.storage.list(place.to, `${planeName(index)}-`);
      const found =
        file &&
        (await verifyBackup({ storage: s3.storage, location: `${place.to}/${file.name}`, identities }));
      if (found && found.header.plane.name === planeName(index) && found.bytes > PLANE_MIB * 2 ** 20) whole++;
    }
    const failures = outcomes.flatMap(({ lastFailure }) => lastFailure?.message ?? []);
    return [
      `planes of ${PLANE_MIB} MiB with a whole backup in S3: ${whole} of ${PLANES}, and ${failures.length} failures; target all and none: ${verdict(whole === PLANES && failures.length === 0)}`,
      ...new Set(failures),
      `  from the first to the last: ${((Math.max(...times) - Math.min(...times)) / 1000).toFixed(0)} s`,
      `longest delay of a renewal of the lease: ${(delay / 1000).toFixed(2)} s; target under ${LATE_MS / 1000} s: ${verdict(delay < LATE_MS)}`,
      `peak resident memory: ${peakMiB.toFixed(0)} MiB, from ${before.residentMiB.toFixed(0)} before; target under ${MOST_MIB} MiB: ${verdict(peakMiB < MOST_MIB)}`,
    ].join('\n');
  } finally {
    await operator?.();
    ended.abort();
    for (const each of [client, data]) each.close();
    await Promise.all([server.stop(), original.stop(), s3.stop()]);
  }
}
