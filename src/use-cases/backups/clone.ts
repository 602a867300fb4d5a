import { messageOf } from '../../base/errors.ts';
import type { Call } from '../call.ts';
import { OperatedPlane } from '../operate.ts';
import { loadFactReader } from '../record.ts';
import { type Labelled, type NamespaceOptions, type Resource, Subject } from '../subject.ts';
import { checkName, createWaiting, enterPlane } from './new-plane.ts';
import { requireStore } from './options.ts';
import { Restoring } from './restoring.ts';
import { specOfNewPlane } from './spec.ts';

export interface CloneOptions extends NamespaceOptions {
  backend?: string;
  /** Whether its context is selected. It is when unset. */
  select?: boolean;
}

/** Returns once the clone is Ready and its context is selected. */
export async function clone(
  call: Call,
  from: string,
  name: string,
  options: CloneOptions,
): Promise<Labelled & { original: string; plane: Resource }> {
  const original = await OperatedPlane.find(call, from, options, 'be cloned');
  const { host, resource } = original;
  const { kind, ref, label } = original.subject;
  requireStore(original.subject, resource, 'be cloned', true);
  const subject = name.includes('/') ? Subject.parse(name, options) : new Subject(kind, name, ref.namespace);
  if (subject.kind !== kind)
    throw new Error(`A clone of ${label} is a ${kind.kind} too. Give it a bare name.`);
  checkName(subject);
  if (await host.client.get(subject.ref, { signal: call.signal }))
    throw new Error(`A plane named ${subject.label} exists already. Choose another name.`);
  const { kubernetes, ...others } = (await loadFactReader())(resource).versions;
  if (!kubernetes) throw new Error(`${label} has not started yet, so it has nothing to clone.`);

  const shape = { kind: kind.kind, besideOriginal: true, isClone: true, backend: options.backend };
  const { spec, leftOut } = specOfNewPlane({ ...resource.spec }, { kubernetes, ...others }, shape);
  if (leftOut.length > 0) call.note(`The clone goes without ${leftOut.join(', ')}.`);
  const { metadata, status: first } = await createWaiting(call, host, subject, {
    ...spec,
    restore: { generation: 1, cloneOf: ref.name },
  });
  const restoring = new Restoring(call, host, subject, 1);
  if (first?.restore && Date.parse(first.restore.since) < Date.parse(metadata.creationTimestamp ?? '')) {
    await restoring.withdraw();
    throw new Error(
      `${subject.label} uses the data that an earlier plane of its name retained, so it is not a clone.`,
    );
  }
  await restoring.done().catch((cause: unknown) => {
    throw new Error(
      `${label} was not cloned: ${messageOf(cause).replace(/\.$/, '')}. See: planeyard describe ${subject.label}`,
      { cause },
    );
  });
  await restoring.withdraw();
  return {
    label: subject.label,
    original: label,
    plane: await enterPlane(call, host, subject, options.select ?? true),
  };
}
