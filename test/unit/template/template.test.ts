import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { renderObjects, TemplateError, templateProblems } from '../../../src/template/objects.ts';

const SEEDED = { seed: 5, numRuns: 300 };
const MANY = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`V${index}`, 'v']));
const render = async (text: string, variables = {}) => (await renderObjects([{ text }], variables))[0].text;

async function faultOf(templates: object[], variables = {}) {
  try {
    await renderObjects(templates, variables);
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
  return undefined;
}

describe("Go's own output", () => {
  // Recorded from text/template of Go 1.26.8 with its default options. The first line is the data, a map[string]string.
  // Each other is a template with "ok" and its output, or with the step that failed: "parse" or "run".
  const [variables, ...recorded] = readFileSync(new URL('go-output.jsonl', import.meta.url), 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

  const outcomeOf = async (text: string) => {
    if ((await templateProblems([text])).length > 0) return [text, 'parse'];
    return (await faultOf([{ text }], variables))
      ? [text, 'run']
      : [text, 'ok', await render(text, variables)];
  };

  test.for(['ok', 'parse', 'run'])('is ours, for each template whose outcome is %s', async (outcome) => {
    const cases = recorded.filter((line) => line[1] === outcome);
    expect(cases.length).toBeGreaterThan(20);
    expect(await Promise.all(cases.map(([text]) => outcomeOf(text)))).toEqual(cases);
  });
});

describe('an object', () => {
  test('keeps its shape, and a value arrives unchanged, whatever it holds', async () => {
    const pieces = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.constantFrom('"', '\\', '\n', '{{.V}}', '}}', '__proto__'),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(pieces), async (parts) => {
        const V = parts.join('');
        const [rendered] = await renderObjects([{ list: ['<{{.V}}>', 1, null], map: { '{{.V}}': true } }], {
          V,
        });
        expect(rendered.list).toEqual([`<${V}>`, 1, null]);
        expect(Object.entries(rendered.map)).toEqual([[V, true]]);
      }),
      SEEDED,
    );
  });

  test('fails only with an error of ours, whatever its text', async () => {
    const words =
      '{{ }} {{- -}} if else end range with . .V $x := ( ) | " ` printf % 1 define template /* */'.split(' ');
    await fc.assert(
      fc.asyncProperty(fc.array(fc.constantFrom(...words, ' '), { maxLength: 12 }), async (parts) => {
        const text = `{{${parts.join('')}}}`;
        const [problem] = await templateProblems([{ text }]);
        const fault = await faultOf([{ text }], { V: 'v' });
        expect(problem && fault?.message).toBe(problem?.message);
      }),
      SEEDED,
    );
  });

  test('has <no value> for a variable that is not set, and a warning names the template and the field', async () => {
    const warnings: TemplateError[] = [];
    const templates = [{ optional: '{{or .Maybe "x"}}' }, { spec: { args: ['a', 'b\n {{.Gone}}'] } }];
    expect(await renderObjects(templates, {}, { onUnset: (warning) => warnings.push(warning) })).toEqual([
      { optional: 'x' },
      { spec: { args: ['a', 'b\n <no value>'] } },
    ]);
    expect(warnings).toMatchObject([
      { index: 1, path: 'spec.args[1]', message: expect.stringMatching(/line 2.*variable Gone is not set/) },
    ]);
  });

  test('is refused if two keys become one', async () => {
    expect((await faultOf([{ a: 1, '{{.V}}': 2 }], { V: 'a' }))?.message).toMatch(
      /renders the same as the key "a"/,
    );
  });

  const nested = (levels: number) => (levels === 0 ? {} : { in: nested(levels - 1) });
  test.for<[string, object, RegExp]>([
    ['much output', { text: `{{range 5000}}${'x'.repeat(1000)}{{end}}` }, /larger than 4 MiB/],
    ['text that doubles', { text: '{{$x := "x"}}{{range 99}}{{$x = print $x $x}}{{end}}' }, /4 MiB|steps/],
    ['a wide format', { text: '{{printf "%999999s%999999s%999999s%999999s%999999s" 1 2 3 4 5}}' }, /4 MiB/],
    ['an endless loop', { text: '{{range 999999999999}}{{end}}' }, /more than 1,000,000 steps/],
    ['recursion', { text: '{{define "a"}}{{template "a"}}{{end}}{{template "a"}}' }, /100 levels/],
    ['brackets', { text: `{{${'('.repeat(9999)}1${')'.repeat(9999)}}}` }, /100 levels/],
    ['a map that is formatted unseen', { text: '{{range 999}}{{$x := printf "%.0v" $}}{{end}}' }, /steps/],
    ['long chains of fields', { text: `{{range 999}}{{$x := $${'.a'.repeat(9999)}}}{{end}}` }, /steps/],
    ['countless actions in a string', { text: '{{1}}'.repeat(50_000) }, /100,000 words and signs/],
    ['depth', nested(101), /100 levels/],
  ])('is refused for %s', async ([, template, cause]) => {
    expect((await faultOf([template], MANY))?.message).toMatch(cause);
  });

  test('is rendered and checked in turns with other work', async () => {
    const ended: string[] = [];
    await Promise.all([
      render('{{range 400000}}{{$x := 1}}{{end}}').catch(() => ended.push('long')),
      templateProblems(Array(100_000).fill('{{1}}')).then(() => ended.push('wide')),
      render('{{1}}').then(() => ended.push('short')),
    ]);
    expect(ended).toEqual(['short', expect.anything(), expect.anything()]);
  });
});
