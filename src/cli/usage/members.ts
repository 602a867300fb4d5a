import { type Command, Option } from 'commander';
import { type Define, NAME_HELP, namespace, output, timeout } from './common.ts';

export function defineMembers(program: Command, define: Define): void {
  program.commandsGroup('Nodes of a plane:');
  define(
    'token',
    'print the command with which a machine joins a plane as a node',
    () => import('../commands/token.ts'),
  )
    .argument('<name>', 'a plane that was created with --workers')
    .option('--ttl <duration>', 'how long its token lasts; 24h by default')
    .addOption(new Option('--list', "list the plane's tokens instead").conflicts(['ttl', 'revoke']))
    .addOption(new Option('--revoke <id>', 'revoke a token instead').conflicts(['ttl', 'output']))
    .addOption(output())
    .addOption(timeout());

  program.commandsGroup('Members of a hub:');
  const MEMBER_HELP = 'a ControlPlane, or with --context the name that a cluster has in the hub';
  const memberContext = (): Option =>
    new Option('--context <name>', "the kubeconfig context of the member's cluster");
  define(
    'join',
    'make a cluster a member of a Karmada or OCM hub',
    async () => (await import('../commands/join.ts')).runJoin,
  )
    .argument('<member>', MEMBER_HELP)
    .requiredOption('--to <hub>', NAME_HELP)
    .addOption(memberContext())
    .option(
      '--server <url>',
      'where the hub or Detached agents reach the member, if not as in its kubeconfig',
    )
    .addOption(
      new Option(
        '--mode <mode>',
        'Karmada: Push, or Pull with an agent. OCM: run the agents in the member (Default) or in the host (Detached)',
      ).choices(['Push', 'Pull', 'Default', 'Detached', 'Hosted']),
    )
    .option('--hub-server <url>', 'where the agents reach the hub, if not at the address that it publishes')
    .addOption(namespace())
    .addOption(timeout());
  define(
    'unjoin',
    'take a member out of its hub, with what was propagated to it',
    async () => (await import('../commands/join.ts')).runUnjoin,
  )
    .argument('<member>', MEMBER_HELP)
    .option('--from <hub>', NAME_HELP)
    .addOption(new Option('--to <hub>').hideHelp())
    .addOption(memberContext())
    .option('--keep-workloads', 'leave what was propagated on the member')
    .option('--force', 'do not wait for the member, which may be gone')
    .addOption(namespace())
    .addOption(timeout());
}
