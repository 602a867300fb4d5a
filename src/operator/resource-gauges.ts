import type { Gauge } from 'prom-client';
import { CATALOG_KINDS } from '../apis/catalog.ts';
import { DATA_STORE } from '../apis/data-store/names.ts';
import { currentCondition, isReady, type Managed } from '../engine/managed.ts';
import type { CertificateStatus } from '../parts/certificate-status.ts';
import { LOCK_HOLDER } from '../parts/operation.ts';
import type { BackupStatus } from '../plane/operations/backups/backup-record.ts';
import { isAsleep } from '../plane/operations/sleep.ts';

const STATES = ['ready', 'progressing', 'stalled', 'asleep', 'suspended', 'deleting'] as const;

interface Sampled extends Managed {
  spec?: { suspend?: boolean; restore?: object };
  status?: Managed['status'] &
    CertificateStatus & { usage?: { percent: number }; backup?: BackupStatus; restore?: { phase: string } };
}

function stateOf(resource: Sampled): (typeof STATES)[number] {
  if (resource.metadata.deletionTimestamp) return 'deleting';
  if (resource.spec?.suspend) return 'suspended';
  if (isReady(resource)) return 'ready';
  if (currentCondition(resource, 'Stalled')) return 'stalled';
  return isAsleep(resource) ? 'asleep' : 'progressing';
}

function secondsOf(times: (string | undefined)[]): number[] {
  return times.flatMap((time) => (time ? Date.parse(time) / 1000 : []));
}

function countPassed(times: (string | undefined)[]): number {
  return secondsOf(times).filter((time) => time < Date.now() / 1000).length;
}

type MakeGauge = (name: string, help: string, ...labels: string[]) => Gauge;

/** What is read from the resources' status at each scrape. Each is a count or the worst case, so none names one. */
export class ResourceGauges {
  private readonly gauges;

  constructor(gauge: MakeGauge) {
    this.gauges = {
      planes: gauge('planes', 'Control planes by state.', 'kind', 'state'),
      stores: gauge('datastores', 'Shared stores by state.', 'state'),
      usage: gauge('datastore_usage_ratio', 'The share of its quota that the fullest store uses.', 'kind'),
      ownUsage: gauge(
        'plane_etcd_usage_ratio',
        "The share of its quota that the fullest of the planes' own etcds uses.",
        'kind',
      ),
      operations: gauge('operations', 'Planes on which this operation is running.', 'kind', 'operation'),
      expiry: gauge(
        'certificate_expiry_timestamp_seconds',
        'When the first certificate, or the first CA, expires.',
        'kind',
        'certificate',
      ),
      overdue: gauge(
        'certificate_renewals_overdue',
        'Resources with a certificate that is due for renewal.',
        'kind',
      ),
      backupsFailing: gauge('backups_failing', 'Planes whose last backup failed.', 'kind'),
      backupsOverdue: gauge(
        'backups_overdue',
        'Planes that are awake, and due for a scheduled backup.',
        'kind',
      ),
      oldestBackup: gauge(
        'backup_oldest_success_timestamp_seconds',
        'The earliest of the last good backups of planes that have a schedule.',
        'kind',
      ),
      restoresFailed: gauge('restores_failed', 'Planes whose spec asks for a restore that failed.', 'kind'),
    };
  }

  reset(): void {
    for (const gauge of Object.values(this.gauges)) gauge.reset();
  }

  sample(kind: string, resources: Sampled[]): void {
    const { planes, stores, usage, ownUsage, operations } = this.gauges;
    const isStore = kind === DATA_STORE.kind;
    if (!isStore && !CATALOG_KINDS.some((known) => known.kind === kind && known.plane)) return;
    const states = resources.map(stateOf);
    for (const state of STATES) {
      const count = states.filter((it) => it === state).length;
      if (isStore) stores.set({ state }, count);
      else planes.set({ kind, state }, count);
    }
    const statuses = resources.flatMap(
      ({ status, metadata }) => (!metadata.deletionTimestamp && status) || [],
    );
    const fullest = Math.max(0, ...statuses.map((it) => it.usage?.percent ?? 0));
    (isStore ? usage : ownUsage).set({ kind }, fullest / 100);
    for (const operation of statuses.flatMap(({ record }) => record?.facts?.[LOCK_HOLDER.name] ?? []))
      operations.inc({ kind, operation });
    this.sampleCertificates(kind, statuses);
    if (!isStore)
      this.sampleBackups(
        kind,
        resources.filter(({ metadata }) => !metadata.deletionTimestamp),
      );
  }

  private sampleBackups(kind: string, planes: Sampled[]): void {
    const { backupsFailing, backupsOverdue, oldestBackup, restoresFailed } = this.gauges;
    const count = (holds: (plane: Sampled) => unknown): number => planes.filter(holds).length;
    backupsFailing.set(
      { kind },
      count(({ status }) => status?.backup?.failures),
    );
    restoresFailed.set(
      { kind },
      count(({ spec, status }) => spec?.restore && status?.restore?.phase === 'Failed'),
    );
    const scheduled = planes.flatMap((plane) => {
      const { backup } = plane.status ?? {};
      return backup?.nextTime && !isAsleep(plane) ? [backup] : [];
    });
    backupsOverdue.set({ kind }, countPassed(scheduled.map(({ nextTime }) => nextTime)));
    const successes = secondsOf(scheduled.map(({ lastSuccess }) => lastSuccess?.time));
    if (successes.length > 0) oldestBackup.set({ kind }, Math.min(...successes));
  }

  private sampleCertificates(kind: string, statuses: CertificateStatus[]): void {
    const { expiry, overdue } = this.gauges;
    const expiries = {
      leaf: secondsOf(statuses.map((status) => status.certificateExpiry)),
      ca: secondsOf(statuses.map((status) => status.caExpiry)),
    };
    for (const [certificate, times] of Object.entries(expiries))
      if (times.length > 0) expiry.set({ kind, certificate }, Math.min(...times));
    overdue.set({ kind }, countPassed(statuses.map((status) => status.certificateRenewal)));
  }
}
