import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseYamlDocuments, toYaml, YamlError } from '../../../src/base/yaml.ts';
import { awkwardValue, SCALARS } from './yaml-samples.ts';

describe('parseYamlDocuments', () => {
  it('reads scalars as kubectl does', () => {
    const read = SCALARS.map(([text]) => [text, parseYamlDocuments(`a: ${text}`)[0].a]);
    expect(read).toEqual(SCALARS);
  });

  it('leaves out empty documents', () => {
    expect(parseYamlDocuments('---\n# none\n---\na: 1\n---\n---\nb: 2\n...\n')).toEqual([{ a: 1 }, { b: 2 }]);
  });

  it('expands many uses of an anchor, each to a copy of its own', () => {
    const [{ uses }] = parseYamlDocuments(`base: &a {x: 1}\nuses: [${'*a,'.repeat(500)}]`);
    expect(new Set(uses).size).toBe(500);
    expect(uses[499]).toEqual({ x: 1 });
  });

  it('keeps __proto__ as data', () => {
    expect(JSON.stringify(parseYamlDocuments('__proto__: {a: 1}'))).toBe('[{"__proto__":{"a":1}}]');
  });

  it("takes the largest int64 as a schema's bound", () => {
    expect(parseYamlDocuments('maximum: 9223372036854775807')).toEqual([{ maximum: 2 ** 63 }]);
  });

  const laughs = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
  it.each([
    ['a: 1\nb: 2\na: 3', 'line 3: this key repeats'],
    ['yes: 1\n"true": 2', 'line 2: this key repeats'],
    ['a:\n\tb: 1', 'line 2: YAML cannot be indented with tabs'],
    ['a: 1\n---\nb: *secret', 'line 3: this alias has no anchor'],
    ['a: &a [*a]', 'no anchor'],
    ['a: |secret', 'line 1: this is not valid'],
    ['a: "secret\\q"', 'line 1: a backslash'],
    ['a: .inf', 'no infinity'],
    ['a: 9007199254740993', 'would lose digits'],
    ['a: {{ .Name }}', 'template'],
    ['```yaml\na: 1\n```', 'line 1: this is a Markdown code fence'],
    ['// note\n{\n"a": 1}', 'line 1: neither JSON nor YAML has this kind of comment'],
    ['a:\u00a01\nb: 2', 'line 1: this line has a no-break space'],
    ['<<: 1', '<< takes a map'],
    [['k0: &a0 x', ...laughs].join('\n'), 'aliases expand past 16 MiB'],
    [`a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(200)}]`, 'aliases expand past 16 MiB'],
    ['['.repeat(4_000_000), 'nested more than 200 deep'],
    ['- '.repeat(2_000_000), 'nested more than 200 deep'],
  ])('refuses bad input, without quoting it (%#)', (text, message) => {
    expect(() => parseYamlDocuments(text)).toThrow(message);
    expect(() => parseYamlDocuments(text)).not.toThrow('secret');
  });

  it('answers any text with values or a YamlError', () => {
    const soup = fc.string({
      unit: fc.constantFrom(...Array.from('a:-?[]{},#|>"\'! \t\n'), ': ', '&a ', '*a', '<<', '---\n'),
      maxLength: 12,
    });
    const property = fc.property(soup, (text) => {
      try {
        return Array.isArray(parseYamlDocuments(text));
      } catch (error) {
        if (error instanceof YamlError) return true;
        throw error;
      }
    });
    expect(fc.check(property, { seed: 1, numRuns: 2000 }).counterexample).toBeNull();
  });
});

describe('toYaml', () => {
  it('writes what reads back the same', () => {
    const property = fc.property(awkwardValue, (value) => {
      expect(parseYamlDocuments(toYaml({ value }))).toEqual([{ value }]);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it('makes no anchors, folds no lines and leaves out undefined', () => {
    const shared = { long: 'word '.repeat(40).trim() };
    expect(toYaml({ a: shared, b: shared, c: undefined, d: 'one\ntwo\n' })).toBe(
      `a:\n  long: ${shared.long}\nb:\n  long: ${shared.long}\nd: |\n  one\n  two\n`,
    );
  });
});
