import { execFile } from 'node:child_process';
import { appendFile, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { isTooOld } from '../../../src/operator/host-version.ts';
import { DEFAULT_INSTALL, manifestsOf } from '../../../src/operator/install/install.ts';
import { choicesIn } from '../../../src/operator/install/installed.ts';
import { type Rules, rulesFor } from '../../../src/operator/install/rules.ts';
import { CATALOG } from '../../../src/apis/catalog.ts';
import { kubeflex } from '../../../src/apis/control-plane/group.ts';

const rightsOnDeployments = ({ cluster, namespace }: Rules) =>
  [cluster, namespace].map((rules) => rules.filter(({ resources }) => resources.includes('deployments')));
const ONLY_ITS_OWN = [[], [expect.objectContaining({ resourceNames: ['planeyard'], verbs: ['get'] })]];

describe('an install', () => {
  it("grants a group's kinds and CRDs only when the group is served", async () => {
    for (const group of CATALOG) {
      const api = await group.load();
      const { cluster } = rulesFor([{ ...api, rules: [] }]);
      const crds = cluster.filter(({ resources }) => resources.includes('customresourcedefinitions'));
      const statuses = cluster.filter(({ resources }) => resources.some((it) => it.endsWith('/finalizers')));
      expect(crds.map(({ resourceNames }) => resourceNames)).toEqual([
        api.definitions.map((definition) => `${definition.plural}.${definition.group}`),
      ]);
      expect(statuses.flatMap(({ apiGroups }) => apiGroups)).toContain(api.definitions[0].group);
    }
    expect(JSON.stringify(rulesFor([]))).not.toMatch(/secrets|customresourcedefinitions/);
    expect(rightsOnDeployments(rulesFor([]))).toEqual(ONLY_ITS_OWN);
  });

  it('gives a group with no pods and no webhook no rights for either', () => {
    const plain = { ...kubeflex, rules: [], images: () => [], validate: undefined, upstream: undefined };
    const { cluster, namespace } = rulesFor([plain]);
    expect(JSON.stringify([cluster, namespace])).not.toMatch(/secrets|pods|networkpolicies/);
    expect(rightsOnDeployments({ cluster, namespace })).toEqual(ONLY_ITS_OWN);
    const webhooks = cluster.filter(({ resources }) => resources.includes('validatingwebhookconfigurations'));
    expect(webhooks.flatMap(({ verbs }) => verbs)).toEqual(['get', 'delete']);
  });

  it('can be read back from its Deployment', async () => {
    const choices = {
      image: 'example.test/planeyard:1',
      replicas: 3,
      settings: { controllers: 'kubeflex', allowUrls: '*' },
      resources: { limits: { memory: '1Gi' } },
      nodeSelector: { pool: 'system' },
      tolerations: [{ operator: 'Exists' }],
      imagePullSecrets: [{ name: 'pull' }],
      backupClaim: 'kept',
      webhookPort: 9443,
    };
    const objects = await manifestsOf({ ...DEFAULT_INSTALL, ...choices });
    expect(choicesIn(objects.find(({ kind }) => kind === 'Deployment') as never)).toEqual(choices);
  });
});

it.each([
  ['v1.29.15', '29', true],
  ['v1.29.8-gke.1211000', '29', true],
  ['v1.28.13-eks-a737599', '28+', true],
  ['v1.9.11+k3s1', '9', true],
  ['v0.0.0-master+$Format:%H$', '29+', true],
  ['v1.30.0-gke.1', '30', false],
  ['v1.30.4-eks-a737599', '30+', false],
  ['v1.30.0+k3s1', '30', false],
  ['v1.100.0', '100', false],
  ['v0.0.0-master+$Format:%H$', '30+', false],
  ['v0.0.0-master+$Format:%H$', '', false],
])('a host %s with the minor "%s" is too old: %s', (gitVersion, minor, expected) => {
  expect(isTooOld({ gitVersion, major: minor && '1', minor })).toBe(expected);
});

it('generate --check names changed and surplus files, and only those', { timeout: 120_000 }, async () => {
  const root = await mkdtemp(join(tmpdir(), 'planeyard-generate-'));
  onTestFinished(() => rm(root, { recursive: true }));
  const generate = (...flags: string[]) =>
    promisify(execFile)(process.execPath, [
      '--import',
      'tsx',
      'scripts/generate.ts',
      '--root',
      root,
      ...flags,
    ]);
  await generate();
  await appendFile(join(root, 'deploy/planeyard.yaml'), '# edited\n');
  await writeFile(join(root, 'deploy/crds/gone.yaml'), '');

  await expect(generate('--check')).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /^deploy\/planeyard.yaml is stale.*\ndeploy\/crds\/gone.yaml is stale.*\n$/,
    ),
  });
});
