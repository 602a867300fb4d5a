import { type Command, Option } from 'commander';
import { PLANE_TYPE_NAMES } from '../../apis/control-plane/type-names.ts';
import type { Session } from '../session.ts';

type Action = (session: Session, ...argumentsThenOptions: never[]) => Promise<void>;

/** Commands are loaded when they run, so that `--help` costs little more than starting Node. */
export type Load = () => Promise<Action | { run: Action }>;

export type Define = (usage: string, description: string, load: Load, hidden?: boolean) => Command;

/** For the subcommands of a command. */
export type DefineIn = (parent: Command) => Define;

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
export const timeout = (help = 'give up after this long; 0 waits for ever'): Option =>
  new Option('--timeout <duration>', help).default('10m');
export const output = (): Option =>
  new Option('-o, --output <format>', 'print in this format').choices(['json', 'yaml']);
export const namespace = (): Option => new Option('-n, --namespace <name>', 'for a namespaced kind');

/** It has no choices, since the host judges the value and may be of a later release. */
export const planeType = (more = ''): Option =>
  new Option('-t, --type <type>', `${PLANE_TYPE_NAMES.join(', ')}${more}`);

/** What is settled when a plane starts. */
export function addStartOptions(command: Command): Command {
  return command
    .option('--version <version>', 'the Kubernetes version, such as 1.34.3 or 1.33')
    .option('--workloads', 'run the scheduler and the workload controllers')
    .option('--nodes <count>', 'add simulated nodes, on which pods become Ready though nothing runs')
    .option('--workers', 'let machines join as nodes, with kubeadm join')
    .option(
      '--listen <address>',
      'with --workers on the local host: the address of this machine at which they reach it',
    )
    .option('--api-server-arg <name=value>', 'a flag for the API server; may be repeated', collect)
    .option(
      '--feature-gates <name=true,...>',
      'for the API server, the controller manager and the scheduler',
      collect,
    );
}

export const NAME_HELP = 'a ControlPlane, or KIND/NAME';
