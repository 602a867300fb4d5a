import type { Command } from 'commander';

/** Gives `init` what kflex's takes. */
export function addKflexInit(program: Command): void {
  program.commands
    .find((command) => command.name() === 'init')
    ?.argument('[cluster-name]', 'only for --create-kind')
    .option('-c, --create-kind', 'refused: make the cluster with kind first')
    .option('-d, --domain <domain>', "of the planes' Ingresses; localtest.me by default")
    .option('-p, --external-port <port>', 'of the ingress controller; 9443 by default')
    .option(
      '-n, --host-container-name <name>',
      'where other kind clusters reach this one; kubeflex-control-plane by default',
    );
}
