import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { hasCode, messageOf } from '../../base/errors.ts';
import { chooseHost } from '../../use-cases/host.ts';
import { TemporaryPlane } from '../../use-cases/temporary/plane.ts';
import { type PlaneFlags, planeOptionsOf } from '../plane-flags.ts';
import type { Session } from '../session.ts';

interface ExecFlags extends PlaneFlags {
  filename?: string[];
}

/** An exit code, or the signal that ended it. */
type Ending = number | NodeJS.Signals;

const PASSED_ON = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2'] as const;
/** A terminal sends these to the command by itself. A second one would cut its clean-up short. */
const FROM_TERMINAL: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT'];

export async function run(session: Session, command: string[], flags: ExecFlags): Promise<void> {
  const { ttl = '24h', ...options } = planeOptionsOf(flags);
  const interrupted = new AbortController();
  const signals = { onSignal: (signal: NodeJS.Signals): void => interrupted.abort(signal) };
  const listener = (signal: NodeJS.Signals): void => signals.onSignal(signal);
  for (const signal of PASSED_ON) process.on(signal, listener);

  const caller = { ...session.caller, signal: interrupted.signal };
  const settings = { ...session.settings, host: await chooseHost(session) };
  let ending: Ending;
  try {
    const plane = await TemporaryPlane.start(
      { ...caller, settings },
      { ...options, ttl, prefix: 'exec', manifests: flags.filename, stdin: () => process.stdin },
    );
    session.display.remove(plane.name);
    session.display.settle();
    try {
      interrupted.signal.throwIfAborted();
      ending = await runAgainst(session, plane, command, signals);
    } finally {
      await plane.dispose().catch((error: unknown) => session.note(`warning: ${messageOf(error)}`));
    }
  } catch (error) {
    if (!interrupted.signal.aborted) throw error;
    ending = interrupted.signal.reason as NodeJS.Signals;
  }
  for (const signal of PASSED_ON) process.off(signal, listener);
  process.exitCode = typeof ending === 'number' ? ending : 128 + constants.signals[ending];
  // A shell's loop ends only if its command died of the signal. Any other would leave a core dump, or do nothing.
  if (ending === 'SIGINT' || ending === 'SIGTERM' || ending === 'SIGHUP') process.kill(process.pid, ending);
}

/** Whether keys such as Ctrl-C reach this process group. */
function isInForeground(): boolean {
  if (![0, 1, 2].some(isatty)) return false;
  const { stdout } = spawnSync('ps', ['-o', 'pgid=', '-o', 'tpgid=', '-p', String(process.pid)], {
    encoding: 'utf8',
  });
  const [own, foreground] = (stdout ?? '').trim().split(/\s+/);
  // With no `ps`, it is taken to be.
  return !own || own === foreground;
}

async function runAgainst(
  session: Session,
  plane: TemporaryPlane,
  [program = '', ...args]: string[],
  signals: { onSignal(signal: NodeJS.Signals): void },
): Promise<Ending> {
  const hasTerminal = isInForeground();
  const env = {
    ...process.env,
    KUBECONFIG: plane.kubeconfigPath,
    USE_EXISTING_CLUSTER: 'true',
    PLANEYARD_PLANE: plane.name,
  };
  // Otherwise it gets a process group of its own, so that a signal reaches all that it has started, and once.
  const child = spawn(program, args, { env, stdio: 'inherit', detached: !hasTerminal });
  const { keeper } = plane.lease;
  const target = child.pid && (hasTerminal ? child.pid : -child.pid);
  keeper.watchOver(target);
  signals.onSignal = (signal) => {
    if (target && !(hasTerminal && FROM_TERMINAL.includes(signal))) process.kill(target, signal);
  };
  try {
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    return code ?? signal;
  } catch (error) {
    const isMissing = hasCode(error, 'ENOENT');
    session.note(
      `error: cannot run ${program}: ${isMissing ? 'there is no such program' : messageOf(error)}`,
    );
    return isMissing ? 127 : 126;
  } finally {
    signals.onSignal = () => {};
    keeper.watchOver();
  }
}
