import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Row } from '../protocol.ts';
import { Fix, type Open } from './actions.tsx';
import { onHost } from './commands.ts';
import type { Live } from './live.ts';
import {
  Command,
  Empty,
  Icon,
  isPlane,
  linkTo,
  needsAttention,
  StateBadge,
  Table,
  When,
} from './widgets.tsx';

const PAGE = 100;
const MOST_CAUSES = 5;

const FILTERS: Record<string, (row: Row) => boolean> = {
  All: () => true,
  Ready: ({ state }) => state === 'Ready',
  'Need attention': needsAttention,
  'Asleep or idle': ({ state }) => state === 'Asleep' || state === 'Idle',
};

const urgencyOf = (row: Row): number =>
  needsAttention(row) ? ['Stalled', 'NotReady'].toReversed().indexOf(row.state) + 2 : 0;
const byName = new Intl.Collator('en', { numeric: true });

function Attention({ rows, open }: { rows: Row[]; open: Open }): JSX.Element {
  return (
    <section class="card attention">
      <header>
        <h2>
          <Icon name="alert" /> Needs attention
        </h2>
        {rows.length > MOST_CAUSES && (
          <span class="muted">
            {MOST_CAUSES} of {rows.length}
          </span>
        )}
      </header>
      <ul>
        {rows.slice(0, MOST_CAUSES).map((row) => (
          <li key={row.key} class={row.state === 'Stalled' ? 'bad' : 'warning'}>
            <div>
              <a href={linkTo(row.key)}>{row.key}</a>
              <p>{row.problems[0]?.message}</p>
            </div>
            <Fix row={row} open={open} />
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Planes({ live, open }: { live: Live; open: Open }): JSX.Element {
  const [search, setSearch] = useState('');
  const [filter, setFilter] = useState('All');
  const [type, setType] = useState('');
  const [most, setMost] = useState(PAGE);
  const planes = useMemo(
    () =>
      [...live.rows.values()]
        .filter(isPlane)
        .sort((a, b) => urgencyOf(b) - urgencyOf(a) || byName.compare(a.key, b.key)),
    [live.rows],
  );
  const words = search.toLowerCase().split(/\s+/);
  const matches = (row: Row): boolean =>
    words.every((word) => `${row.key} ${row.type} ${row.version ?? ''}`.toLowerCase().includes(word));
  const found = planes.filter(
    (row) => matches(row) && (!type || row.type === type) && FILTERS[filter]?.(row),
  );
  const troubled = found.filter(needsAttention);

  if (planes.length === 0) {
    return (
      <Empty icon="planes" title="No planes yet">
        <p>A plane is a Kubernetes API of your own, and is ready in seconds.</p>
        <button type="button" class="primary" onClick={() => open({ verb: 'create' })}>
          Create your first plane
        </button>
        <Command text={onHost('planeyard create demo', live.host?.flags)} />
      </Empty>
    );
  }
  return (
    <>
      <div class="tiles" role="group" aria-label="Filter by state">
        {Object.entries(FILTERS).map(([name, test]) => {
          const count = planes.filter(test).length;
          return (
            <button
              key={name}
              type="button"
              class={test === needsAttention && count > 0 ? 'bad' : ''}
              aria-pressed={filter === name}
              onClick={() => setFilter(name)}
            >
              <b>{count.toLocaleString('en')}</b> {name}
            </button>
          );
        })}
      </div>
      {troubled.length > 0 && <Attention rows={troubled} open={open} />}
      <section class="card">
        <header class="filters">
          <label class="search">
            <Icon name="search" />
            <input
              type="search"
              aria-label="Search"
              placeholder="Search by name, type or version"
              value={search}
              onInput={({ currentTarget }) => setSearch(currentTarget.value)}
            />
          </label>
          <select
            aria-label="Type"
            value={type}
            onChange={({ currentTarget }) => setType(currentTarget.value)}
          >
            <option value="">All types</option>
            {[...new Set(planes.map((row) => row.type))].map((it) => (
              <option key={it}>{it}</option>
            ))}
          </select>
        </header>
        {found.length === 0 ? (
          <p class="pad muted" role="status">
            No plane matches.
          </p>
        ) : (
          <Table
            label="Planes"
            head={[
              'Name',
              'State',
              'Type',
              'Version',
              'Nodes',
              'Certificates expire',
              'Last backup',
              'Created',
            ]}
            rows={found.slice(0, most).map((row) => ({
              key: row.key,
              cells: [
                <span>
                  <a href={linkTo(row.key)}>{row.key}</a>
                  {row.deletedAt && (
                    <small>
                      will be deleted <When time={row.deletedAt} />
                    </small>
                  )}
                </span>,
                <StateBadge row={row} />,
                row.type,
                row.version ?? '–',
                row.nodes ?? <span class="muted">none</span>,
                <When time={row.certificatesExpire} />,
                <When time={row.lastBackup} otherwise="never" />,
                <When time={row.created} />,
              ],
            }))}
          />
        )}
        {found.length > most && (
          <footer class="pad">
            <span class="muted">
              {most} of {found.length.toLocaleString('en')}
            </span>
            <button type="button" onClick={() => setMost(most + 5 * PAGE)}>
              Show more
            </button>
          </footer>
        )}
      </section>
    </>
  );
}
