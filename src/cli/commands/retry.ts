import { CONTROL_PLANE_KIND } from '../../apis/catalog.ts';
import type { ControlPlane } from '../../apis/control-plane/control-plane-schema.ts';
import type { Session } from '../session.ts';
import { findResource, Subject } from '../subject.ts';
import { waitForReady } from '../wait.ts';

export async function retry(session: Session, name: string, named: string[]): Promise<void> {
  const subject = new Subject(CONTROL_PLANE_KIND, name);
  const { host, resource } = await findResource(session, subject);
  const { spec, status } = resource as ControlPlane;
  const listed = [
    spec.postCreateHook || [],
    spec.postCreateHooks?.map(({ hookName }) => hookName) ?? [],
  ].flat();
  const stranger = named.find((hook) => !listed.includes(hook));
  if (stranger) throw new Error(`${name} has no hook ${stranger}. It has ${listed.join(', ') || 'none'}.`);
  const failed = listed.filter((hook) =>
    status?.hooks?.some((it) => it.name === hook && it.state === 'Failed'),
  );
  const hooks = named.length > 0 ? named : failed;
  if (hooks.length === 0) throw new Error(`No hook of ${name} has failed. Name the one to run again.`);

  const now = new Date().toISOString();
  const hookRetries = Object.fromEntries(hooks.map((hook) => [hook, now]));
  await host.client.patch(subject.ref, { spec: { hookRetries } }, { signal: session.signal });
  await waitForReady(session, host, subject);
  session.print(`${name} has applied ${hooks.join(', ')} again.`);
}
