import { expect, test } from 'vitest';
import { SPEC_STASH, wholePlane } from '../../../src/apis/control-plane/kubeflex-form.ts';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { parseYamlDocuments, toYaml } from '../../../src/base/yaml.ts';
import { editableText, readEdit, removedFields } from '../../../src/console/editing.ts';

const pem = (body: string) => `-----BEGIN PRIVATE KEY-----\n${body}\n-----END PRIVATE KEY-----\n`;
const planeOf = (spec: object, metadata = {}): any => ({
  ...CONTROL_PLANE,
  metadata: { name: 'demo', ...metadata },
  spec,
});
const withEnv = (env: object[]) => planeOf({ components: { apiServer: { env } } });
const shown = (plane: any): any => parseYamlDocuments(editableText(plane))[0];

test('the manifest keeps the metadata that the CLI has applied, and no other', () => {
  const owner = { ...CONTROL_PLANE, name: 'hub', uid: '1' };
  const ours = {
    'f:annotations': { 'f:team': {} },
    'f:finalizers': { 'v:"example.com/keep"': {} },
    'f:ownerReferences': { 'k:{"uid":"1"}': {} },
  };
  const plane = planeOf(
    {},
    {
      annotations: { team: 'a', stash: 'b' },
      finalizers: ['example.com/keep', 'planeyard.dev/cleanup'],
      ownerReferences: [owner, { ...owner, uid: '2' }],
      managedFields: [
        {
          manager: 'planeyard-cli',
          operation: 'Update',
          fieldsV1: { 'f:metadata': { 'f:annotations': { 'f:stash': {} } } },
        },
        { manager: 'planeyard-cli', operation: 'Apply', fieldsV1: { 'f:metadata': ours } },
      ],
    },
  );
  expect(shown(plane).metadata).toEqual({
    name: 'demo',
    annotations: { team: 'a' },
    finalizers: ['example.com/keep'],
    ownerReferences: [owner],
  });
  expect(shown(planeOf({}, { annotations: { team: 'a' } })).metadata).toEqual({ name: 'demo' });
});

test("leaves out the fields that are kept from KubeStellar's sight", () => {
  const stash = JSON.stringify({ formatVersion: 1, revision: 1, fields: { sleep: true } });
  const labels = { 'kflex.kubestellar.io/cptype': 'wds' };
  const plane = wholePlane(planeOf({ type: 'k8s' }, { labels, annotations: { [SPEC_STASH]: stash } }));
  expect(plane.spec).toEqual({ type: 'k8s', sleep: true });
  expect(shown(plane)).toEqual(planeOf({ type: 'k8s' }, { labels }));
});

test.for([
  pem('one'),
  btoa(pem('one')),
  'keys:\n- name: a\n  secret: c2VjcmV0\n',
  '{"keys":[{"name":"a","secret":"c2VjcmV0"}]}',
])('hides %j, and puts it back', async (value) => {
  const plane = withEnv([{ name: 'A', value }]);
  expect(shown(plane)).toEqual(withEnv([{ name: 'A', value: '(hidden by the console)' }]));
  expect((await readEdit(plane, editableText(plane))).object).toEqual(plane);
});

test('a variable keeps its own key when the one above it is removed', async () => {
  const env = ['A', 'B'].map((name) => ({ name, value: pem(name) }));
  const edited = shown(withEnv(env));
  edited.spec.components.apiServer.env.shift();
  expect((await readEdit(withEnv(env), toYaml(edited))).object).toEqual(withEnv(env.slice(1)));
  edited.spec.components.apiServer.env[0].name = 'C';
  await expect(readEdit(withEnv(env), toYaml(edited))).rejects.toThrow('was moved');
});

test('finds what an edit removes, and not what it changes or adds', () => {
  const before = { sleep: true, ttl: '1h', args: { a: '1', b: '2' }, env: [1, 2], nodes: { count: 1 } };
  const after = { ttl: '2h', args: { b: '2', c: '3' }, env: [2] };
  expect(removedFields(before, after)).toEqual(['spec.sleep', 'spec.args.a', 'spec.env', 'spec.nodes.count']);
  expect(removedFields(undefined, after)).toEqual([]);
});
