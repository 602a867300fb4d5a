import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Detail } from '../protocol.ts';
import { Section, When } from './widgets.tsx';

type Bar = Detail['firstStart'][number];

const seconds = (ms: number): string => `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;

function stepsOf(parts: Bar[]): Bar[] {
  const steps = new Map<string, Bar>();
  for (const { step: name, from, to } of parts) {
    if (!name) continue;
    const known = steps.get(name) ?? { from, to };
    steps.set(name, { name, from: Math.min(from, known.from), to: Math.max(to, known.to) });
  }
  return [...steps.values()].sort((a, b) => a.to - b.to);
}

export function Waterfall({ parts }: { parts: Bar[] }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const total = Math.max(1, ...parts.map(({ to }) => to));
  const bars = showsAll ? parts.toSorted((a, b) => a.from - b.from || a.to - b.to) : stepsOf(parts);
  const toggle = (
    <button type="button" onClick={() => setShowsAll(!showsAll)}>
      {showsAll ? 'Show steps' : 'Show every part'}
    </button>
  );
  if (parts.length === 0)
    return (
      <Section title="First start">
        <p class="pad muted">No times were recorded for this plane's first start.</p>
      </Section>
    );
  return (
    <Section title={`First start: ${seconds(total)}`} aside={toggle}>
      <ol class="waterfall pad">
        {bars.map(({ name, from, to }) => (
          <li key={name}>
            <span>{name}</span>
            <span class="lane" aria-hidden="true">
              <i style={{ left: `${(from / total) * 100}%`, width: `${((to - from) / total) * 100}%` }} />
            </span>
            <span class="muted">{seconds(to - from)}</span>
          </li>
        ))}
      </ol>
    </Section>
  );
}

export function Timeline({ entries }: { entries: Detail['timeline'] }): JSX.Element {
  const now = Date.now();
  const item = ({ time, title, text, isWarning }: Detail['timeline'][number]): JSX.Element => (
    <li key={time + title} class={isWarning ? 'warning' : Date.parse(time) > now ? 'quiet' : 'good'}>
      <span>
        <b>{title}</b>
        {text && <small>{text}</small>}
      </span>
      <When time={time} />
    </li>
  );
  return (
    <Section title="Certificates and backups">
      <ol class="timeline pad">
        {entries.filter(({ time }) => Date.parse(time) <= now).map(item)}
        <li class="now">Now</li>
        {entries.filter(({ time }) => Date.parse(time) > now).map(item)}
      </ol>
    </Section>
  );
}
