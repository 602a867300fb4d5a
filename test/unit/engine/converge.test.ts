import { describe, expect, test, vi } from 'vitest';
import { Stalled, Waiting } from '../../../src/engine/errors.ts';
import { Graph } from '../../../src/engine/graph.ts';
import { Ledger } from '../../../src/engine/ledger.ts';
import { convergeGraph } from '../../../src/engine/converge.ts';

const item = (name: string, more = {}) => ({ target: 'test', kind: 'Thing', name, ...more });
const entry = (name: string, part: string, depth = 0, more = {}) => ({ ...item(name, more), part, depth });
const part = (name: string, converge = (_context): unknown => undefined, more = {}) => ({
  name,
  summary: name,
  converge,
  ...more,
});
const throwing = (error: Error) => () => Promise.reject(error);
const waiting = throwing(new Waiting('Later', 'not yet'));

async function pass(
  build,
  { inventory = [], store = async (_content) => {}, remove = async (_item) => {} } = {},
) {
  const graph = new Graph();
  build(graph);
  const ledger = new Ledger({ inventory }, store);
  const removed: string[] = [];
  const env = { remove: (it) => remove(it).then(() => void removed.push(it.name)) };
  const result = await convergeGraph(graph, { env, ledger, signal: new AbortController().signal });
  const states = Object.fromEntries(result.parts.map(({ name, state }) => [name, state]));
  return { ...result, states, removed, inventory: ledger.content.inventory };
}

describe('converging', () => {
  test("a part's own condition outlasts a group that has none", async () => {
    const { parts } = await pass((graph) => {
      const add = () =>
        [part('core'), part('extra', waiting, { condition: 'ExtraReady' })].map((it) => graph.add(it));
      expect(graph.group(add)).toEqual([{ name: 'core' }]);
    });
    expect(parts.map(({ condition }) => condition)).toEqual([undefined, 'ExtraReady']);
  });

  test('runs parts side by side, each as soon as its own needs hold', async () => {
    let finishSlow;
    const { states } = await pass((graph) => {
      graph.add(part('slow', () => new Promise((resolve) => (finishSlow = resolve))));
      graph.add(part('after-quick', () => finishSlow(), { needs: [graph.add(part('quick'))] }));
    });
    expect(states).toEqual({ slow: 'Ready', quick: 'Ready', 'after-quick': 'Ready' });
  });

  test('tells the three kinds of failure apart, and blocks only what depends on one', async () => {
    const never = vi.fn();
    const { states, parts } = await pass((graph) => {
      const [waits, fine] = [graph.add(part('waits', waiting)), graph.add(part('fine'))];
      graph.add(part('stalls', throwing(new Stalled('Bad', 'fix it'))));
      graph.add(part('fails', throwing(new Error('boom'))));
      graph.add(part('blocked', never, { needs: [waits, fine] }));
    });
    expect(states).toEqual({
      waits: 'Waiting',
      fine: 'Ready',
      stalls: 'Stalled',
      fails: 'Retrying',
      blocked: 'Blocked',
    });
    expect(parts.at(-1)).toMatchObject({ message: 'waits for waits', needs: ['waits', 'fine'] });
    expect(never).not.toHaveBeenCalled();
  });

  test('runs a repair after the part that it repairs, and tells it how that has fared', async () => {
    const { outputOf, parts } = await pass((graph) => {
      const broken = graph.add(part('broken', throwing(new Stalled('Lost', 'it is gone.'))));
      graph.explain(broken, (error) => (error.message += ' Restore it.'));
      graph.add(part('repair', (context) => context.stateOf(broken).reason, { after: [broken] }));
    });
    expect(outputOf({ name: 'repair' })).toBe('Lost');
    expect(parts[0].message).toBe('it is gone. Restore it.');
  });

  test('starts an overlapping part once the other is under way', async () => {
    const { states } = await pass((graph) => {
      const begun = graph.add(part('begun', throwing(new Waiting('Starting', '', { underway: true }))));
      graph.add(part('overlaps', undefined, { overlaps: [begun] }));
      graph.add(part('needs', undefined, { needs: [begun] }));
      graph.add(part('too-early', undefined, { overlaps: [graph.add(part('idle', waiting))] }));
    });
    expect(states).toMatchObject({ overlaps: 'Ready', needs: 'Blocked', 'too-early': 'Blocked' });
  });

  test('hands outputs only to parts that need them', async () => {
    const { outputOf, parts } = await pass((graph) => {
      const source = graph.add(part('source', () => 20));
      graph.add(part('user', ({ use }) => use(source) + 1, { needs: [source] }));
      graph.add(part('stranger', ({ use }) => use(source)));
    });
    expect(outputOf({ name: 'user' })).toBe(21);
    expect(parts.at(-1)?.message).toContain('without needing it');
  });

  test('waits for an expansion, and reports only its unready parts', async () => {
    const expand = (more, names) =>
      names.forEach((name) => more.add(part(name, name === 'b' ? waiting : undefined)));
    const { states } = await pass((graph) => {
      graph.add(
        part('next', undefined, { needs: [graph.add(part('tarball', () => ['a', 'b'], { expand }))] }),
      );
    });
    expect(states).toEqual({ 'tarball/b': 'Waiting', tarball: 'Blocked', next: 'Blocked' });
  });

  test('asks to be woken at the earliest time', async () => {
    const { wakeAt } = await pass((graph) => {
      for (const time of [30, 10, 20])
        graph.add(part(`${time}`, (context) => context.wakeAt(new Date(time))));
    });
    expect(wakeAt).toEqual(new Date(10));
  });

  test('a graph refuses a repeated name and a stranger', () => {
    const graph = new Graph();
    graph.add(part('a'));
    expect(() => graph.add(part('a'))).toThrow('Two parts');
    expect(() => graph.add(part('b', undefined, { needs: [{ name: 'c' }] }))).toThrow('not in its graph');
  });
});

