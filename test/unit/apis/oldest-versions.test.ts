import { expect, test } from 'vitest';
import { outdatedVersions } from '../../../src/apis/control-plane/spec-notices.ts';
import { outdatedImages } from '../../../src/apis/karmada/translate.ts';
import { imageProblems, newProblems, whyTooOld } from '../../../src/apis/oldest-versions.ts';

const karmada = (components: object): any => ({ spec: { components } });

test.for(['v1.12.10', '1.9.0', 'v0.10.1', 'v1.12.0-rc.0', 'v1.11.2-patched'])(
  'Karmada %s is too old',
  (tag) => {
    expect(whyTooOld('Karmada', tag)).toMatch(/^Karmada [\d.]+ lacks flags/);
  },
);

test.for(['v1.13.0', 'v1.100.0', 'v2.0.0', 'latest', 'v1.12', 'release-1.12.0', 'v0.0.0-master', undefined])(
  'Karmada %s is not',
  (tag) => expect(whyTooOld('Karmada', tag)).toBeUndefined(),
);

test.for([
  ['mirror.test:5000/karmada/karmada-scheduler:v1.12.0', 1],
  [`ghcr.io/loft-sh/vcluster-oss:0.29.1@sha256:${'a'.repeat(64)}`, 1],
  ['registry.k8s.io/kube-apiserver:v1.22.15', 1],
  ['registry.k8s.io/kube-apiserver:v1.23.0', 0],
  ['registry.k8s.io/kube-apiserver:v1.26.15', 0],
  ['ghcr.io/loft-sh/vcluster-oss:0.30.0', 0],
  ['mirror.test/our-scheduler:v1.0.0', 0],
  ['mirror.test:5000/karmada-scheduler', 0],
] as const)('%s has %i problems', ([image, count]) => {
  expect(imageProblems('image', image)).toHaveLength(count);
});

test('each field is named, with the version to ask for', () => {
  const spec = {
    karmada: { version: 'v1.12.0' },
    components: {
      apiServer: { image: 'kube-apiserver:v1.22.0' },
      syncer: { image: 'loftsh/vcluster:0.19.7' },
    },
  };
  expect(outdatedVersions({ spec } as any)).toEqual([
    expect.stringMatching(/^spec.karmada.version: Karmada 1.12.0 .*ask for 1.13 or later$/),
    expect.stringMatching(/^spec.components.apiServer.image: kube-apiserver 1.22.0 .*1.23 or later$/),
    expect.stringMatching(/^spec.components.syncer.image: vcluster 0.19.7 .*0.30 or later$/),
  ]);
  const instance = karmada({
    karmadaAPIServer: { imageTag: 'v1.22.4' },
    karmadaScheduler: { imageRepository: 'mirror.test/our-scheduler', imageTag: 'v1.0.0' },
    karmadaSearch: { imageRepository: 'mirror.test/karmada-search', imageTag: 'v1.12.0' },
  });
  expect(outdatedImages(instance).map((problem) => problem.split(':')[0])).toEqual([
    'spec.components.karmadaAPIServer.imageTag',
    'spec.components.karmadaSearch.imageTag',
  ]);
});

test('an edit may keep an old version, but not move to one', () => {
  const at = (imageTag: string, replicas = 1) => karmada({ karmadaWebhook: { imageTag, replicas } });
  expect(newProblems(outdatedImages, at('v1.12.0', 2), at('v1.12.0'))).toEqual([]);
  expect(newProblems(outdatedImages, at('v1.12.0'), at('v1.13.0'))).toHaveLength(1);
  expect(newProblems(outdatedImages, at('v1.12.0'), undefined)).toHaveLength(1);
});
