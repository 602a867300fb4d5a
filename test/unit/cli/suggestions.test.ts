import { expect, test } from 'vitest';
import { withPlace } from '../../../src/cli/suggestions.ts';

const place = { host: 'east', kubeconfig: '/home/a b/config', namespace: 'team' };
const FILE = "--kubeconfig '/home/a b/config'";

test.for([
  ['Wake it with: planeyard wake hub', `Wake it with: planeyard ${FILE} --host east wake hub`],
  [
    'First run: planeyard unjoin edge --from karmada/demo. Then join.',
    `First run: planeyard ${FILE} --host east unjoin edge --from karmada/demo -n team. Then join.`,
  ],
  ['Start it with: planeyard up', `Start it with: planeyard ${FILE} up`],
  ['See: planeyard list --host west', `See: planeyard ${FILE} list --host west`],
  ['Edit it: kubectl edit cp a --context east', `Edit it: kubectl ${FILE} edit cp a --context east`],
])('"%s" gets the place of the command that printed it', ([text, expected]) => {
  expect(withPlace(text, place)).toBe(expected);
});

test.for(['It is there, and planeyard runs it.', 'On the member, run: kubectl get nodes'])(
  '"%s" stays',
  (text) => {
    expect(withPlace(text, place)).toBe(text);
  },
);
