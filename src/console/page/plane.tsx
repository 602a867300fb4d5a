import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Detail, Row } from '../protocol.ts';
import { Fix, type Open, VERBS } from './actions.tsx';
import { Timeline, Waterfall } from './charts.tsx';
import type { Verb } from './commands.ts';
import { Components } from './components.tsx';
import { isConnected, type Live, useAnswer, useTicks } from './live.ts';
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

/** Besides `delete`. The first is the one that is most wanted. */
function verbsOf(row: Row): [Verb, ...Verb[]] {
  if (row.type === 'host' || row.type === 'external') return ['kubeconfig', 'apply', 'join'];
  if (row.state === 'Asleep') return ['wake', 'kubeconfig', 'apply', 'backup', 'restore', 'clone'];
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
  ];
}

function Overview({
  row,
  detail,
  live,
  open,
}: {
  row: Row;
  detail: Detail;
  live: Live;
  open: Open;
}): JSX.Element {
  const links = [...live.rows.values()].flatMap(({ link }) => link ?? []);
  const hubs = links.filter(({ plane }) => plane === row.key).map(({ hub }) => hub);
  const members = links.filter(({ hub }) => hub === row.key).length;
  const fleet = [
    ...hubs.map((hub) => `member of ${hub}`),
    ...(members > 0 ? [members === 1 ? '1 member' : `${members} members`] : []),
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
  const retry = detail.hooks.some(({ state }) => state === 'Failed') && (
    <button type="button" onClick={() => open({ verb: 'retry', row })}>
      {VERBS.retry[0]}
    </button>
  );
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
          <Section title="Hooks" aside={retry}>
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
              // A problem's message stands at the top of the page, and several conditions repeat it.
              cells: [
                type,
                status,
                <When time={since} />,
                !message || row.problems.some((it) => it.message === message) ? reason : message,
              ],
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
  const latest = `${row.revision} ${useTicks(REFRESH_MS)}`;
  const [again, setAgain] = useState(latest);
  const { result, error, isPending } = useAnswer(
    'describe',
    { label: row.label, namespace: row.namespace },
    { again },
  );
  // One question at a time, or a plane that changes faster than the host answers would never be shown.
  useEffect(() => {
    if (!isPending) setAgain(latest);
  }, [latest, isPending]);
  // What was last known stays on the page while it cannot be read.
  const known = useRef<Detail>(undefined);
  const detail = (known.current = result ?? known.current);
  const [first, ...others] = verbsOf(row);
  const button = (verb: Verb, look?: string): JSX.Element => (
    <button
      key={verb}
      type="button"
      class={look}
      disabled={!isConnected(live)}
      onClick={() => open({ verb, row })}
    >
      {VERBS[verb][0]}
    </button>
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
        <div class="toolbar">
          {button(first, 'primary')}
          {button('delete', 'destroys')}
        </div>
      </header>
      <div class="toolbar" role="group" aria-label="More actions">
        {others.map((verb) => button(verb))}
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
      {error && isConnected(live) && (
        <Notice tone="bad" title="It cannot be read">
          <p>{error}</p>
        </Notice>
      )}
      {detail?.notes.map((note) => (
        <Notice key={note} tone="warning" title="Something cannot be read">
          <p>{note.replace(/^warning: /, '')}</p>
        </Notice>
      ))}
      {!detail && !error && isConnected(live) && <Loading what={row.key} />}
      {detail &&
        (tab === 'components' ? (
          <Components row={row} components={detail.components} />
        ) : tab === 'events' ? (
          <Events events={detail.events} />
        ) : (
          <Overview row={row} detail={detail} live={live} open={open} />
        ))}
    </>
  );
}
