import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Detail, Row } from '../protocol.ts';
import { ask, isConnected, useLive } from './live.ts';
import { Badge, Empty, PART_TONES, Section } from './widgets.tsx';

const MOST_LINES = 2000;
const REOPEN_MS = 2000;

function Log({ row: { label, namespace }, component }: { row: Row; component: string }): JSX.Element {
  const [lines, setLines] = useState<string[]>([]);
  const [problem, setProblem] = useState<string>();
  const [opened, setOpened] = useState(0);
  const connected = isConnected(useLive());
  const view = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);

  useEffect(() => {
    if (!connected) return undefined;
    const stop = new AbortController();
    let isFirst = true;
    const onUpdate = (update: object): void => {
      if (!('lines' in update)) return;
      const replaces = isFirst;
      isFirst = false;
      setProblem(undefined);
      setLines((before) => [...(replaces ? [] : before), ...(update.lines as string[])].slice(-MOST_LINES));
    };
    // A pod's log ends with the pod, and another takes its place.
    void ask('logs', { label, namespace, component }, { onUpdate, signal: stop.signal })
      .catch((error: Error) => setProblem(error.message))
      .then(() => setTimeout(() => stop.signal.aborted || setOpened(opened + 1), REOPEN_MS));
    return () => stop.abort();
  }, [connected, opened]);

  useLayoutEffect(() => {
    if (isAtEnd.current) view.current?.scrollTo({ top: view.current.scrollHeight });
  }, [lines]);
  const onScroll = (): void => {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = view.current ?? {};
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < 20;
  };
  return (
    <pre
      ref={view}
      class="code log"
      tabIndex={0}
      role="log"
      aria-live="off"
      aria-label={`Log of ${component}`}
      onScroll={onScroll}
    >
      {problem ?? (lines.length > 0 ? lines.join('\n') : 'No lines yet.')}
    </pre>
  );
}

export function Components({ row, components }: { row: Row } & Pick<Detail, 'components'>): JSX.Element {
  const [chosen, setChosen] = useState<string>();
  const broken = components.find(({ state }) => state === 'Stalled');
  const current =
    components.find(({ name }) => name === chosen) ??
    broken ??
    components.find(({ name }) => name.endsWith('apiserver')) ??
    components[0];
  if (!current)
    return (
      <Empty icon="planes" title="No components">
        <p>planeyard has run nothing for this plane.</p>
      </Empty>
    );
  const flags = current.flags.toSorted(
    (a, b) => Number(current.fromSpec.includes(b)) - Number(current.fromSpec.includes(a)),
  );
  return (
    <>
      <div class="choices" role="group" aria-label="Component">
        {components.map(({ name, state }) => (
          <button
            key={name}
            type="button"
            class={row.state === 'Asleep' ? 'quiet' : (PART_TONES[state] ?? 'quiet')}
            aria-pressed={name === current.name}
            onClick={() => setChosen(name)}
          >
            {name}
          </button>
        ))}
      </div>
      <Section
        title={`Log of ${current.name}`}
        aside={
          <Badge tone={current.replicas.length > 0 ? (PART_TONES[current.state] ?? 'quiet') : 'quiet'}>
            {current.replicas.length > 0 ? `${current.replicas.length} running` : 'Not running'}
          </Badge>
        }
      >
        {current.state !== 'Blocked' && current.message && <p class="pad">{current.message}</p>}
        <Log key={current.name} row={row} component={current.name} />
      </Section>
      <Section title="Flags">
        <ul class="flags pad">
          {flags.map((flag) => (
            <li key={flag}>
              <code>{flag}</code>{' '}
              {current.fromSpec.includes(flag) && <Badge tone="busy">from the spec</Badge>}
            </li>
          ))}
          {flags.length === 0 && <li class="muted">They are read from what runs, and nothing does.</li>}
        </ul>
      </Section>
    </>
  );
}
