import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { NewPlane, Row, Target } from '../protocol.ts';
import { fixOf, type Verb } from './commands.ts';
import { ActionDialog, Field } from './dialog.tsx';
import { useAnswer, useLive } from './live.ts';
import { isHub, linkTo, Notice } from './widgets.tsx';

/** The dialog that is open. */
export type Asked = { verb: 'create' } | { verb: Verb; row: Row };
export type Open = (asked: Asked) => void;

interface Props {
  row: Row;
  onClose: (isDone: boolean) => void;
}

/** Each with its button's text, and what it does. */
export const VERBS: Record<Verb, [string, string]> = {
  kubeconfig: ['Download kubeconfig', "The file holds an administrator's key for this plane."],
  apply: ['Edit', 'Nothing changes until you apply it.'],
  sleep: ['Sleep', 'Stops its components, and keeps its data and address.'],
  wake: ['Wake', 'Starts its components again.'],
  backup: ['Back up', "Writes a backup to the plane's backup location, while it serves."],
  restore: ['Restore', 'Replaces all its data with a backup. What is replaced is kept for one undo.'],
  clone: ['Clone', 'Makes a new plane with the same objects, and keys of its own.'],
  upgrade: ['Upgrade', 'Takes a backup, and moves to a later Kubernetes, one minor version at a time.'],
  join: ['Join a hub', 'Makes it a member of a Karmada or OCM hub, and keeps it joined.'],
  restart: ['Restart', 'Restarts each of its components.'],
  rotate: ['Renew certificates', 'Reissues its certificates now. Its CAs stay.'],
  retry: ['Retry hooks', 'Applies the hooks that failed again.'],
  delete: [
    'Delete',
    'Deletes it with its data, unless its spec retains that. The members that were created with a hub go too.',
  ],
};

const TYPING_MS = 250;
const targetOf = ({ label, namespace }: Row): Target => ({ label, namespace });

function common(
  verb: Verb,
  { row, onClose }: Props,
): { title: string; about: string; submit: string; onClose: Props['onClose'] } {
  const [submit, about] = VERBS[verb];
  return { title: `${submit}: ${row.label}`, about, submit, onClose };
}

function CreateDialog({ onClose }: Pick<Props, 'onClose'>): JSX.Element {
  const [form, setForm] = useState<NewPlane>({ name: '' });
  const hasMembers = form.type === 'karmada' || form.type === 'ocm';
  const hasNodes = hasMembers ? Boolean(form.members) : !form.type;
  const plane = {
    ...form,
    members: hasMembers ? form.members : undefined,
    nodes: hasNodes ? form.nodes : undefined,
  };
  const preview = useAnswer(
    'previewCreate',
    { ...plane, name: plane.name.trim() || 'my-plane' },
    { restMs: TYPING_MS },
  );
  const bound = (
    field: keyof NewPlane,
  ): { value: string | undefined; onChange: (value: string) => void } => ({
    value: form[field],
    onChange: (value) => setForm((now) => ({ ...now, [field]: value })),
  });
  const close = (isDone: boolean): void => {
    if (isDone) location.hash = linkTo(plane.name.trim());
    onClose(isDone);
  };
  return (
    <ActionDialog
      title="Create a plane"
      about="It gets a context in your kubeconfig. Your current context stays."
      submit="Create"
      action={{ verb: 'create', plane }}
      isIncomplete={!plane.name.trim() || preview.error !== undefined}
      isWide
      onClose={close}
    >
      <div class="columns">
        <div class="fields">
          <Field label="Name" placeholder="my-plane" {...bound('name')} />
          <Field
            label="Type"
            choices={[
              ['', 'Kubernetes'],
              ['karmada', 'Karmada hub'],
              ['ocm', 'OCM hub'],
              ['vcluster', 'vcluster'],
            ]}
            {...bound('type')}
          />
          <Field label="Kubernetes version" placeholder="the default" {...bound('version')} />
          <Field
            label="Store"
            choices={[
              ['', 'An etcd of its own'],
              ['shared', 'A shared etcd'],
            ]}
            {...bound('backend')}
          />
          {hasMembers && <Field label="Members" placeholder="none" {...bound('members')} />}
          {hasNodes && <Field label="Simulated nodes" placeholder="none" {...bound('nodes')} />}
          <Field label="Delete after" placeholder="never, or e.g. 8h" {...bound('ttl')} />
          <Field label="Go idle after" placeholder="never, or e.g. 10m" {...bound('sleepAfter')} />
        </div>
        <div>
          <p class="caption">Its manifest</p>
          {preview.error ? (
            <Notice tone="warning" title="Not valid yet">
              <p>{preview.error}</p>
            </Notice>
          ) : (
            <pre class="code" tabIndex={0} role="group" aria-label="Manifest">
              {preview.result}
            </pre>
          )}
        </div>
      </div>
    </ActionDialog>
  );
}

