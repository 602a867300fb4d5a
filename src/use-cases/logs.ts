import { createInterface } from 'node:readline';
import { messageOf } from '../base/errors.ts';
import { LOCAL_CONTEXT } from '../operator/local-host/home.ts';
import type { LogOptions, LogSource } from '../runtime/contract.ts';
import { podLogs } from '../runtime/pods/pod-access.ts';
import { logInFolder, processLogs } from '../runtime/processes/log-reader.ts';
import type { Call } from './call.ts';
import { componentsCalled, resolveComponent, workloadsOf } from './components.ts';
import { localControl } from './host.ts';
import { runsElsewhere } from './kinds.ts';
import { findResource, type NamespaceOptions, Subject } from './subject.ts';

export interface LogsOptions extends NamespaceOptions, Partial<Omit<LogOptions, 'signal'>> {
  /** A component or a replica. The API server when unset. */
  component?: string;
  /** `replica` is set if there are several. */
  onLine(line: string, replica?: string): void;
}

const USUAL = ['operator', 'apiserver', 'etcd', 'registration-controller', 'registration-agent', 'agent'];

export async function logs(call: Call, name: string, options: LogsOptions): Promise<void> {
  const { follow = false, tail } = options;
  const sources =
    name === LOCAL_CONTEXT ? await hostLogs(call) : await planeLogs(call, Subject.parse(name, options));
  const components = [...new Set(sources.map(({ component }) => component))];
  const wanted = options.component ?? USUAL.flatMap((usual) => componentsCalled(components, usual))[0];
  const replicas = sources.filter(({ replica }) => replica === wanted && !components.includes(wanted));
  const component = replicas.length > 0 ? undefined : resolveComponent(name, components, wanted);
  const chosen = component === undefined ? replicas : sources.filter((it) => it.component === component);

  let unread = 0;
  const read = async (source: LogSource): Promise<void> => {
    const { replica } = source;
    // A pod that cannot start must not hide the log of the one that serves.
    const input = await source.open({ follow, tail, signal: call.signal }).catch((error: unknown) => {
      if (++unread === chosen.length) throw error;
      call.note(`warning: ${replica} has no log: ${messageOf(error)}`);
    });
    if (!input) return;
    for await (const line of createInterface({ input }))
      options.onLine(line, chosen.length > 1 ? replica : undefined);
  };
  if (follow) await Promise.all(chosen.map(read));
  else for (const source of chosen) await read(source);
}

/** Read from files, so that they can be had when the host cannot start. */
async function hostLogs(call: Call): Promise<LogSource[]> {
  const { folder } = localControl(call);
  const id = folder.hostId();
  return id ? [logInFolder('operator', folder.path), ...(await processLogs(call.settings.home, id))] : [];
}

async function planeLogs(call: Call, subject: Subject): Promise<LogSource[]> {
  const { host, resource } = await findResource(call, subject);
  if (runsElsewhere(resource))
    throw new Error(`${subject.label} runs on another cluster. Read its logs there, with kubectl logs.`);
  const id = resource.status?.id;
  if (id === undefined) return [];
  if (host.local) return processLogs(call.settings.home, id);
  const namespace = workloadsOf(resource)[0]?.namespace;
  return namespace === undefined ? [] : podLogs(host.client, namespace, id);
}
