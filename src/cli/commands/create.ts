import { CONTROL_PLANE_KIND } from '../../resources/catalog.ts';
import { CONTROL_PLANE } from '../../resources/kubeflex/names.ts';
import { editorOf, openHost } from '../host/host.ts';
import { addPlaneContext, ownerFor } from '../plane-context.ts';
import { checkPlane, obtainVersion } from '../preflight.ts';
import type { Session } from '../session.ts';
import { Subject } from '../subject.ts';
import { waitForReady } from '../wait.ts';

interface CreateOptions {
  type: string;
  backend?: string;
  postcreateHook?: string;
  set?: string[];
  version?: string;
  workloads?: boolean;
  ifMissing?: boolean;
}

function variablesOf({ set, postcreateHook }: CreateOptions): Record<string, string> | undefined {
  if (!set) return undefined;
  if (!postcreateHook)
    throw new Error('--set gives variables to a hook. Name the hook with --postcreate-hook.');
  return Object.fromEntries(
    set.map((pair) => {
      const at = pair.indexOf('=');
      if (at < 1) throw new Error(`--set takes KEY=VALUE, and "${pair}" has no key before an equals sign.`);
      return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
    }),
  );
}

export async function create(session: Session, name: string, options: CreateOptions): Promise<void> {
  const { signal } = session;
  const { type, backend, version, workloads, postcreateHook } = options;
  checkPlane(name, version);
  const spec = {
    type,
    backend,
    version,
    workloads,
    postCreateHook: postcreateHook,
    postCreateHookVars: variablesOf(options),
  };
  const subject = new Subject(CONTROL_PLANE_KIND, name);

  const host = await openHost(session);
  const [existing] = await Promise.all([
    host.client.get(subject.ref, { signal }),
    editorOf(session).assertFree(subject.contextName, ownerFor(host, subject)),
  ]);
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(`${name} is being deleted. Wait for that with: planeyard delete ${name}`);
  }
  if (existing && !options.ifMissing) {
    throw new Error(
      `A plane named ${name} exists already. Select it with "planeyard ctx ${name}", or choose another name.`,
    );
  }
  if (!existing) {
    await obtainVersion(session, host, version);
    // Not a POST, which the API server holds for 2 s while the CRD is new.
    await host.client.apply({ ...CONTROL_PLANE, metadata: { name }, spec }, { strict: true, signal });
  }

  const plane = await waitForReady(session, host, subject);
  await addPlaneContext(session, host, subject, plane, true);
  session.print(`${name} is ready at ${plane.status?.url}, and its context is selected.`);
}
