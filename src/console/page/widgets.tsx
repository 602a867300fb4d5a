import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Row, State } from '../protocol.ts';

export type Tone = 'good' | 'quiet' | 'busy' | 'warning' | 'bad';

const STATES: Record<State, [Tone, string]> = {
  Ready: ['good', 'Ready'],
  Idle: ['quiet', 'Idle'],
  Asleep: ['quiet', 'Asleep'],
  Starting: ['busy', 'Starting'],
  Deleting: ['busy', 'Deleting'],
  NotReady: ['warning', 'Not ready'],
  Stalled: ['bad', 'Stalled'],
};

/** Of a part or a hook. */
export const PART_TONES: Record<string, Tone> = {
  Ready: 'good',
  Applied: 'good',
  Waiting: 'busy',
  Retrying: 'warning',
  Stalled: 'bad',
  Failed: 'bad',
};

export const toneOf = ({ state }: Row): Tone => STATES[state][0];

export const isPlane = ({ kind, inPool }: Row): boolean =>
  (kind === 'ControlPlane' || kind === 'Karmada') && !inPool;
export const isHub = ({ kind, type }: Row): boolean =>
  kind === 'ClusterManager' || type === 'karmada' || (kind === 'ControlPlane' && type === 'ocm');

/** One that starts or goes as it should needs none. */
export const needsAttention = ({ state, problems }: Row): boolean =>
  state !== 'Starting' && state !== 'Deleting' && problems.length > 0;

export const linkTo = (key: string, tab = ''): string =>
  `#/planes/${encodeURIComponent(key)}${tab && `/${tab}`}`;

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function StateBadge({ row }: { row: Row }): JSX.Element {
  return <Badge tone={toneOf(row)}>{STATES[row.state][1]}</Badge>;
}

const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ['year', 365 * 86_400],
  ['month', 30 * 86_400],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
];
const relative = new Intl.RelativeTimeFormat('en', { numeric: 'always' });

export function When({ time, otherwise = '–' }: { time?: string; otherwise?: string }): JSX.Element {
  if (!time) return <span class="muted">{otherwise}</span>;
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length * 0.98) ?? [];
  const text =
    unit && size
      ? relative.format(Math.round(seconds / size), unit)
      : seconds > 0
        ? 'in under a minute'
        : 'just now';
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {text}
    </time>
  );
}

const ICONS = {
  planes: 'M12 3 2.5 8 12 13l9.5-5L12 3ZM2.5 12.5 12 17.5l9.5-5M2.5 16.5 12 21.5l9.5-5',
  fleets:
    'M5 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5Zm14-6.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5Zm0 13a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5ZM7.3 11l9.4-4.5M7.3 13l9.4 4.5',
  stores:
    'M4 6c0-1.7 3.6-3 8-3s8 1.3 8 3-3.6 3-8 3-8-1.3-8-3Zm0 0v12c0 1.7 3.6 3 8 3s8-1.3 8-3V6M4 12c0 1.7 3.6 3 8 3s8-1.3 8-3',
  theme: 'M12 3a9 9 0 1 0 9 9 7 7 0 0 1-9-9Z',
  alert: 'M12 3 2 20h20L12 3Zm0 6v5m0 3v.1',
  lock: 'M6 11h12v9H6v-9Zm2.5 0V7.5a3.5 3.5 0 0 1 7 0V11',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13ZM20 20l-4.8-4.8',
  plus: 'M12 5v14M5 12h14',
};

export function Icon({ name }: { name: keyof typeof ICONS }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function Empty({
  icon,
  title,
  children,
}: {
  icon: keyof typeof ICONS;
  title: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="card empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ what }: { what: string }): JSX.Element {
  return (
    <div class="card skeleton" role="status" aria-label={`Loading ${what}`}>
      <i />
      <i />
      <i />
      <i />
    </div>
  );
}

export function Notice({
  tone,
  title,
  children,
}: {
  tone: Tone;
  title: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** In a narrow window each row becomes a card, whose cells carry their headings. */
export function Table({
  label,
  head,
  rows,
}: {
  label: string;
  head: string[];
  rows: { key: string; cells: ComponentChildren[] }[];
}): JSX.Element {
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {head.map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ key, cells }) => (
          <tr key={key}>
            {cells.map((cell, index) => (
              <td key={index} data-label={head[index]}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Meter({
  share,
  tone = 'good',
  children,
}: {
  share: number;
  tone?: Tone;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <span class="meter">
      <span class={`track ${tone}`} aria-hidden="true">
        <i style={{ width: `${Math.min(1, share) * 100}%` }} />
      </span>
      {children}
    </span>
  );
}

export function Usage({ usage }: Pick<Row, 'usage'>): JSX.Element {
  if (!usage) return <span class="muted">–</span>;
  const { percent, quota } = usage;
  return (
    <Meter share={percent / 100} tone={percent >= 80 ? 'bad' : 'good'}>
      {percent < 5 ? 'under 5' : percent}% of {quota}
    </Meter>
  );
}

export function Command({ text }: { text: string }): JSX.Element {
  const [copied, setCopied] = useState<string>();
  return (
    <div class="command">
      <code>{text}</code>
      <button
        type="button"
        onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}
      >
        {copied === text ? 'Copied' : 'Copy'}
      </button>
    </div>
  );
}
