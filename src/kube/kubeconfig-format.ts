import * as z from 'zod/mini';
import { toDotPath } from 'zod/v4/core';
import { YamlBudget, type YamlLimits } from '../base/yaml-limits.ts';
import { isRecord } from '../base/yaml-values.ts';
import { readYaml, type YamlDocument, YamlError } from '../base/yaml.ts';

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const texts = z.array(z.string());

const cluster = z.looseObject({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': flag,
  'proxy-url': text,
  extensions: z.optional(z.array(z.looseObject({ name: text, extension: z.optional(z.unknown()) }))),
});

const exec = z.looseObject({
  apiVersion: text,
  command: z.string(),
  args: z.optional(texts),
  env: z.optional(z.array(z.object({ name: z.string(), value: text }))),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: text,
});

const user = z.looseObject({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': z.optional(texts),
  'as-user-extra': z.optional(z.record(z.string(), texts)),
  exec: z.optional(exec),
  'auth-provider': z.optional(
    z.looseObject({ name: text, config: z.optional(z.looseObject({ 'id-token': text })) }),
  ),
});

const context = z.looseObject({ cluster: text, user: text, namespace: text });

const name = z.prefault(z.string(), '');
const namedCluster = z.looseObject({ name, cluster: z.prefault(cluster, {}) });
const namedUser = z.looseObject({ name, user: z.prefault(user, {}) });
const namedContext = z.looseObject({ name, context: z.prefault(context, {}) });

const kubeconfig = z.looseObject({
  'current-context': text,
  clusters: z.prefault(z.array(namedCluster), []),
  users: z.prefault(z.array(namedUser), []),
  contexts: z.prefault(z.array(namedContext), []),
});

export type ExecConfig = z.infer<typeof exec>;
export type NamedCluster = z.infer<typeof namedCluster>;
export type NamedUser = z.infer<typeof namedUser>;
export type Kubeconfig = z.infer<typeof kubeconfig>;

/** To kubectl, a null field is an unset one. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(fields.map(([key, item]) => [key, withoutNulls(item)]));
}

function firstDocument(source: string, origin: string, limits?: YamlLimits): YamlDocument | undefined {
  try {
    return readYaml(source, new YamlBudget(limits))[0];
  } catch (error) {
    throw error instanceof YamlError ? new Error(`${origin}, ${error.message}`) : error;
  }
}

/** Errors give the place and never the text, which may hold a key. */
export function parseKubeconfig(source: string, origin: string, limits?: YamlLimits): Kubeconfig {
  const document = firstDocument(source, origin, limits);
  const result = kubeconfig.safeParse(withoutNulls(document?.value ?? {}));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = (issue?.path ?? []) as (string | number)[];
  const expected = issue?.code === 'invalid_type' ? issue.expected : 'another value';
  throw new Error(
    `${origin}, line ${document?.lineOf(path)}: expected ${expected} at ${toDotPath(path) || 'the top level'}. Correct the kubeconfig.`,
  );
}
