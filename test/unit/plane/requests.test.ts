import { expect, test } from 'vitest';
import { Graph } from '../../../src/engine/graph.ts';
import type { PlaneEnvironment } from '../../../src/parts/environment.ts';
import { addRequests } from '../../../src/plane/operations/requests.ts';

/** Gives the plane one spec after another, as reconciles would, and keeps its facts. */
function planeWith(facts: Record<string, string> = {}, status: object = {}) {
  return (spec: object) => {
    const graph = new Graph<PlaneEnvironment>();
    const plane: any = { spec, status: { ...status, record: { facts: { ...facts } } } };
    const asked = addRequests(graph, plane);
    const scope: any = { remember: async (name: string, value: string) => (facts[name] = value) };
    for (const part of graph.parts.values()) void part.converge(scope);
    return { ...asked, wrote: graph.parts.size > 0 };
  };
}

const KINDS = {
  backup: (generation?: number, backup?: number) => ({ backup: { generation }, requests: { backup } }),
  certificates: (generation?: number, certificates?: number) => ({
    certificates: { generation },
    requests: { certificates },
  }),
  ca: (caGeneration?: number, ca?: number) => ({ certificates: { caGeneration }, requests: { ca } }),
  restore: (generation?: number, command?: number) => ({
    restore: generation && { generation, from: 'a.backup' },
    requests: { restore: command && { generation: command } },
  }),
};

test.each(Object.entries(KINDS))(
  '%s: each request of a manifest and a command counts once',
  (kind, specOf) => {
    const pass = planeWith({ 'kubernetes.version': '1.34.3' });
    const steps: [generation: number | undefined, command: number | undefined, count: number][] = [
      [undefined, undefined, 0],
      [undefined, 1, 1],
      [undefined, 2, 2],
      [1, 2, 3],
      [1, 2, 3],
      [1, 4, 4],
      [2, 4, 5],
      // A revert, a replacement that drops the commands' field, and the same manifest again.
      [1, 4, 5],
      [undefined, undefined, 5],
      [2, undefined, 5],
      // Both in one reconcile.
      [3, 6, 7],
      [20, 6, 20],
    ];
    for (const [generation, command, count] of steps) {
      expect(pass(specOf(generation, command)).counts[kind], `${generation} ${command}`).toBe(count);
      expect(pass(specOf(generation, command))).toMatchObject({ counts: { [kind]: count }, wrote: false });
    }
  },
);

test('a plane that nothing was asked of records nothing', () => {
  expect(planeWith()({ backup: { keep: 2 } })).toMatchObject({ backup: { keep: 2 }, wrote: false });
});

test("the later restore holds, and a manifest's does not come back after a command's", () => {
  const pass = planeWith();
  const restore = { generation: 1, from: 'a.backup' };
  expect(pass({ restore }).restore).toEqual(restore);
  expect(pass({ restore, requests: { restore: { generation: 2 } } }).restore).toEqual({ generation: 2 });
  expect(pass({ restore }).restore).toBeUndefined();
  // Its generation is below the count, so the restore reports it as ignored.
  expect(pass({ restore: { ...restore, from: 'b.backup' } }).restore).toMatchObject({ generation: 1 });
  const again = { restore: { ...restore, generation: 2 }, requests: { restore: { generation: 2 } } };
  expect(pass(again).restore).toEqual({ ...restore, generation: 3 });
});

test('what release 0.1.0 carried out is not repeated, and the next generation of a manifest is not lost', () => {
  const done = { generation: 2, phase: 'Done', since: '2027-01-01T00:00:00Z' };
  const facts = () => ({
    'backup.record': '{"generation":2}',
    'certificates.generation': '2',
    'restore.record': JSON.stringify(done),
  });
  for (const [kind, specOf] of Object.entries(KINDS)) {
    // A command raised each to 2, and Git put 1 back.
    const pass = planeWith(facts(), { rotation: { caGeneration: 2 } });
    expect([1, 2].map((generation) => pass(specOf(generation)).counts[kind])).toEqual([2, 3]);
    expect(planeWith(facts(), { rotation: { caGeneration: 2 } })(specOf(2)).counts[kind]).toBe(2);
  }
  const pass = planeWith(facts());
  pass({});
  expect(pass(KINDS.restore(1)).counts.restore).toBe(2);
});

test("a manifest's first restore is not run over a plane that a command has just restored anew", () => {
  const pass = planeWith();
  expect(pass(KINDS.restore(undefined, 1)).counts.restore).toBe(1);
  expect(pass(KINDS.restore(1, 1))).toMatchObject({ counts: { restore: 1 }, restore: { generation: 1 } });
  expect(pass(KINDS.restore(1, 1)).restore?.from).toBeUndefined();
  expect(pass(KINDS.restore(2)).restore).toEqual({ generation: 2, from: 'a.backup' });
});
