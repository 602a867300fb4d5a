import { formatAge } from '../../base/duration.ts';
import { describeUsage } from '../../etcd/quota.ts';
import type { BackupStatus } from '../../plane/operations/backups/backup-record.ts';
import { describe } from '../../use-cases/describe.ts';
import type { FlagsInForce } from '../../use-cases/flags.ts';
import { deletionTimeOf, healthOf, nodesOf } from '../../use-cases/health.ts';
import { versionsOf } from '../../use-cases/kinds.ts';
import { summaryOf } from '../../use-cases/list.ts';
import type { NamespaceOptions, Resource } from '../../use-cases/subject.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import type { Session } from '../session.ts';

const EVENTS_SHOWN = 8;
const FLAGS_WIDTH = 110;

const age = (time = ''): string => formatAge(Date.now() - Date.parse(time));
const oneLine = (text = ''): string => text.replace(/\s*\n\s*/g, ' ');

function certificatesOf({ status = {} }: Resource): string | undefined {
  const { certificateExpiry, certificateRenewal = 'no time', caExpiry } = status;
  const authorities = caExpiry ? `; CAs until ${caExpiry}` : '';
  return (
    certificateExpiry && `valid until ${certificateExpiry}, renewed at ${certificateRenewal}${authorities}`
  );
}

/** What the spec set has a line each. With `all`, the rest is filled into lines. */
function flagLines(inForce: FlagsInForce, all: boolean): string[] {
  const { component, replicas, fromSpec, notInForce, filesFolder } = inForce;
  const flags = all ? inForce.flags : fromSpec;
  if (!all && flags.length + notInForce.length === 0) return [];
  const short = (flag: string): string => flag.replaceAll(`${filesFolder}/`, '$FILES/');
  const filled: string[] = [];
  for (const flag of flags.filter((it) => !fromSpec.includes(it)).map(short)) {
    const last = filled.at(-1);
    if (last && last.length + flag.length < FLAGS_WIDTH) filled[filled.length - 1] += ` ${flag}`;
    else filled.push(flag);
  }
  const who = replicas.join() === component ? component : `${component} (${replicas.join(', ')})`;
  return [
    flags.some((flag) => short(flag) !== flag) ? `${who}, with FILES=${filesFolder}` : who,
    ...notInForce.map((flag) => `  ! ${oneLine(flag)} is in the spec, and not in force`),
    ...fromSpec.map((flag) => `  * ${oneLine(short(flag))}`),
    ...filled.map((line) => `    ${line}`),
  ];
}

export async function run(
  session: Session,
  name: string,
  options: NamespaceOptions & OutputOptions,
): Promise<void> {
  const { label, host, resource, members, hubs, flags, events } = await describe(session, name, {
    ...options,
    withEvents: !options.output,
  });
  const versions = versionsOf(resource);
  const { id, usage, nodes, conditions = [], parts = [] } = resource.status ?? {};
  const summary = summaryOf(resource);
  if (options.output)
    return session.print(
      asData(
        { ...summary, id, versions, usage, nodes, conditions, parts, members, hubs, flags },
        options.output,
      ),
    );

  const { state, problems } = healthOf(resource);
  const { verbose = false } = session.options;
  const shownParts = parts.filter(
    (it) => verbose || (state !== 'Asleep' && !['Ready', 'Blocked'].includes(it.state)),
  );
  const facts = {
    Name: label,
    Namespace: summary.namespace,
    Type: summary.type,
    State: state,
    Host: host,
    Id: id,
    URL: summary.url,
    Versions: Object.entries(versions)
      .map((pair) => pair.join(' '))
      .join(', '),
    Components: [...new Set(flags?.map(({ component }) => component))].join(', '),
    Nodes: nodesOf(resource) || (resource.spec?.workloads ? 'none, so pods stay Pending' : undefined),
    'Last backup': (resource.status as { backup?: BackupStatus } | undefined)?.backup?.lastSuccess?.time,
    'Deleted at': deletionTimeOf(resource),
    Storage: usage && describeUsage(usage),
    Certificates: certificatesOf(resource),
    Age: age(summary.created),
  };
  const sections = {
    Problems: problems.map(({ reason, message }) => [reason, oneLine(message)]),
    Conditions: conditions.map((c) => [
      c.type,
      c.status,
      c.reason,
      age(c.lastTransitionTime),
      oneLine(c.message),
    ]),
    Hubs: (hubs ?? []).map(({ name: hub, ready, membership, message }) => [
      hub,
      ready ? 'Ready' : 'NotReady',
      `membership/${membership}`,
      oneLine(message),
    ]),
    Members: (members ?? []).map(({ name: member, ready, version = '', message }) => [
      member,
      ready ? 'Ready' : 'NotReady',
      version,
      oneLine(message),
    ]),
    [verbose ? 'Parts' : 'Parts that are not ready (--verbose has all)']: shownParts.map(
      ({ name: part, state: its, message, needs }) => [
        part,
        its,
        message === undefined ? (needs ? `after ${needs.join(', ')}` : '') : oneLine(message),
      ],
    ),
    [verbose ? 'Flags (* is set in the spec)' : 'Flags that the spec sets (--verbose has all)']: (flags ?? [])
      .flatMap((it) => flagLines(it, verbose))
      .map((line) => [line]),
    Events: events
      .slice(-EVENTS_SHOWN)
      .map(({ metadata, type = '', reason = '', message }) => [
        age(metadata.creationTimestamp),
        type,
        reason,
        oneLine(message),
      ]),
  };
  session.print(
    table(Object.entries(facts).flatMap(([title, value]) => (value ? [[`${title}:`, value]] : []))),
  );
  for (const [title, rows] of Object.entries(sections))
    if (rows.length > 0) session.advise(`\n${title}:\n${table(rows, '  ')}`);
}