function EditDialog(props: Props): JSX.Element {
  const target = targetOf(props.row);
  const stored = useAnswer('manifest', target);
  // That of the text which was edited, though the manifest is read again after a lost connection.
  const [edit, setEdit] = useState<{ manifest: string; generation: number }>();
  const { manifest = '', generation = 0 } = edit ?? stored.result ?? {};
  const preview = useAnswer('previewEdit', edit && { ...target, manifest }, { restMs: 2 * TYPING_MS });
  const problem = stored.error ?? preview.error;
  const effects = edit && preview.result;
  return (
    <ActionDialog
      {...common('apply', props)}
      submit="Apply"
      action={{ verb: 'apply', target, manifest, generation }}
      isIncomplete={!effects || preview.isPending}
      isWide
    >
      <div class="columns">
        <label class="field">
          <span>Manifest</span>
          <textarea
            class="code"
            rows={16}
            spellcheck={false}
            readOnly={!stored.result}
            value={manifest}
            onInput={({ currentTarget }) => setEdit({ manifest: currentTarget.value, generation })}
          />
        </label>
        <div aria-live="polite" aria-busy={preview.isPending}>
          <p class="caption">What will change and restart</p>
          {problem && (
            <Notice tone="warning" title="This would be refused">
              <p>{problem}</p>
            </Notice>
          )}
          {!problem && !effects?.length && (
            <p class="muted">{preview.isPending ? 'Checking…' : 'Nothing yet.'}</p>
          )}
          <ul class="effects">
            {effects?.map(([verb, ...rest]) => (
              <li key={[verb, ...rest].join()}>
                <b>{verb}</b> {rest.join(' ')}
              </li>
            ))}
          </ul>
        </div>
      </div>
    </ActionDialog>
  );
}

function RestoreDialog(props: Props): JSX.Element {
  const { name } = props.row;
  const target = targetOf(props.row);
  const { result: backups, error } = useAnswer('backups', target);
  const [chosen, setChosen] = useState<string>();
  const [confirmed, setConfirmed] = useState('');
  const from = chosen ?? backups?.[0]?.name ?? '';
  const choices = backups?.map((it): [string, string] => [
    it.name,
    `${it.time ? new Date(it.time).toLocaleString() : it.name} (${it.reason}, ${it.version ?? 'unknown version'})`,
  ]);
  return (
    <ActionDialog
      {...common('restore', props)}
      action={{ verb: 'restore', target, from, confirmed }}
      isIncomplete={!from || confirmed.trim() !== name}
      destroys
    >
      {error && (
        <Notice tone="warning" title="Its backups cannot be listed">
          <p>{error}</p>
        </Notice>
      )}
      {backups?.length === 0 && <Notice tone="warning" title="It has no backup yet" />}
      {backups?.length !== 0 && !error && (
        <Field label="Backup" choices={choices ?? [['', 'Loading…']]} value={from} onChange={setChosen} />
      )}
      <Field label={`Type ${name} to confirm`} value={confirmed} onChange={setConfirmed} />
    </ActionDialog>
  );
}

