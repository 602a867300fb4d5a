import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { ALWAYS_RUN, DEFAULT_KARMADA_VERSION, ON_REQUEST } from '../../src/plane/features/karmada/spec.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { refOf } from '../../src/kube/objects.ts';

const { PLANEYARD_BIN_DIR: programs, PLANEYARD_ARTIFACTS: artifacts } = process.env;
const TARBALL = `karmada/v${DEFAULT_KARMADA_VERSION}/crds.tar.gz`;
const PROGRAMS = ['karmadactl', ...[...ALWAYS_RUN, ...ON_REQUEST].map((name) => `karmada-${name}`)];
const PATIENTLY = { timeout: 100_000, interval: 100 };

/** No package source has Karmada's programs, so the tests that need them may skip even in CI. */
export const haveKarmada =
  !!programs &&
  !!artifacts &&
  PROGRAMS.every((name) => existsSync(join(programs, name))) &&
  existsSync(join(artifacts, TARBALL));

if (!haveKarmada) {
  process.stderr.write(
    `\nSKIPPING tests that need ${PROGRAMS.join(', ')} in PLANEYARD_BIN_DIR and ${TARBALL} in PLANEYARD_ARTIFACTS\n\n`,
  );
}

/** Makes a Deployment and its policy on the hub, waits for it on the member, and returns its reference. */
export async function checkPropagation(hub: KubeClient, member: KubeClient, memberName: string) {
  const metadata = { namespace: 'default', name: `web-${memberName}` };
  const labels = { app: metadata.name };
  // With no replicas, a member that runs pods pulls no image.
  const spec = {
    replicas: 0,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web.invalid/web:1' }] } },
  };
  const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec };
  await hub.apply({
    apiVersion: 'policy.karmada.io/v1alpha1',
    kind: 'PropagationPolicy',
    metadata,
    spec: {
      resourceSelectors: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: metadata.name }],
      placement: { clusterAffinity: { clusterNames: [memberName] } },
    },
  });
  await hub.apply(deployment);
  await vi.waitFor(async () => {
    expect(await member.get(refOf(deployment))).toMatchObject({
      metadata: { labels: { 'karmada.io/managed': 'true' } },
      spec,
    });
  }, PATIENTLY);
  return refOf(deployment);
}
