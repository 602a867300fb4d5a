import { formatAge } from '../../base/duration.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { membersOf } from '../members/listing.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import { refreshContexts } from '../plane-context.ts';
import type { Session } from '../session.ts';
import { findResource, type NamespaceOptions, type Resource, Subject, versionsOf } from '../subject.ts';
import { summaryOf } from './list.ts';

interface Event extends KubeObject {
  type?: string;
  reason?: string;
  message?: string;
}

const EVENTS_SHOWN = 8;

const age = (time = ''): string => formatAge(Date.now() - Date.parse(time));
const oneLine = (text = ''): string => text.replace(/\s*\n\s*/g, ' ');

function certificatesOf({ status = {} }: Resource): string | undefined {
  const { certificateExpiry, certificateRenewal = 'no time', caExpiry } = status;
  const authorities = caExpiry ? `; CAs until ${caExpiry}` : '';
  return (
    certificateExpiry && `valid until ${certificateExpiry}, renewed at ${certificateRenewal}${authorities}`
  );
}

export async function describe(
  session: Session,
  name: string,
  options: NamespaceOptions & OutputOptions,
): Promise<void> {
  const subject = Subject.parse(name, options);
  const { host, resource } = await findResource(session, subject);
  await refreshContexts(session, host, [resource]);
  const versions = versionsOf(resource);
  const { id, conditions = [], parts = [] } = resource.status ?? {};
  const summary = summaryOf(resource);
  const members = await membersOf(session, host, subject, resource);
  if (options.output)
    return session.print(asData({ ...summary, id, versions, conditions, parts, members }, options.output));

  const events = await host.client.list<Event>(
    { apiVersion: 'v1', kind: 'Event' },
    {
      namespace: subject.ref.namespace ?? 'default',
      fieldSelector: `involvedObject.uid=${resource.metadata.uid}`,
    },
  );
  const facts = {
    Name: subject.label,
    Namespace: summary.namespace,
    Type: summary.type,
    Host: host.context,
    Id: id,
    URL: summary.url,
    Versions: Object.entries(versions)
      .map((pair) => pair.join(' '))
      .join(', '),
    Certificates: certificatesOf(resource),
    Age: age(summary.created),
  };
  const sections = {
    Conditions: conditions.map((c) => [
      c.type,
      c.status,
      c.reason,
      age(c.lastTransitionTime),
      oneLine(c.message),
    ]),
    Members: (members ?? []).map(({ name: member, ready, version = '', message }) => [
      member,
      ready ? 'Ready' : 'NotReady',
      version,
      oneLine(message),
    ]),
    Parts: parts.map(({ name: part, state, message, needs }) => [
      part,
      state,
      message === undefined ? (needs ? `after ${needs.join(', ')}` : '') : oneLine(message),
    ]),
    Events: events
      .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion))
      .slice(-EVENTS_SHOWN)
      .map(({ metadata, type = '', reason = '', message }) => [
        age(metadata.creationTimestamp),
        type,
        reason,
        oneLine(message),
      ]),
  };
  session.print(
    table(Object.entries(facts).flatMap(([label, value]) => (value ? [[`${label}:`, value]] : []))),
  );
  for (const [title, rows] of Object.entries(sections))
    if (rows.length > 0) session.print(`\n${title}:\n${table(rows, '  ')}`);
}
