import { LineCounter, parseDocument, type Tags } from 'yaml';
import * as z from 'zod/mini';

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
export type NamedContext = z.infer<typeof namedContext>;
export type Kubeconfig = z.infer<typeof kubeconfig>;

/** kubectl reads YAML 1.1, but leaves dates and times as text. */
function withoutTimes(tags: Tags): Tags {
  return tags.filter(
    (tag) => typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || tag.format === 'TIME'),
  );
}

/** Errors give the place and never the parser's own words, which quote the text and so perhaps a key. */
export function parseKubeconfig(source: string, origin: string): Kubeconfig {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, {
    version: '1.1',
    customTags: withoutTimes,
    uniqueKeys: false,
    logLevel: 'error',
    prettyErrors: false,
    lineCounter,
  });
  const invalid = (problem: string, offset?: number): Error => {
    const place = offset === undefined ? '' : `, line ${lineCounter.linePos(offset).line}`;
    return new Error(`${origin}${place}: ${problem}. Correct the kubeconfig.`);
  };

  // Like kubectl, read the first document and ignore the rest.
  const syntaxError = document.errors.find(({ code }) => code !== 'MULTIPLE_DOCS');
  if (syntaxError) {
    throw invalid(
      `not valid YAML (${syntaxError.code.toLowerCase().replaceAll('_', ' ')})`,
      syntaxError.pos[0],
    );
  }
  let content: unknown;
  try {
    content = document.toJS({ reviver: (_, value) => value ?? undefined });
  } catch {
    throw invalid('its YAML aliases are undefined or expand too far');
  }

  const result = kubeconfig.safeParse(content ?? {});
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = issue?.path ?? [];
  const node = document.getIn(path, true) as { range?: number[] } | undefined;
  const expected = issue?.code === 'invalid_type' ? issue.expected : 'another value';
  throw invalid(`expected ${expected} at ${z.core.toDotPath(path) || 'the top level'}`, node?.range?.[0]);
}
