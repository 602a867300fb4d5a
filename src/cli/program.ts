import { Command } from 'commander';
import { version } from '../../package.json';
import type { GlobalOptions } from './session.ts';
import type { Define } from './usage/common.ts';
import { defineDayTwo } from './usage/day-two.ts';
import { defineHosts } from './usage/hosts.ts';
import { defineMembers } from './usage/members.ts';
import { defineOther } from './usage/other.ts';
import { definePlanes } from './usage/planes.ts';

export function createProgram(entryUrl: string): Command {
  const program = new Command('planeyard')
    .description('Kubernetes control planes on demand, as pods in a cluster or as processes on this machine.')
    .version(version, '-V', 'print the version number')
    .option('--host <context>', 'the kubeconfig context of the hosting cluster')
    .option('-k, --kubeconfig <file>', 'use this file instead of $KUBECONFIG')
    .option('--verbose', 'show stack traces and debug logs')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('(add --help for usage)');

  const define: Define = (usage, description, load, hidden = false) => {
    const command = program.command(usage, { hidden }).description(description);
    return command.action(async (...args: unknown[]) => {
      const [action, { openSession }] = await Promise.all([load(), import('./session.ts')]);
      const session = openSession(entryUrl, command.optsWithGlobals<GlobalOptions>());
      await session.run(() => action(session, ...(args as never[])));
    });
  };

  for (const group of [definePlanes, defineDayTwo, defineMembers, defineHosts, defineOther])
    group(program, define);
  return program.helpCommand(true);
}
