import { execFileSync } from 'node:child_process';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { toYaml } from '../../../src/base/yaml.ts';
import { readManifests } from '../../../src/use-cases/manifests/read-manifests.ts';
import { havePrograms, programPath } from '../../support/programs.ts';
import { awkwardValue, SCALARS } from '../../unit/base/yaml-samples.ts';

function readByKubectl(input) {
  const args = ['patch', '--local', '--type=merge', '--patch={}', '--output=json', '--filename=-'];
  const output = execFileSync(programPath('kubectl'), args, {
    input,
    encoding: 'utf8',
    env: { KUBECONFIG: '/dev/null' },
    maxBuffer: 1 << 26,
  });
  return output.split(/^(?=\{)/m).map((text) => JSON.parse(text));
}

async function readByUs(input) {
  const manifests = await readManifests(['-'], { stdin: Readable.from([Buffer.from(input)]) });
  return manifests.map(({ object }) => object);
}

const object = (name) => ({ apiVersion: 'v1', kind: 'Thing', metadata: { name } });
const yaml = (name) => toYaml(object(name));
const json = (name) =>
  JSON.stringify({ ...object(name), text: '😀/' }, null, '\t').replace('😀/', '\\ud83d\\ude00\\/');
const list = (kind, ...items) => toYaml({ apiVersion: 'v1', kind, items });

describe.skipIf(!havePrograms)('against real kubectl', () => {
  it('the table of scalars is what kubectl reads', () => {
    const [{ values }] = readByKubectl(
      `${yaml('a')}values:\n${SCALARS.map(([text]) => `- ${text}\n`).join('')}`,
    );
    expect(values).toEqual(SCALARS.map(([, value]) => value));
  });

  const numberLike = fc.string({
    unit: fc.constantFrom(...Array.from('0011789_.eExXoOaf'), 'e-', 'e+'),
    minLength: 1,
    maxLength: 5,
  });
  const numbers = fc.sample(fc.tuple(fc.constantFrom('', '', '+', '-'), numberLike), {
    seed: 1,
    numRuns: 2000,
  });
  it.each([
    [
      'things that look like numbers',
      `${yaml('a')}values:\n${numbers.map((parts) => `- ${parts.join('')}\n`).join('')}`,
    ],
    [
      'keys, merges and blocks',
      `${yaml('a')}keys: {on: a, 0x10: b, 1.50: c, "<<": d}\nx: &x {a: 1, b: 1}\nz: &z {a: 2, c: 2}\nmerged: {a: 0, <<: [*x, *z], b: 0}\ntext: >-\n  one\n  two\n\n  three\nargs: [\n  a,\n]\n`,
    ],
    [
      'a BOM, CRLF and empty documents',
      `\ufeff---\n# none\n---\n${yaml('a')}text: |\n  one\n--- # next\n${yaml('b')}---\n`.replaceAll(
        '\n',
        '\r\n',
      ),
    ],
    ['UTF-16', Buffer.from(`\ufeff${yaml('é')}`, 'utf16le')],
    [
      'lists',
      `${list('List', object('a'), object('b'))}---\n${list('ThingList', { metadata: { name: 'c' } })}`,
    ],
    ['concatenated, tab-indented JSON', `${json('a')}${json('b')}\n${json('c')}\n`],
  ])('we read %s as it does', async (_, input) => {
    // Through JSON, where -0 is 0.
    const plain = (value) => JSON.parse(JSON.stringify(value));
    expect(plain(await readByUs(input))).toEqual(plain(readByKubectl(input)));
  });

  it('it reads back what we write', () => {
    const written = { ...object('a'), values: fc.sample(awkwardValue, { seed: 1, numRuns: 2000 }) };
    expect(readByKubectl(toYaml(written))).toEqual([written]);
  });
});
