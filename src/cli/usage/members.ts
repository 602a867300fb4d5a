import { type Command, Option } from 'commander';
import { type Define, NAME_HELP, namespace, timeout } from './common.ts';

export function defineMembers(program: Command, define: Define): void {
  program.commandsGroup('Members of a hub:');
  const MEMBER_HELP = 'a ControlPlane, or with --context the name that a cluster has in the hub';
  const memberContext = (): Option =>
    new Option('--context <name>', "the kubeconfig context of the member's cluster");
  define(
    'join',
    'make a cluster a member of a Karmada hub',
    async () => (await import('../commands/join.ts')).join,
  )
    .argument('<member>', MEMBER_HELP)
    .requiredOption('--to <hub>', NAME_HELP)
    .addOption(memberContext())
    .option('--server <url>', 'where the hub reaches the member, if that differs from its kubeconfig')
    .addOption(namespace())
    .addOption(timeout());
  define(
    'unjoin',
    'take a member out of its hub, with what was propagated to it',
    async () => (await import('../commands/join.ts')).unjoin,
  )
    .argument('<member>', MEMBER_HELP)
    .option('--from <hub>', NAME_HELP)
    .addOption(new Option('--to <hub>').hideHelp())
    .addOption(memberContext())
    .option('--force', "remove only the hub's side, for a member that is gone")
    .addOption(namespace())
    .addOption(timeout());
}
