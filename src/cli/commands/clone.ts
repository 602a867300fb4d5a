import { versionsIn } from '../../backup/header.ts';
import { messageOf } from '../../base/errors.ts';
import { checkName, createWaiting, enterPlane } from '../backups/new-plane.ts';
import { requireStore } from '../backups/options.ts';
import { Restoring } from '../backups/restoring.ts';
import { specOfNewPlane } from '../backups/spec.ts';
import { OperatedPlane } from '../operate.ts';
import type { Session } from '../session.ts';
import { type NamespaceOptions, Subject } from '../subject.ts';

export async function clone(
  session: Session,
  from: string,
  name: string,
  options: NamespaceOptions & { backend?: string },
): Promise<void> {
  const original = await OperatedPlane.find(session, from, options, 'be cloned');
  const { host, resource } = original;
  const { kind, ref, label } = original.subject;
  requireStore(original.subject, resource, 'be cloned', true);
  original.requireAwake();
  const subject = name.includes('/') ? Subject.parse(name, options) : new Subject(kind, name, ref.namespace);
  if (subject.kind !== kind)
    throw new Error(`A clone of ${label} is a ${kind.kind} too. Give it a bare name.`);
  checkName(subject);
  if (await host.client.get(subject.ref, { signal: session.signal }))
    throw new Error(`A plane named ${subject.label} exists already. Choose another name.`);
  const { kubernetes, ...others } = versionsIn(resource.status?.record?.facts);
  if (!kubernetes) throw new Error(`${label} has not started yet, so it has nothing to clone.`);

  const shape = { kind: kind.kind, besideOriginal: true, isClone: true, backend: options.backend };
  const { spec, leftOut } = specOfNewPlane({ ...resource.spec }, { kubernetes, ...others }, shape);
  if (leftOut.length > 0) session.note(`The clone goes without ${leftOut.join(', ')}.`);
  const { metadata, status: first } = await createWaiting(session, host, subject, {
    ...spec,
    restore: { generation: 1, cloneOf: ref.name },
  });
  const restoring = new Restoring(session, host, subject, 1);
  if (first?.restore && Date.parse(first.restore.since) < Date.parse(metadata.creationTimestamp ?? '')) {
    await restoring.withdraw();
    throw new Error(
      `${subject.label} has taken up the data that an earlier plane of its name retained, so it is no clone.`,
    );
  }
  await restoring.done().catch((cause: unknown) => {
    throw new Error(
      `${label} was not cloned: ${messageOf(cause).replace(/\.$/, '')}. See: planeyard describe ${subject.label}`,
      { cause },
    );
  });
  await restoring.withdraw();
  const { status } = await enterPlane(session, host, subject, true);
  session.print(
    `${subject.label} is a clone of ${label}, ready at ${status?.url}, and its context is selected.`,
  );
}