function JoinDialog(props: Props): JSX.Element {
  const hubs = [...useLive().rows.values()].filter(
    (it) => isHub(it) && !it.inPool && it.kind !== 'PlanePool' && it.key !== props.row.key,
  );
  const [chosen, setChosen] = useState<string>();
  const hub = hubs.find(({ key }) => key === chosen) ?? hubs[0];
  return (
    <ActionDialog
      {...common('join', props)}
      submit="Join"
      action={{ verb: 'join', target: targetOf(props.row), hub: hub ? targetOf(hub) : { label: 'HUB' } }}
      isIncomplete={!hub}
    >
      {hub ? (
        <Field label="Hub" choices={hubs.map(({ key }) => [key, key])} value={hub.key} onChange={setChosen} />
      ) : (
        <Notice tone="warning" title="This host has no hub">
          <p>Create a plane of the type Karmada hub or OCM hub first.</p>
        </Notice>
      )}
    </ActionDialog>
  );
}

function download(name: string, text: string): string {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/yaml' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
  return `Saved as ${name}.`;
}

/** Those with one field or none. */
function SimpleDialog({
  verb,
  ...props
}: Props & { verb: Exclude<Verb, 'apply' | 'restore' | 'join'> }): JSX.Element {
  const { row, onClose } = props;
  const target = targetOf(row);
  const [value, setValue] = useState('');
  const shared = common(verb, props);
  const field = (label: string, placeholder?: string): JSX.Element => (
    <Field label={label} placeholder={placeholder} value={value} onChange={setValue} />
  );
  switch (verb) {
    case 'upgrade':
      return (
        <ActionDialog {...shared} action={{ verb, target, version: value }} isIncomplete={!value.trim()}>
          {field('Kubernetes version', `later than ${row.version}`)}
        </ActionDialog>
      );
    case 'clone':
      return (
        <ActionDialog {...shared} action={{ verb, target, name: value }} isIncomplete={!value.trim()}>
          {field('Name of the clone')}
        </ActionDialog>
      );
    case 'delete': {
      const close = (isDone: boolean): void => {
        if (isDone) location.hash = '#/planes';
        onClose(isDone);
      };
      return (
        <ActionDialog
          {...shared}
          onClose={close}
          action={{ verb, target, confirmed: value }}
          isIncomplete={value.trim() !== row.name}
          destroys
        >
          {field(`Type ${row.name} to confirm`)}
        </ActionDialog>
      );
    }
    case 'kubeconfig':
      return (
        <ActionDialog
          {...shared}
          submit="Download"
          action={{ verb, target }}
          onResult={(text) => download(`${row.name}.kubeconfig`, text)}
        />
      );
    default:
      return <ActionDialog {...shared} action={{ verb, target }} />;
  }
}

export function Dialogs({ asked, onClose }: { asked: Asked; onClose: () => void }): JSX.Element {
  if (asked.verb === 'create') return <CreateDialog onClose={onClose} />;
  const { verb, row } = asked;
  if (verb === 'apply') return <EditDialog row={row} onClose={onClose} />;
  if (verb === 'restore') return <RestoreDialog row={row} onClose={onClose} />;
  return verb === 'join' ? (
    <JoinDialog row={row} onClose={onClose} />
  ) : (
    <SimpleDialog verb={verb} row={row} onClose={onClose} />
  );
}

/** The action that a problem's own message names, else the place to look. */
export function Fix({ row, open }: { row: Row; open: Open }): JSX.Element | null {
  const [problem] = row.problems;
  if (!problem) return null;
  const verb = fixOf(problem);
  if (verb)
    return (
      <button type="button" onClick={() => open({ verb, row })}>
        {VERBS[verb][0]}
      </button>
    );
  // The logs of a plane that works do not explain a warning.
  return row.state !== 'Stalled' && row.state !== 'NotReady' ? null : (
    <a class="button" href={linkTo(row.key, 'components')}>
      See logs
    </a>
  );
}
