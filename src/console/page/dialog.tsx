import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Action, Step, Update } from '../protocol.ts';
import { commandOf } from './commands.ts';
import { ask, isConnected, useLive } from './live.ts';
import { Command, Notice, PART_TONES } from './widgets.tsx';

interface Props {
  title: string;
  /** What it does, in a sentence. */
  about: string;
  action: Action;
  /** The text of its button. */
  submit: string;
  isIncomplete?: boolean;
  destroys?: boolean;
  isWide?: boolean;
  /** Takes the answer in place of showing it, and returns what to say. */
  onResult?: (result: string) => string;
  onClose: (isDone: boolean) => void;
  children?: ComponentChildren;
}

interface Run {
  steps: Step[];
  notes: string[];
  outcome?: { text: string; hasFailed?: boolean };
}

/** Every action has one: its fields, the command that does the same, and then its progress. */
export function ActionDialog({
  title,
  about,
  action,
  submit,
  isIncomplete,
  destroys,
  isWide,
  onResult = String,
  onClose,
  children,
}: Props): JSX.Element {
  const live = useLive();
  const dialog = useRef<HTMLDialogElement>(null);
  const closer = useRef<HTMLButtonElement>(null);
  const [run, setRun] = useState<Run>();
  const isRunning = run !== undefined && !run.outcome;
  const isDone = run?.outcome !== undefined && !run.outcome.hasFailed;
  useEffect(() => dialog.current?.showModal(), []);

  function begin(event: Event): void {
    event.preventDefault();
    setRun({ steps: [], notes: [] });
    // The button that has the focus is about to go.
    closer.current?.focus();
    const change = (of: (now: Run) => Partial<Run>): void => setRun((now) => now && { ...now, ...of(now) });
    const onUpdate = (update: Update): void =>
      change(({ notes }) =>
        'note' in update ? { notes: [...notes, update.note] } : 'steps' in update ? update : {},
      );
    ask('act', action, { onUpdate })
      .then(onResult)
      .then(
        (text) => change(() => ({ outcome: { text } })),
        (error: Error) => change(() => ({ steps: [], outcome: { text: error.message, hasFailed: true } })),
      );
  }

  return (
    <dialog
      ref={dialog}
      class={isWide ? 'wide' : ''}
      aria-labelledby="dialog-title"
      onClose={() => onClose(isDone)}
    >
      <form onSubmit={begin}>
        <h2 id="dialog-title">{title}</h2>
        <p class="muted">{about}</p>
        {children && !isDone && <fieldset disabled={isRunning}>{children}</fieldset>}
        <p class="caption">The same from a terminal</p>
        <Command text={commandOf(action, live.host?.flags ?? [])} />
        <div aria-live="polite">
          {(isRunning || Boolean(run?.steps.length)) && (
            <ul class="steps">
              {run?.steps.map(({ name, state, message }) => (
                <li key={name} class={PART_TONES[state] ?? 'quiet'}>
                  {name} <span class="muted">{state === 'Ready' ? 'ready' : message}</span>
                </li>
              ))}
              {run?.steps.length === 0 && <li class="busy">Working</li>}
            </ul>
          )}
          {run?.notes.map((note) => (
            <p key={note} class="note">
              {note}
            </p>
          ))}
          {run?.outcome && (
            <Notice
              tone={run.outcome.hasFailed ? 'bad' : 'good'}
              title={run.outcome.hasFailed ? 'That did not work' : 'Done'}
            >
              <p>{run.outcome.text}</p>
            </Notice>
          )}
        </div>
        <footer>
          <button ref={closer} type="button" onClick={() => dialog.current?.close()}>
            {isDone ? 'Close' : isRunning ? 'Close, and let it go on' : 'Cancel'}
          </button>
          {!isDone && (
            <button
              class={destroys ? 'danger' : 'primary'}
              disabled={isIncomplete || isRunning || !isConnected(live)}
            >
              {submit}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

interface FieldProps {
  label: string;
  value: string | undefined;
  onChange: (value: string) => void;
  placeholder?: string;
  /** Each with its value and its text. With these it is a list. */
  choices?: [string, string][];
}

export function Field({ label, value = '', onChange, placeholder, choices }: FieldProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      {choices ? (
        <select value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
          {choices.map(([choice, text]) => (
            <option key={choice} value={choice}>
              {text}
            </option>
          ))}
        </select>
      ) : (
        <input
          value={value}
          placeholder={placeholder}
          autocomplete="off"
          spellcheck={false}
          onInput={({ currentTarget }) => onChange(currentTarget.value)}
        />
      )}
    </label>
  );
}