describe('the inventory', () => {
  test('is stored before a thing is made, and nothing is made if it cannot be', async () => {
    const steps: string[] = [];
    const build = (graph) =>
      graph.add(part('maker', ({ own }) => own(item('x')).then(() => steps.push('made'))));
    await pass(build, { store: async ({ inventory }) => void steps.push(`stored ${inventory[0].name}`) });
    const { states } = await pass(build, { store: throwing(new Error('disk full')) });
    expect(steps).toEqual(['stored x', 'made']);
    expect(states).toEqual({ maker: 'Retrying' });
  });

  test('loses what a finished or vanished part no longer claims, deepest first, but never data', async () => {
    const inventory = [
      entry('kept', 'a'),
      entry('dropped', 'a'),
      entry('deep', 'gone', 2),
      entry('middle', 'gone', 1),
      entry('data', 'gone', 0, { holdsData: true }),
    ];
    const result = await pass((graph) => graph.add(part('a', ({ own }) => own(item('kept')))), { inventory });
    expect(result.removed).toEqual(['deep', 'middle', 'dropped']);
    expect(result.inventory.map(({ name }) => name)).toEqual(['kept', 'data']);
  });

  test('keeps the things of parts that failed, were blocked or did not expand', async () => {
    const inventory = [entry('1', 'fails'), entry('2', 'blocked'), entry('3', 'fails/child')];
    const build = (graph) => {
      graph.add(part('blocked', undefined, { needs: [graph.add(part('fails', waiting, { expand() {} }))] }));
    };
    expect(await pass(build, { inventory })).toMatchObject({ removed: [], inventory });
  });

  test('follows a thing that moves to another part', async () => {
    const build = (graph) => graph.add(part('new', ({ own }) => own(item('x'))));
    expect(await pass(build, { inventory: [entry('x', 'old')] })).toMatchObject({
      removed: [],
      inventory: [entry('x', 'new')],
    });
  });

  test('stops removing at a thing that lingers, and says so', async () => {
    const inventory = [entry('base', 'gone'), entry('slow', 'gone', 1), entry('quick', 'gone', 1)];
    const result = await pass(() => {}, {
      inventory,
      remove: async ({ name }) => (name === 'slow' ? waiting() : undefined),
    });
    expect(result).toMatchObject({
      removed: ['quick'],
      states: { pruning: 'Waiting' },
      inventory: inventory.slice(0, 2),
    });
  });
});
