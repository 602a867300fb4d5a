import { describe, expect, test } from 'vitest';
import { Stalled, Waiting } from '../../../src/engine/errors.ts';
import { REVISION_ANNOTATION } from '../../../src/runtime/pods/pod-template.ts';
import { Replacement } from '../../../src/runtime/pods/replacement.ts';
import { deploymentOf } from '../../../src/runtime/pods/workloads.ts';

const deployment = (annotations: object, image: string): any => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'agent', generation: 1 },
  spec: { replicas: 1, template: { metadata: { annotations }, spec: { containers: [{ image }] } } },
});
const counting = (object, replicas: number, availableReplicas: number): any => ({
  ...object,
  status: { observedGeneration: 1, replicas, updatedReplicas: 1, availableReplicas },
});
const readyFor = (seconds: number): any => ({
  status: {
    conditions: [
      {
        type: 'Ready',
        status: 'True',
        lastTransitionTime: new Date(Date.now() - seconds * 1000).toISOString(),
      },
    ],
  },
});

const THEIRS = deployment({}, 'theirs');
const OURS = deployment({ [REVISION_ANNOTATION]: 'one' }, 'ours');
const ON_TRIAL = Replacement.of(counting(THEIRS, 1, 1), 'one', [])!.onTrial(OURS);

/** From what is stored alone, as after a restart of the operator. */
const judge = (stored, why, pods = []) => Replacement.of(stored, 'one', pods)!.judge(OURS, stored, pods, why);

describe("replacing another operator's pods", () => {
  test('has no way back to pods that were stopped or broken', () => {
    const stopped = { ...THEIRS, spec: { ...THEIRS.spec, replicas: 0 } };
    expect(Replacement.of(counting(stopped, 1, 1), 'one', [])).toBeUndefined();
    expect(Replacement.of(counting(THEIRS, 1, 0), 'one', [])).toBeUndefined();
  });

  test('has a way back to pods that are unready for a moment', () => {
    const unready = counting(THEIRS, 1, 0);
    unready.status.conditions = [{ type: 'Progressing', status: 'True', reason: 'NewReplicaSetAvailable' }];
    expect(Replacement.of(unready, 'one', [])).toBeDefined();
  });

  test('says that theirs serve while ours fail beside them', () => {
    const { error, back } = judge(counting(ON_TRIAL, 2, 1), new Stalled('CrashLoop', 'it exited'));
    expect([error.message, back]).toEqual([
      "it exited. The earlier operator's pods go on running.",
      undefined,
    ]);
  });

  test('gives ours time to start once theirs are gone', () => {
    expect(judge(counting(ON_TRIAL, 1, 0), new Waiting('Starting', 'soon')).back).toBeUndefined();
  });

  test.for([
    [new Stalled('CrashLoop', 'it exited'), []],
    [new Waiting('ImagePull', 'no such image'), []],
    [
      new Waiting('Restarting', 'the leader exited'),
      [{ status: { containerStatuses: [{ restartCount: 2 }] } }],
    ],
  ] as const)('goes back after %s, until something changes', ([why, pods]) => {
    const { error, back } = judge(counting(ON_TRIAL, 1, 0), why, pods);
    expect(error).toMatchObject({ reason: 'TakeoverFailed', message: expect.stringContaining(why.message) });
    expect(back.spec).toEqual(THEIRS.spec);

    expect(() => Replacement.of(counting(back, 1, 0), 'one', [])).toThrow(error.message);
    const later = Date.now() + 600_000;
    expect(() => Replacement.of(counting(back, 1, 1), 'one', [], later)).toThrow(error.message);
    expect(Replacement.of(counting(back, 1, 1), 'two', [], later)).toBeDefined();
    // Their pod restarts, long after.
    expect(() => Replacement.of(counting(back, 1, 0), 'one', [], later)).toThrow(error.message);
  });

  test("brings a StatefulSet's pods back though some of them still run, and leaves its size alone", () => {
    const [theirs, ours] = [THEIRS, OURS].map((it) => ({ ...it, kind: 'StatefulSet' }));
    const stored = counting(Replacement.of(counting(theirs, 3, 3), 'one', [])!.onTrial(ours), 3, 2);
    const grown = { ...ours, spec: { ...ours.spec, replicas: 5 } };
    const after = (why, pods = []) =>
      Replacement.of(stored, 'one', pods)!.judge(grown, stored, pods, why).back;
    const starting = new Waiting('Starting', 'soon');
    const unreadyFor = (seconds: number): any => ({
      metadata: { creationTimestamp: new Date(Date.now() - seconds * 1000).toISOString() },
    });
    expect(after(starting, [unreadyFor(20)])).toBeUndefined();
    expect(after(starting, [unreadyFor(200)])).toBeDefined();
    expect(after(new Waiting('Unschedulable', 'no room')).spec).toEqual({ ...THEIRS.spec, replicas: 5 });
  });

  test("takes no way back from a user's annotations", () => {
    const pod = { annotations: { ...(ON_TRIAL.metadata.annotations as object), note: 'a' } };
    const { metadata } = deploymentOf(
      { name: 'a', pod } as any,
      {} as any,
      { metadata: {} } as any,
      undefined,
      undefined,
    );
    expect(metadata.annotations).toEqual({ note: 'a' });
  });

  test('ends when ours have lasted, or the user edits them', () => {
    const rolledOut = counting(ON_TRIAL, 1, 1);
    expect(Replacement.of(rolledOut, 'one', [readyFor(20)])).toBeDefined();
    expect(Replacement.of(rolledOut, 'one', [readyFor(200)])).toBeUndefined();
    expect(Replacement.of(rolledOut, 'two', [])).toBeUndefined();
    expect(Replacement.of(counting(ON_TRIAL, 2, 1), 'two', [])).toBeDefined();
  });
});
