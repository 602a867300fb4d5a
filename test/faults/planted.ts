import { execFile } from 'node:child_process';
import { cp, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../support/bundle.ts';
import type { Fault } from './plan.ts';
import type { Step } from './sequences/steps.ts';
import { ensure, type Violation } from './waiting.ts';

interface Bug {
  file: string;
  /** Each must match. */
  edits: [from: RegExp, to: string][];
  /** Whether a fault should bring it out, or the step of a sequence that should. */
  shownBy: ((fault: Fault) => boolean) | Step;
  /** The checks that may catch it. That of its name, when unset. */
  caughtBy?: Violation['check'][];
}

/** A bug for each check of the faults, and for each kind of harm in a sequence. */
export const BUGS: Record<string, Bug> = {
  // Root keys that have gone are made again.
  ca: {
    file: 'src/parts/roots.ts',
    edits: [[/const recorded = DIGEST\.get\(context\)/, 'const recorded = undefined']],
    shownBy: ({ kind, target, operation }) =>
      kind === 'delete-object' && target === 'Secret/planeyard-roots' && operation !== 'delete',
  },
  // A restore passes over Secrets.
  writes: {
    file: 'src/backup/source.ts',
    edits: [
      [
        /yield\* again\.keys\(\)/,
        "for await (const it of again.keys()) if (!it.key.includes('secrets/')) yield it",
      ],
    ],
    shownBy: ({ operation }) => operation === 'restore',
  },
  // A plane that has been ready stays so.
  ready: {
    file: 'src/engine/reconcile.ts',
    edits: [[/(?<=verdictsOf\(\s*)parts/, "(before[0]?.status === 'True' ? [] : parts)"]],
    shownBy: ({ operation }) => operation === 'renewal',
  },
  // A restore leaves the keys that it has replaced.
  leak: {
    file: 'src/plane/operations/backups/restore.ts',
    edits: [[/await keyspace\.remove\(prefix\)/, '']],
    shownBy: ({ operation }) => operation === 'restore',
  },
  // An alarm stays when the store has room again.
  'full-store': {
    file: 'src/etcd/housekeeper.ts',
    edits: [[/await etcd\.disarm\(alarm\)/, 'void alarm']],
    shownBy: { kind: 'full-store', target: 'history' },
    caughtBy: ['way-back'],
  },
  // A plane's facts go with its status.
  'lost-status': {
    file: 'src/plane/state.ts',
    edits: [
      [/\(ours && contentOf\(ours\)\) \?\? mirror/, 'mirror'],
      [/return \{ id, \.\.\.content \}/, 'return { id, ...content, facts: {} }'],
    ],
    shownBy: { kind: 'lost-status', target: 'status', operation: 'undo' },
    caughtBy: ['command'],
  },
  // Status does not say what to do about lost data.
  'lost-files': {
    file: 'src/plane/operations/backups/way-back.ts',
    edits: [[/if \(more\)/, 'if (false)']],
    shownBy: { kind: 'lost-files', target: 'volume' },
    caughtBy: ['way-back'],
  },
  // An operation that finds the lock taken gives up.
  'two-at-once': {
    file: 'src/parts/operation.ts',
    edits: [
      [/import \{ Waiting \}/, 'import { Stalled, Waiting }'],
      [/new Waiting\('TakingTurns'/, "new Stalled('TakingTurns'"],
    ],
    shownBy: { kind: 'two-at-once', operation: 'rotate-ca', other: 'sleep', afterMs: 1500 },
    caughtBy: ['command'],
  },
};

/** Builds the CLI from a copy of the source that has the bug, and returns its path. */
export async function buildWith({ file, edits }: Bug, folder: string): Promise<string> {
  for (const name of ['src', 'scripts', 'package.json', 'tsconfig.json'])
    await cp(join(ROOT, name), join(folder, name), { recursive: true });
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  let text = await readFile(join(folder, file), 'utf8');
  for (const [from, to] of edits) {
    ensure(from.test(text), `${file} no longer has ${from}, so the bug cannot be planted.`);
    text = text.replace(from, to);
  }
  await writeFile(join(folder, file), text);
  await promisify(execFile)(process.execPath, ['--import=tsx', 'scripts/build.ts'], { cwd: folder });
  return join(folder, 'dist/planeyard.js');
}
