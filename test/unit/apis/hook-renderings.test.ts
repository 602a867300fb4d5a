import { expect, onTestFinished, test, vi } from 'vitest';
import { Renderings } from '../../../src/apis/control-plane/hooks/renderings.ts';
import { usesOf } from '../../../src/apis/control-plane/hooks/uses.ts';
import { configMap, hookOf, hostPlane } from '../../support/hooks.ts';

// Each round costs some 200 steps, and little time.
const loop = (rounds: number) => `{{range ${rounds}}}{{$x := printf "%v" 1.5}}{{end}}{{.V}}`;
const RUNAWAY = loop(999_999);
const OWN_LIMIT = { message: expect.stringContaining('more than 1,000,000 steps') };
const PLANES_LIMIT = {
  message: expect.stringMatching(/together take more than 3,000,000 steps.* bad\d takes/),
};

/** One reconcile. Gives each hook's text, or its error. */
function reconcile(renderings: Renderings, texts: Record<string, string>, spec = {}) {
  const plane: any = hostPlane('a', Object.keys(texts), { globalVars: { V: 'v' }, ...spec });
  const find = (name: string): any =>
    hookOf(name, [configMap('a', { text: texts[name] })], {}, { generation: texts[name].length });
  const uses = usesOf(plane, find);
  renderings.follow(plane, uses);
  const render = async (use) => ((await renderings.render(plane, use, use.hook)).objects[0].data as any).text;
  return Promise.all(uses.map((use) => render(use).catch((error) => error)));
}

const runaways = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`bad${n}`, RUNAWAY]));

test('one runaway hook leaves room for the others', async () => {
  expect(await reconcile(new Renderings(), { bad0: RUNAWAY, good: '{{.V}}' })).toMatchObject([
    OWN_LIMIT,
    'v',
  ]);
});

test('twenty share one budget, and no failure is rendered again for an edit of something else', async () => {
  const renderings = new Renderings();
  const first = await reconcile(renderings, runaways(20));
  expect(first.slice(0, 2)).toMatchObject([OWN_LIMIT, OWN_LIMIT]);
  expect(first.slice(3)).toMatchObject(Array(17).fill(PLANES_LIMIT));
  const second = await reconcile(renderings, runaways(20), { ttl: '1h' });
  for (const [index, error] of second.entries()) expect(error).toBe(first[index]);
});

test('a hook that had no room is rendered once the others are mended', async () => {
  const renderings = new Renderings();
  expect((await reconcile(renderings, { ...runaways(3), good: '{{.V}}' }))[3]).toMatchObject(PLANES_LIMIT);
  expect(await reconcile(renderings, { ...runaways(3), bad0: 'a', bad1: 'b', good: '{{.V}}' })).toMatchObject(
    ['a', 'b', OWN_LIMIT, 'v'],
  );
});

test('a hook that is done gives its share back', async () => {
  const renderings = new Renderings();
  const texts = { bad0: loop(4000), bad1: loop(4000), bad2: loop(4000), bad3: loop(4000) };
  expect(await reconcile(renderings, texts)).toMatchObject(['v', 'v', 'v', PLANES_LIMIT]);
  renderings.forget('bad0');
  const plane: any = hostPlane('a', [], { globalVars: { V: 'v' } });
  const hook: any = hookOf('bad3', [configMap('a', { text: texts.bad3 })]);
  expect(await renderings.render(plane, { name: 'bad3', dependsOn: [] }, hook)).toMatchObject({
    objects: [{ data: { text: 'v' } }],
  });
});

test('a costly result is rendered again for a new variable', async () => {
  const renderings = new Renderings();
  expect(await reconcile(renderings, { a: loop(1000) })).toEqual(['v']);
  expect(await reconcile(renderings, { a: loop(1000) }, { globalVars: { V: 'w' } })).toEqual(['w']);
});

test('long rendering frees the worker, and wakes the plane when it ends', async () => {
  const wake = vi.fn();
  const renderings = new Renderings(wake);
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  await reconcile(renderings, runaways(1));
  const woken = new Promise((resolve) => wake.mockImplementation(resolve));
  const outcomes = reconcile(renderings, runaways(2));
  vi.advanceTimersByTime(1000);
  expect((await outcomes)[1]).toMatchObject({ reason: 'Rendering' });
  await woken;
  expect(await reconcile(renderings, runaways(2))).toMatchObject([OWN_LIMIT, OWN_LIMIT]);
});
