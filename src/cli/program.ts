import { Command, Option } from 'commander';
import { version } from '../../package.json';
import { assertUnix } from '../base/platform.ts';
import type { GlobalOptions } from './session.ts';
import type { DefineIn } from './usage/common.ts';
import { defineContexts } from './usage/contexts.ts';
import { defineDayTwo } from './usage/day-two.ts';
import { defineHosts } from './usage/hosts.ts';
import { addKflexInit } from './usage/kflex.ts';
import { defineMembers } from './usage/members.ts';
import { defineOther } from './usage/other.ts';
import { definePlanes } from './usage/planes.ts';
import { definePools } from './usage/pools.ts';

/** The commands that need nothing of this machine but the network, and so can work on Windows. */
const PORTABLE = new Set(
  'list describe logs retry backups images doctor version completion __complete'.split(' '),
);

export function createProgram(entryUrl: string, asKflex = false): Command {
  const program = new Command(asKflex ? 'kflex' : 'planeyard')
    .description('Kubernetes control planes on demand, as pods in a cluster or as processes on this machine.')
    .version(version, '-V', 'print the version number')
    .option('--host <context>', 'the kubeconfig context of the hosting cluster')
    .option('-k, --kubeconfig <file>', 'use this file instead of $KUBECONFIG')
    .option('--verbose', "show a plane's internal parts and all its flags, stack traces and debug logs")
    .addOption(new Option('-v, --verbosity <level>', 'above 0, the same as --verbose').hideHelp(!asKflex))
    .addOption(new Option('-s, --chatty-status', 'redraw progress on a terminal').hideHelp(!asKflex))
    .addOption(new Option('--no-chatty-status', 'print progress as plain lines').hideHelp(!asKflex))
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('(add --help for usage)');

  program.on('option:verbosity', (level: string) => {
    if (!/^\d+$/.test(level)) program.error(`error: --verbosity takes a number, not "${level}".`);
    if (Number(level) > 0) program.setOptionValue('verbose', true);
  });

  const defineIn: DefineIn =
    (parent) =>
    (usage, description, load, hidden = false) => {
      const command = parent.command(usage, { hidden }).description(description);
      return command.action(async (...args: unknown[]) => {
        if (!PORTABLE.has(command.name())) assertUnix();
        const [loaded, { Session }] = await Promise.all([load(), import('./session.ts')]);
        const session = new Session(entryUrl, command.optsWithGlobals<GlobalOptions>(), asKflex);
        const action = 'run' in loaded ? loaded.run : loaded;
        await session.run(() => action(session, ...(args as never[])));
      });
    };

  for (const group of [
    definePlanes,
    definePools,
    defineContexts,
    defineDayTwo,
    defineMembers,
    defineHosts,
    defineOther,
  ])
    group(program, defineIn(program), defineIn);
  if (asKflex) addKflexInit(program);
  return program.helpCommand(true);
}
