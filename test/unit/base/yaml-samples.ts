import fc from 'fast-check';

/** Unquoted scalars, and what kubectl makes of them. */
export const SCALARS = [
  ...['y', 'Y', 'yes', 'Yes', 'ON', 'True'].map((text) => [text, true]),
  ...['n', 'no', 'NO', 'off', 'FALSE'].map((text) => [text, false]),
  ...['', '~', 'null', 'NULL'].map((text) => [text, null]),
  ...[
    'yEs',
    'nULL',
    '2001-01-01',
    '2001-01-01T10:00:00Z',
    '1:30',
    '1.2.3',
    '.',
    '_1',
    '._5',
    '0x',
    '1e999',
    'e3',
    '=',
    '0b2',
  ].map((text) => [text, text]),
  ['0644', 420],
  ['0o644', 420],
  ['-0644', -420],
  ['089', 89],
  ['0x1F', 31],
  ['0b101', 5],
  ['1_000', 1000],
  ['+1', 1],
  ['-0', 0],
  ['1.30', 1.3],
  ['1.', 1],
  ['.5', 0.5],
  ['1e3', 1000],
  ['1234e56', 1234e56],
  ['!!str 1', '1'],
  ['!!int "3"', 3],
  ['!!binary aGk=', 'hi'],
  ['!custom 12', '12'],
  ['"yes"', 'yes'],
];

const fragments = [
  ...Array.from('0189_.-+eExXob:# \t\n\r"\'\\|>*&!%@`,[]{}?~<y\x00\x1b\x7f\x85\xa0\u2028\ufeff\uffffé😀'),
  '<<',
  '---',
  '...',
  'no',
  'null',
  '.inf',
];
const text = fc.oneof(
  fc.constantFrom(...SCALARS.map(([written]) => written)),
  fc.string({ unit: fc.constantFrom(...fragments), maxLength: 6 }),
  fc.string({ unit: fc.constantFrom('a', 'word ', '\n', ' ', '\t', '#', ': '), maxLength: 40, size: 'max' }),
);

/** JSON values that are hard to write as YAML. */
export const awkwardValue = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    { arbitrary: text, weight: 6 },
    fc.constantFrom(null, true, false, 0.1, 1e21, 1e-7, Number.MAX_SAFE_INTEGER),
    fc.integer(),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(text, tie('value'), { maxKeys: 4, noNullPrototype: true }),
  ),
})).value;
