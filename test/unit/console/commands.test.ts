import { expect, test } from 'vitest';
import { commandOf, fixOf, onHost } from '../../../src/console/page/commands.ts';

test("a clone's command leaves the current context, as the console does", () => {
  expect(commandOf({ verb: 'clone', target: { label: 'a' }, name: 'b' }, [])).toBe(
    'planeyard clone a b --no-switch',
  );
});

test("a suggested command quotes the host's flags", () => {
  expect(onHost('planeyard create demo', ['--kubeconfig', 'my config'])).toBe(
    "planeyard create demo --kubeconfig 'my config'",
  );
});

test.for([
  ['Restore it with: planeyard restore demo --from latest', 'restore'],
  ['Bring it back with: planeyard restore demo --undo', undefined],
  ['Cancel it with: planeyard restore karmada/demo -n test --cancel', undefined],
  ['Remove spec.restore with: planeyard restore demo --cancel', 'apply'],
  ['Run: planeyard rotate demo', 'rotate'],
  ['Run: planeyard rotate karmada/demo -n test --ca', undefined],
] as const)('the fix of "%s" is %s', ([message, verb]) => {
  expect(fixOf({ reason: 'Other', message })).toBe(verb);
});
