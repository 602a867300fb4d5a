import { createInterface } from 'node:readline';
import { LOCAL_CONTEXT } from '../../operator/local-host/home.ts';
import type { LogOptions, LogSource } from '../../runtime/contract.ts';
import { processLogs, logInFolder } from '../../runtime/processes/log-reader.ts';
import { podLogs } from '../../runtime/pods/pod-access.ts';
import { localControl } from '../host/host.ts';
import type { Session } from '../session.ts';
import { findResource, type NamespaceOptions, runsElsewhere, Subject } from '../subject.ts';

interface LogsOptions extends NamespaceOptions {
  follow?: boolean;
  tail?: string;
}

export async function logs(
  session: Session,
  name: string,
  component: string | undefined,
  options: LogsOptions,
): Promise<void> {
  if (options.tail !== undefined && !/^\d+$/.test(options.tail))
    throw new Error(`--tail takes a number of lines, not "${options.tail}".`);
  const sources =
    name === LOCAL_CONTEXT ? await hostLogs(session) : await planeLogs(session, Subject.parse(name, options));
  const usual =
    ['operator', 'apiserver', 'etcd', 'registration-controller', 'registration-agent', 'agent'].find(
      (wanted) => choose(sources, wanted).length > 0,
    ) ?? '';
  const chosen = choose(sources, component ?? usual);
  if (chosen.length === 0) {
    const known = [...new Set(sources.map((source) => source.component))].join(', ');
    throw new Error(
      known ? `${name} has no component "${component}". It has ${known}.` : `Nothing of ${name} has run yet.`,
    );
  }
  const reading: LogOptions = {
    follow: options.follow ?? false,
    tail: options.tail === undefined ? undefined : Number(options.tail),
    signal: session.signal,
  };
  const print = async (source: LogSource): Promise<void> => {
    const prefix = chosen.length > 1 ? `[${source.replica}] ` : '';
    for await (const line of createInterface({ input: await source.open(reading) }))
      session.print(prefix + line);
  };
  if (reading.follow) await Promise.all(chosen.map(print));
  else for (const source of chosen) await print(source);
}

/** By replica, by component, or by the end of a component's name: `apiserver` finds `kube-apiserver`. */
function choose(sources: LogSource[], wanted: string): LogSource[] {
  const exact = sources.filter(({ component, replica }) => wanted === component || wanted === replica);
  if (exact.length > 0) return exact;
  const [shortest] = sources
    .map(({ component }) => component)
    .filter((component) => component.endsWith(`-${wanted}`))
    .sort((a, b) => a.length - b.length);
  return sources.filter(({ component }) => component === shortest);
}

/** Read from files, so that they can be had when the host cannot start. */
async function hostLogs(session: Session): Promise<LogSource[]> {
  const { folder } = localControl(session);
  const state = await folder.state.read();
  return state
    ? [logInFolder('operator', folder.path), ...(await processLogs(session.settings.home, state.id))]
    : [];
}

async function planeLogs(session: Session, subject: Subject): Promise<LogSource[]> {
  const { host, resource } = await findResource(session, subject);
  if (runsElsewhere(resource))
    throw new Error(`${subject.label} runs on another cluster. Read its logs there, with kubectl logs.`);
  const id = resource.status?.id;
  if (id === undefined) return [];
  if (host.local) return processLogs(session.settings.home, id);
  const namespace = resource.status?.record?.inventory?.find(
    ({ apiVersion }) => apiVersion === 'apps/v1',
  )?.namespace;
  return namespace === undefined ? [] : podLogs(host.client, namespace, id);
}
