import type { InstalledProgram } from '../../artifacts/program.ts';
import { hostPort } from '../../base/address.ts';
import { digestOf } from '../../base/digest.ts';
import { MIB } from '../../base/disk.ts';
import { Stalled } from '../../engine/errors.ts';
import {
  argumentsOf,
  type Component,
  filesOf,
  memberName,
  pathOf,
  probeClientOf,
  type Sidecar,
  startsAmongFiles,
} from '../component.ts';
import { filesFolder, type Launch, scratchFolder } from './launch.ts';

export const LOOPBACK = '127.0.0.1';

/** A component's own program, or a sidecar's. */
export interface Installed extends Pick<InstalledProgram, 'path' | 'version'> {
  own: Sidecar;
  /** What its process has after the name of the replica. */
  suffix: string;
}

/** Where the processes of one replica go. */
export interface Place {
  replica: string;
  runFolder(process: string): string;
  /** Unset where no data is to be kept. */
  dataFolder?: string;
  portOf(replica: string, port: string): number;
}

export interface WantedProcess {
  name: string;
  runFolder: string;
  launch: Launch;
  files: Record<string, string>;
  memoryBytes: number;
}

/** The processes of one replica. */
export function processesOf(component: Component, programs: Installed[], place: Place): WantedProcess[] {
  return programs.map((program) => processOf(component, program, place));
}

function processOf(
  component: Component,
  { own, suffix, path, version }: Installed,
  place: Place,
): WantedProcess {
  const { replica } = place;
  const { listenAddress: host = LOOPBACK, sharesFolder } = component;
  const name = replica + suffix;
  const runFolder = place.runFolder(name);
  const dataFolder = (!suffix && place.dataFolder) || scratchFolder(runFolder);
  const args = argumentsOf(
    { ...component, subcommand: own.subcommand, flags: own.flags },
    {
      filesFolder: filesFolder(runFolder),
      dataFolder,
      bindHost: host,
      memberName: replica,
      port: (port) => place.portOf(replica, port),
      memberUrl: (port, index) =>
        `https://${LOOPBACK}:${place.portOf(index === undefined ? replica : memberName(component.name, index), port)}`,
    },
  ).map((argument) => expanded(argument, own.env));
  const files = Object.fromEntries(filesOf(own).map((file) => [pathOf(file), file.content]));
  const usersFiles = filesOf(own).flatMap((file) => (file.folder ? [[pathOf(file), file.content]] : []));
  const { probe } = own;
  const origin = probe && `${probe.scheme}://${hostPort({ host, port: place.portOf(replica, probe.port) })}`;
  const env = environmentOf(own);
  const probeClient = probe && probeClientOf(probe);
  // These count only where they are set, so that a process that an earlier release started keeps its digest.
  const optional = Object.entries({ env, probeClient, restartedAt: component.restartedAt }).filter(
    ([, value]) => value !== undefined,
  );
  const launch: Launch = {
    command: [path, ...args],
    env,
    probeUrl: probe && origin + probe.path,
    livenessUrl: probe?.livenessPath && origin + probe.livenessPath,
    probeClient,
    dataFolder: component.storage && !suffix ? dataFolder : undefined,
    besideStore: component.storage && suffix ? true : undefined,
    workingFolder: sharesFolder
      ? place.runFolder(replica)
      : startsAmongFiles(own)
        ? filesFolder(runFolder)
        : undefined,
    stopGraceMs: component.stopGraceSeconds && component.stopGraceSeconds * 1000,
    usersFiles: usersFiles.length > 0 ? digestOf(Object.fromEntries(usersFiles)) : undefined,
    digest: digestOf([path, version, args, files, ...optional]),
  };
  return { name, runFolder, launch, files, memoryBytes: parseInt(own.requests?.memory ?? '64Mi') * MIB };
}

function environmentOf({ env = {} }: Sidecar): Record<string, string> | undefined {
  const entries = Object.entries(env).map(([name, value]): [string, string] => {
    const text = typeof value === 'string' ? value : value.content;
    // Node's own refusal would quote the value.
    if (text.includes('\0'))
      throw new Stalled(
        'InvalidVariable',
        `its variable ${name} holds a NUL byte. Give that value as a file.`,
      );
    return [name, text];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** As a kubelet does it, where `$$` is one `$`. A Secret's value is left out: anyone can read a command line. */
function expanded(argument: string, env: Sidecar['env'] = {}): string {
  return argument.replace(/(\$+)\(([^$)]+)\)/g, (text, dollars: string, name: string) => {
    const value = env[name];
    if (typeof value !== 'string') return text;
    return '$'.repeat(Math.floor(dollars.length / 2)) + (dollars.length % 2 ? value : `(${name})`);
  });
}
