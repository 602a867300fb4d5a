import { BadArchiveError } from '../../artifacts/archive.ts';
import { messageOf } from '../../base/errors.ts';
import { CRD_LIMITS, YamlBudget } from '../../base/yaml-limits.ts';
import { parseYamlDocuments } from '../../base/yaml.ts';
import { Waiting } from '../../engine/errors.ts';
import { holds } from '../../kube/conditions.ts';
import type { Manifest } from '../../kube/objects.ts';

function objectsIn(path: string, text: string, budget: YamlBudget): Partial<Manifest>[] {
  try {
    return parseYamlDocuments(text, budget) as Partial<Manifest>[];
  } catch (error) {
    throw new BadArchiveError(`${path} is not YAML: ${messageOf(error)}`);
  }
}

/** The CRDs in another project's file, without what a server fills in. */
export function parseCrds(path: string, text: string, budget = new YamlBudget(CRD_LIMITS)): Manifest[] {
  const objects = objectsIn(path, text, budget);
  if (!objects.every((object) => object?.kind === 'CustomResourceDefinition' && object.metadata?.name))
    throw new BadArchiveError(`${path} holds something other than a CustomResourceDefinition`);
  return (objects as Manifest[]).map(({ status: _, metadata: { name, labels, annotations }, ...crd }) => ({
    ...crd,
    metadata: { name, labels, annotations },
  }));
}

export function collectionOf(crd: Manifest): string {
  const { group, versions, names } = crd.spec as {
    group: string;
    versions: { name: string; storage: boolean }[];
    names: { plural: string };
  };
  return `/apis/${group}/${versions.find(({ storage }) => storage)?.name}/${names.plural}`;
}

export function requireEstablished(crd: Manifest): void {
  if (!holds(crd, 'Established')) throw new Waiting('NotEstablished', 'waits for the CRDs to be established');
}

// The same object from one reconcile to the next, which saves comparing a hundred kilobytes each time.
const converting = new WeakMap<Manifest, Map<string, Manifest>>();

export function withConversion(crd: Manifest, clientConfig: object): Manifest {
  const known = converting.get(crd) ?? new Map<string, Manifest>();
  const key = JSON.stringify(clientConfig);
  const webhook = { clientConfig, conversionReviewVersions: ['v1'] };
  const patched = known.get(key) ?? {
    ...crd,
    spec: { ...(crd.spec as object), conversion: { strategy: 'Webhook', webhook } },
  };
  converting.set(crd, known.set(key, patched));
  return patched;
}
