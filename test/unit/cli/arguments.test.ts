import fc from 'fast-check';
import { expect, it } from 'vitest';
import { spelledOut } from '../../../src/cli/arguments.ts';
import { kflexContexts, kflexPlanes } from '../../../src/cli/kflex-output.ts';
import { createProgram } from '../../../src/cli/program.ts';

const program = createProgram(import.meta.url, true);

it.each([
  ['create a -t=k8s --chatty-status=false', 'create a --type=k8s --no-chatty-status'],
  ['-s=0 -k ctx ls -o yaml', '--no-chatty-status --kubeconfig ctx ls --output yaml'],
  ['ctx -o demo', 'ctx --overwrite-existing-context demo'],
  ['ctx list -o json', 'ctx list --output json'],
  ['ctx delete a --force=true', 'ctx delete a --force'],
  ['ctx delete a --force=false', 'ctx delete a'],
  ['ctx delete a --force=perhaps', 'ctx delete a --force=perhaps'],
  ['create -- -t=k8s', 'create -- -t=k8s'],
])('spells out %s', (typed, expected) => {
  expect(spelledOut(program, typed.split(' ')).join(' ')).toBe(expected);
});

it("leaves a flag's value as it is", () => {
  const values = fc.oneof(fc.string(), fc.constantFrom('--', '-s=false', 'ctx', 'a=b\n-t=c'));
  fc.assert(
    fc.property(values, (value) => {
      expect(spelledOut(program, ['create', '-e', value, `-e=${value}`])).toEqual([
        'create',
        '--set',
        value,
        `--set=${value}`,
      ]);
    }),
    { seed: 5 },
  );
});

it("prints kflex's tables", () => {
  const plane = (name, seconds, conditions?) => ({
    metadata: { name, creationTimestamp: new Date(-seconds * 1000).toISOString() },
    spec: { type: 'k8s' },
    status: { conditions },
  });
  const planes = [plane('new', 4), plane('old', 90_005, [{ type: 'Ready', status: 'True' }])];
  expect(kflexPlanes(planes, 0).split('\n')).toEqual([
    'Control Planes:',
    'NAME                 SYNCED     READY      TYPE       AGE       ',
    'new                  Unknown    Unknown    k8s        4s        ',
    'old                  Unknown    True       k8s        25h0m5s   ',
  ]);
  expect(kflexContexts([{ name: 'dev', current: true, plane: 'cp1' }]).split('\n')).toEqual([
    'CONTEXT                        MANAGED BY KFLEX   CONTROLPLANE   ',
    '* dev                          yes                cp1            ',
  ]);
});
