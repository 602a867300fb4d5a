import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { hasCode, messageOf } from '../../base/errors.ts';
import { YamlBudget } from '../../base/yaml-limits.ts';
import { isRecord } from '../../base/yaml-values.ts';
import { documentsOf, type SourceText } from './documents.ts';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** These change no object by themselves. */
const PLAIN_FIELDS =
  'apiVersion kind metadata resources bases configurations crds openapi generatorOptions sortOptions'.split(
    ' ',
  );
const BUILD_TIMEOUT_MS = 120_000;

export interface Kustomization {
  /** The files and folders that it lists, and that exist. */
  resources: string[];
  /** What it has that only kustomize can carry out. */
  needsBuild?: string;
  /** It has a meaning only as part of another. */
  isComponent: boolean;
}

export function kustomizationIn(folder: string, file: SourceText): Kustomization {
  const [document] = documentsOf(file, new YamlBudget());
  const fields = document?.value ?? {};
  if (!isRecord(fields))
    throw new Error(`${file.name}: this is not a kustomization, which has fields such as resources.`);
  const listed = ['resources', 'bases'].flatMap((field) => {
    const paths = fields[field] ?? [];
    if (Array.isArray(paths) && paths.every((path) => typeof path === 'string')) return paths;
    throw new Error(`${document?.originOf([field])}: ${field} must be a list of paths.`);
  });
  const isRemote = (path: string): boolean =>
    !existsSync(join(folder, path)) && /:\/\/|^git@|^github\.com[/:]/.test(path);
  const remote = listed.find(isRemote);
  const isEmpty = (value: unknown): boolean =>
    value === null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
  const active = Object.keys(fields).find(
    (field) => !PLAIN_FIELDS.includes(field) && !isEmpty(fields[field]),
  );
  return {
    resources: listed.filter((path) => !isRemote(path)).map((path) => join(folder, path)),
    isComponent: fields.kind === 'Component',
    needsBuild: active ?? (remote && 'a remote resource'),
  };
}

/** By the user's own kustomize, so that the result is the one that they deploy. */
export async function build(folder: string, why: string, maxBuffer: number): Promise<Buffer> {
  const options = { encoding: 'buffer', maxBuffer, timeout: BUILD_TIMEOUT_MS } as const;
  for (const [program, command] of [
    ['kustomize', 'build'],
    ['kubectl', 'kustomize'],
  ] as const) {
    try {
      return (await promisify(execFile)(program, [command, '--', folder], options)).stdout;
    } catch (cause) {
      if (!hasCode(cause, 'ENOENT'))
        throw new Error(`Cannot build ${folder}: ${messageOf(cause).trim()}`, { cause });
    }
  }
  throw new Error(
    `Cannot build ${folder}: its kustomization has ${why}, and neither kustomize nor kubectl is on PATH. Install one, or name the files themselves.`,
  );
}
