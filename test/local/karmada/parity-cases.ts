import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseYamlDocuments } from '../../../src/base/yaml.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { UPSTREAM } from '../../support/programs.ts';

const PLACEHOLDERS = {
  karmada_instance_name: 'karmada-sample',
  karmada_instance_namespace: 'test',
  crd_tarball: '{"httpSource": {"url": "http://local"}}',
  image_tag: 'v1.18.2',
};

function read(path: string) {
  const text = readFileSync(join(UPSTREAM, path), 'utf8');
  return parseYamlDocuments(text.replaceAll(/\{\{(\w+)\}\}/g, (_, name) => PLACEHOLDERS[name]))[0];
}

const typeOf = (schema) => (schema['x-kubernetes-int-or-string'] ? 'int-or-string' : schema.type);

/** The paths at which something that `theirs` describes does not fit `ours`. */
function gaps(theirs, ours, path: string): string[] {
  if (!ours) return [`${path} is missing`];
  if (typeOf(theirs) !== typeOf(ours)) return [`${path} is ${typeOf(ours)}, not ${typeOf(theirs)}`];
  if (ours['x-kubernetes-preserve-unknown-fields']) return [];
  const required = (ours.required ?? []).filter(
    (name) => !theirs.required?.includes(name) && ours.properties[name].default === undefined,
  );
  return [
    ...Object.entries(theirs.properties ?? {}).flatMap(([name, field]) =>
      gaps(field, ours.properties?.[name], `${path}.${name}`),
    ),
    ...['items', 'additionalProperties'].flatMap((key) =>
      theirs[key] ? gaps(theirs[key], ours[key], `${path}[]`) : [],
    ),
    // Only the operator writes status, and a ControlPlane with no spec never worked.
    ...(path.startsWith('.spec') ? required.map((name) => `${path}.${name} is required`) : []),
  ];
}

export function parityCases(shared: { host: KubeClient }) {
  const haveUpstream = existsSync(UPSTREAM);
  if (!haveUpstream) process.stderr.write(`\nSKIPPING tests that need upstream's schemas in ${UPSTREAM}\n\n`);

  describe.skipIf(!haveUpstream)('with upstream', () => {
    test.for([
      'karmada/schemas/operator.karmada.io_karmadas.yaml',
      'kubeflex/schemas/tenancy.kflex.kubestellar.org_controlplanes.yaml',
      'ocm/schemas/0000_01_operator.open-cluster-management.io_clustermanagers.crd.yaml',
      'ocm/schemas/0000_00_operator.open-cluster-management.io_klusterlets.crd.yaml',
      'kubeflex/schemas/tenancy.kflex.kubestellar.org_postcreatehooks.yaml',
    ])('every field of %s is served', async (path) => {
      const { apiVersion, kind, metadata, spec: theirs } = read(path);
      const { spec: ours } = await shared.host.get({ apiVersion, kind, name: metadata.name });
      expect(ours).toMatchObject({ scope: theirs.scope, names: theirs.names });
      for (const { name, schema } of theirs.versions) {
        const served = ours.versions.find((version) => version.name === name);
        expect(gaps(schema.openAPIV3Schema, served?.schema.openAPIV3Schema, '')).toEqual([]);
      }
    });

    test.for([
      'karmada/samples/karmada.yaml',
      'karmada/samples/karmada-sample.yaml',
      'kubeflex/samples/tenancy_v1alpha1_controlplane.yaml',
      'ocm/samples/operator_open-cluster-management_clustermanagers.cr.yaml',
      'ocm/samples/operator_open-cluster-management_clustermanagers_hosted.cr.yaml',
      'ocm/samples/operator_open-cluster-management_klusterlets.cr.yaml',
      'kubeflex/samples/hello.yaml',
      'kubeflex/samples/postgres.yaml',
    ])('%s is stored with no field pruned', async (path) => {
      const sample = read(path);
      // A dry run prunes and validates like a write, and starts nothing.
      expect(await shared.host.apply(sample, { dryRun: true, strict: true })).toMatchObject(sample);
    });
  });
}
