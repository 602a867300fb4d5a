import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writePrivateFile } from '../../base/files.ts';
import { serveConsole } from '../../console/server.ts';
import { countOf } from '../plane-flags.ts';
import type { Session } from '../session.ts';

/** Through a file of the user's own, since every user of this machine can read a browser's command line. Returns its folder. */
async function openBrowser(url: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-console-'));
  const page = join(folder, 'open.html');
  await writePrivateFile(page, `<!doctype html><meta http-equiv="refresh" content="0; url=${url}">`, {
    durable: false,
  });
  // With no desktop, there is the printed address.
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [page], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
  return folder;
}

export async function run(session: Session, flags: { port?: string; open: boolean }): Promise<void> {
  const port = flags.port === undefined ? undefined : countOf('--port', flags.port);
  if (port !== undefined && port > 65_535) throw new Error('--port takes a number up to 65535.');
  const { kubeconfig } = session.options;
  // Also one from $PLANEYARD_HOST, since the page's commands are typed in another terminal.
  const { host } = session.caller.settings;
  const signal = session.stopSignal();
  const given = [...(kubeconfig ? ['--kubeconfig', kubeconfig] : []), ...(host ? ['--host', host] : [])];
  const url = await serveConsole(session.caller, { port, flags: given, signal });
  session.print(url);
  session.note('Whoever has this address acts as you. Stop the console with Ctrl-C.');
  const folder = flags.open ? await openBrowser(url) : undefined;
  if (!signal.aborted) await once(signal, 'abort');
  if (folder) await rm(folder, { recursive: true, force: true });
}
