import { nameProblem } from '../../apis/control-plane/names.ts';
import { messageOf } from '../../base/errors.ts';
import { LOCAL_CONTEXT } from '../../operator/local-host/home.ts';
import { editorOf, hostContextOf, openExistingHost, openHost, openLocalHost } from '../../use-cases/host.ts';
import { selectPlaneContext } from '../../use-cases/plane-context.ts';
import { type NamespaceOptions, type Resource, Subject } from '../../use-cases/subject.ts';
import { waitForKubeconfig } from '../../use-cases/wait.ts';
import type { Session } from '../session.ts';
import { setHosting } from './config.ts';

interface CtxOptions extends NamespaceOptions {
  overwriteExistingContext?: boolean;
  setCurrentForHosting?: boolean;
}

export async function run(session: Session, name: string | undefined, options: CtxOptions): Promise<void> {
  if (options.overwriteExistingContext && name === undefined)
    throw new Error("--overwrite-existing-context replaces a plane's context. Name the plane.");
  if (options.setCurrentForHosting) {
    const current = (await editorOf(session).contexts()).find((context) => context.current);
    if (!current) throw new Error('No context is selected. Name one: planeyard config set-hosting CONTEXT');
    await setHosting(session, current.name);
    if (name === undefined) return;
  }
  const selected = await (name === undefined ? selectHost(session) : selectNamed(session, name, options));
  session.print(`Switched to context ${selected}.`);
}

async function select(session: Session, context: string): Promise<string> {
  await editorOf(session).select(context);
  return context;
}

async function selectHost(session: Session): Promise<string> {
  const context = await openHost(session).then(
    (host) => host.context,
    async (error: unknown) => {
      // Scripts go back to the host in order to install the operator there, and kflex lets them.
      const recorded = session.asKflex && (await hostContextOf(session));
      if (!recorded) throw error;
      session.note(`warning: ${messageOf(error)}`);
      return recorded;
    },
  );
  return select(session, context);
}

/** The reverse of `Subject.key`. */
function subjectOfKey(key: string): Subject {
  const [kind, namespace, name] = key.split('/');
  return Subject.parse(name === undefined ? key : `${kind}/${name}`, { namespace });
}

async function selectNamed(session: Session, name: string, options: CtxOptions): Promise<string> {
  if (name === LOCAL_CONTEXT) return select(session, (await openLocalHost(session)).context);
  const overwrite = options.overwriteExistingContext;
  const known = overwrite ? undefined : (await editorOf(session).contexts()).find((it) => it.name === name);
  // kflex asks the host only for a context that it lacks.
  if (known && (session.asKflex || (!known.owner?.plane && nameProblem(name)))) return select(session, name);

  const host = await openExistingHost(session);
  // A context that was renamed still stands for its plane.
  const key = host && known?.owner?.host === host.id ? known.owner.plane : undefined;
  const subject = key === undefined ? Subject.parse(name, options) : subjectOfKey(key);
  const resource = await host?.client.get<Resource>(subject.ref, { signal: session.signal });
  if (!host || !resource) {
    if (known && key === undefined) return select(session, name);
    throw await subject.notFound(session, host);
  }
  const plane = await waitForKubeconfig(session, host, subject, resource);
  return selectPlaneContext(session, host, subject, plane, {
    name: key === undefined ? subject.contextName : name,
    overwrite,
  });
}
