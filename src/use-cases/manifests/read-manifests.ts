import { YamlBudget } from '../../base/yaml-limits.ts';
import { isRecord } from '../../base/yaml-values.ts';
import type { Manifest } from '../../kube/objects.ts';
import { documentsOf, type SourceDocument } from './documents.ts';
import { nameOf, readSources, type SourceOptions } from './sources.ts';

export interface ReadManifest {
  object: Manifest;
  /** `file:line`, for messages. */
  origin: string;
}

type Path = (string | number)[];

function problemWithText(field: string, value: unknown): string | undefined {
  if (value === undefined || value === null || value === '') return `has no ${field}. Add it.`;
  if (typeof value === 'string') return undefined;
  const readAs = typeof value === 'object' ? 'a list or map' : `the ${typeof value} ${JSON.stringify(value)}`;
  return `has ${readAs} as its ${field}, which must be text. Quote it.`;
}

function check(object: Record<string, unknown>, originOf: SourceDocument['originOf']): Manifest {
  const metadata = isRecord(object.metadata) ? object.metadata : {};
  if (metadata.namespace === null || metadata.namespace === '') delete metadata.namespace;
  const fields = {
    kind: object.kind,
    apiVersion: object.apiVersion,
    'metadata.name': metadata.name,
    ...('namespace' in metadata && { 'metadata.namespace': metadata.namespace }),
  };
  for (const [field, value] of Object.entries(fields)) {
    const problem = problemWithText(field, value);
    const subject = field === 'kind' ? 'object' : String(object.kind);
    if (problem) throw new Error(`${originOf(field.split('.'))}: this ${subject} ${problem}`);
  }
  return object as Manifest;
}

function* objectsIn(value: unknown, at: Path, document: SourceDocument): Generator<ReadManifest> {
  const originOf = (path: Path): string => document.originOf([...at, ...path]);
  if (!isRecord(value)) {
    const fix = Array.isArray(value)
      ? 'Put --- between the objects, or make them the items of a List.'
      : 'It needs apiVersion, kind and metadata.';
    throw new Error(`${originOf([])}: this is not a Kubernetes object. ${fix}`);
  }
  const { apiVersion, kind, items } = value;
  // A custom kind may end in "List" without being one.
  const isList = typeof kind === 'string' && (kind === 'List' || (kind.endsWith('List') && 'items' in value));
  if (!isList) {
    yield { object: check(value, originOf), origin: originOf([]) };
    return;
  }
  if (items === null) return;
  if (!Array.isArray(items))
    throw new Error(`${originOf(['items'])}: this ${kind} needs a list as its items.`);
  for (const [index, item] of items.entries()) {
    // The API server leaves the kind out of the items of a typed list, such as a SecretList.
    const untyped = isRecord(item) && !item.kind && !item.apiVersion;
    const typed: unknown = untyped ? { ...item, apiVersion, kind: kind.slice(0, -'List'.length) } : item;
    yield* objectsIn(typed, [...at, 'items', index], document);
  }
}

/** The objects in files, folders and standard input (`-`), read as `kubectl apply -f` reads them. A source may be an object too. */
export async function readManifests(
  sources: (string | object)[],
  options: SourceOptions,
): Promise<ReadManifest[]> {
  const manifests: ReadManifest[] = [];
  const budget = new YamlBudget();
  for await (const source of readSources(sources, options)) {
    for (const document of documentsOf(source, budget)) {
      const { value } = document;
      if (source.isIncidental && !(isRecord(value) && (value.apiVersion ?? value.kind))) continue;
      for (const manifest of objectsIn(value, [], document)) manifests.push(manifest);
    }
  }
  if (manifests.length === 0) {
    const names = sources.flatMap((it) => (typeof it === 'string' ? nameOf(it) : []));
    throw new Error(
      `Found no objects in ${names.join(', ') || 'the manifests'}. Give a manifest, or a folder with .yaml, .yml or .json files in it. A kustomization must list its own.`,
    );
  }
  return manifests;
}
