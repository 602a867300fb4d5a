import type { JSX } from 'preact';
import type { Detail, Row } from '../protocol.ts';
import { Fix, type Open, type Verb, VERBS } from './actions.tsx';
import { Timeline, Waterfall } from './charts.tsx';
import { Components } from './components.tsx';
import { type Live, useAnswer, useTicks } from './live.ts';
import {
  Badge,
  isHub,
  linkTo,
  Loading,
  needsAttention,
  Notice,
  PART_TONES,
  Section,
  StateBadge,
  Table,
  Usage,
  When,
} from './widgets.tsx';

const TABS = { '': 'Overview', components: 'Components', events: 'Events' };
/** Events and flags are not watched. */
const REFRESH_MS = 5000;

function verbsOf(row: Row): Verb[] {
  if (row.type === 'host' || row.type === 'external') return ['kubeconfig', 'apply', 'join', 'delete'];
  if (row.state === 'Asleep') return ['wake', 'kubeconfig', 'apply', 'backup', 'restore', 'clone', 'delete'];
  return [
    'kubeconfig',
    'apply',
    'sleep',
    'backup',
    'restore',
    'clone',
    'upgrade',
    ...(isHub(row) ? [] : (['join'] as const)),
    'restart',
    'rotate',
    'delete',
  ];
}

function Overview({ row, detail, live }: { row: Row; detail: Detail; live: Live }): JSX.Element {
  const links = [...live.rows.values()].flatMap(({ link }) => link ?? []);
  const hubs = links.filter(({ plane }) => plane === row.key).map(({ hub }) => hub);
  const members = links.filter(({ hub }) => hub === row.key).length;
  const fleet = [
    ...hubs.map((hub) => `member of ${hub}`),
    ...(members > 0 ? [`${members} members`] : []),
  ].join(', ');
  const facts = {
    Address: detail.url && <code>{detail.url}</code>,
    Versions: Object.entries(detail.versions)
      .map((pair) => pair.join(' '))
      .join(', '),
    Nodes: row.nodes ?? 'none',
    Storage: detail.usage && <Usage usage={detail.usage} />,
    Fleet: fleet && <a href="#/fleets">{fleet}</a>,
    Created: <When time={row.created} />,
  };
  return (
    <div class="overview">
      <div>
        <Section title="Details">
          <dl class="facts pad">
            {Object.entries(facts).flatMap(([title, value]) =>
              value ? (
                <div key={title}>
                  <dt>{title}</dt>
                  <dd>{value}</dd>
                </div>
              ) : (
                []
              ),
            )}
          </dl>
        </Section>
        <Waterfall parts={detail.firstStart} />
        {detail.hooks.length > 0 && (
          <Section title="Hooks">
            <Table
              label="Hooks"
              head={['Name', 'State', 'Message']}
              rows={detail.hooks.map(({ name, state, message }) => ({
                key: name,
                cells: [name, <Badge tone={PART_TONES[state] ?? 'quiet'}>{state}</Badge>, message ?? '–'],
              }))}
            />
          </Section>
        )}
        <Section title="Conditions">
          <Table
            label="Conditions"
            head={['Type', 'Status', 'Since', 'Message']}
            rows={detail.conditions.map(({ type, status, reason, message, since }) => ({
              key: type,
              cells: [type, status, <When time={since} />, message || reason],
            }))}
          />
        </Section>
      </div>
      <Timeline entries={detail.timeline} />
    </div>
  );
}

function Events({ events }: Pick<Detail, 'events'>): JSX.Element {
  return (
    <Section title="Events">
      {events.length === 0 ? (
        <p class="pad muted">Nothing has happened lately. The host keeps Events for an hour.</p>
      ) : (
        <Table
          label="Events"
          head={['When', 'Reason', 'Message']}
          rows={events.map(({ time, isWarning, reason, message }, index) => ({
            key: String(index),
            cells: [
              <When time={time} />,
              <Badge tone={isWarning ? 'warning' : 'quiet'}>{reason}</Badge>,
              message,
            ],
          }))}
        />
      )}
    </Section>
  );
}

export function Plane({
  row,
  tab,
  live,
  open,
}: {
  row: Row;
  tab: string;
  live: Live;
  open: Open;
}): JSX.Element {
  const again = `${row.revision} ${useTicks(REFRESH_MS)}`;
  const { result: detail, error } = useAnswer(
    'describe',
    { label: row.label, namespace: row.namespace },
    { again },
  );
  return (
    <>
      <header class="title">
        <div>
          <a class="crumb" href="#/planes">
            Planes
          </a>
          <h1>
            {row.key} <StateBadge row={row} />
          </h1>
          <p class="muted">
            {[row.type, row.version && `Kubernetes ${row.version}`].filter(Boolean).join(' · ')}
          </p>
        </div>
      </header>
      <div class="toolbar" role="group" aria-label="Actions">
        {verbsOf(row).map((verb, index) => (
          <button
            key={verb}
            type="button"
            class={verb === 'delete' ? 'destroys' : index === 0 ? 'primary' : ''}
            onClick={() => open({ verb, row })}
          >
            {VERBS[verb][0]}
          </button>
        ))}
      </div>
      {row.problems.map(({ reason, message }, index) => (
        <Notice
          key={reason}
          tone={row.state === 'Stalled' && index === 0 ? 'bad' : needsAttention(row) ? 'warning' : 'busy'}
          title={reason}
        >
          <p>{message}</p>
          {index === 0 && needsAttention(row) && <Fix row={row} open={open} />}
        </Notice>
      ))}
      <nav class="tabs" aria-label="This plane">
        {Object.entries(TABS).map(([name, title]) => (
          <a key={name} href={linkTo(row.key, name)} aria-current={tab === name ? 'page' : undefined}>
            {title}
          </a>
        ))}
      </nav>
      {error && (
        <Notice tone="bad" title="It cannot be read">
          <p>{error}</p>
        </Notice>
      )}
      {detail?.notes.map((note) => (
        <Notice key={note} tone="warning" title="Something cannot be read">
          <p>{note.replace(/^warning: /, '')}</p>
        </Notice>
      ))}
      {!detail && !error && <Loading what={row.key} />}
      {detail &&
        (tab === 'components' ? (
          <Components row={row} components={detail.components} />
        ) : tab === 'events' ? (
          <Events events={detail.events} />
        ) : (
          <Overview row={row} detail={detail} live={live} />
        ))}
    </>
  );
}
