import type { HookStatus } from '../apis/control-plane/hooks/plane-fields.ts';
import { isApiError } from '../kube/api-error.ts';
import type { BackupStatus } from '../plane/operations/backups/backup-record.ts';
import { sizeOf } from '../use-cases/backups/options.ts';
import type { Call } from '../use-cases/call.ts';
import { workloadsOf } from '../use-cases/components.ts';
import { describe, type Description } from '../use-cases/describe.ts';
import { deletionTimeOf } from '../use-cases/health.ts';
import { versionsOf } from '../use-cases/kinds.ts';
import { stepOf } from '../use-cases/steps.ts';
import type { Resource } from '../use-cases/subject.ts';
import type { Detail, Target } from './protocol.ts';

type Status = NonNullable<Resource['status']> & {
  hooks?: HookStatus[];
  backup?: BackupStatus;
  backupList?: { items: { time?: string; bytes: number; reason: string }[] };
  restore?: { phase: string; since: string; message?: string };
};

const MOST_BACKUPS = 10;

/** A bar begins when the last of the part's needs was ready, or with a need that was ready only after it. */
function firstStartOf({ firstStart, parts = [] }: Status): Detail['firstStart'] {
  const { readyAfter = {} } = firstStart ?? {};
  const bars = new Map<string, Detail['firstStart'][number]>();
  for (const { name, needs = [] } of parts) {
    const to = readyAfter[name];
    if (to === undefined) continue;
    const starts = needs
      .flatMap((need) => bars.get(need) ?? [])
      .map((need) => (need.to <= to ? need.to : need.from));
    bars.set(name, { name, step: stepOf(name), from: Math.min(to, Math.max(0, ...starts)), to });
  }
  return [...bars.values()];
}

function timelineOf(resource: Resource, status: Status): Detail['timeline'] {
  const { backup, backupList, restore } = status;
  const listed = backupList?.items.slice(0, MOST_BACKUPS) ?? [];
  const last = listed.length === 0 ? backup?.lastSuccess : undefined;
  const entries = [
    { time: resource.metadata.creationTimestamp, title: 'Created' },
    ...listed.map(({ time, reason, bytes }) => ({
      time,
      title: 'Backed up',
      text: `${reason}, ${sizeOf(bytes)}`,
    })),
    { time: last?.time, title: 'Backed up', text: last && `${last.occasion}, ${sizeOf(last.bytes)}` },
    {
      time: backup?.lastFailure?.time,
      title: 'A backup failed',
      text: backup?.lastFailure?.message,
      isWarning: true,
    },
    {
      time: restore?.since,
      title: `Restore: ${restore?.phase}`,
      text: restore?.message,
      isWarning: restore?.phase === 'Failed',
    },
    { time: backup?.nextTime, title: 'Next backup' },
    { time: status.certificateRenewal, title: 'Certificates are renewed', text: 'Automatically' },
    { time: status.certificateExpiry, title: 'Certificates would expire' },
    { time: status.caExpiry, title: 'The CAs expire', text: 'Rotate them before that' },
    {
      time: deletionTimeOf(resource),
      title: 'The plane is deleted',
      text: 'Its time to live ends',
      isWarning: true,
    },
  ];
  return entries
    .flatMap(({ time, ...entry }) => (time ? { time, ...entry } : []))
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}

function componentsOf({ resource, flags = [] }: Description): Detail['components'] {
  return workloadsOf(resource).map(({ name, part }) => {
    const { state = 'Ready', message } = resource.status?.parts?.find((it) => it.name === part) ?? {};
    const running = flags.filter(({ component }) => component === name);
    const first = running.at(0);
    const short = (flag: string): string => flag.replaceAll(`${first?.filesFolder}/`, '$FILES/');
    return {
      name,
      state,
      message,
      replicas: running.flatMap(({ replicas }) => replicas),
      flags: first?.flags.map(short) ?? [],
      fromSpec: first?.fromSpec.map(short) ?? [],
    };
  });
}

export async function detailOf(call: Call, { label, namespace }: Target, notes: string[]): Promise<Detail> {
  // A page that is left open must not keep a hub from going idle.
  const options = { namespace, withoutMembers: true };
  // One who may not list Events still sees the rest.
  const description = await describe(call, label, { ...options, withEvents: true }).catch(
    (error: unknown) => {
      if (!isApiError(error, 403)) throw error;
      call.note(error.message);
      return describe(call, label, options);
    },
  );
  const { resource, events } = description;
  const status: Status = resource.status ?? {};
  return {
    url: status.url,
    versions: versionsOf(resource),
    usage: status.usage,
    conditions: (status.conditions ?? []).map(
      ({ type, status: value, reason, message, lastTransitionTime: since }) => ({
        type,
        status: value,
        reason,
        message,
        since,
      }),
    ),
    firstStart: firstStartOf(status),
    components: componentsOf(description),
    events: events.toReversed().map(({ metadata, type, reason = '', message = '' }) => ({
      time: metadata.creationTimestamp ?? '',
      isWarning: type === 'Warning',
      reason,
      message,
    })),
    hooks: (status.hooks ?? []).map(({ name, state, message }) => ({ name, state, message })),
    timeline: timelineOf(resource, status),
    notes,
  };
}
