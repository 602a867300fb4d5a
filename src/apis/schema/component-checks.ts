import type * as z from 'zod';
import { isRecord } from '../../base/yaml-values.ts';
import { type ComponentFields, filesNamedIn, flagName } from '../../parts/settings.ts';
import { type Source, sourcesOf } from '../../parts/sources.ts';

// What CEL cannot check of a component's settings, since it cannot read a map whose values differ in type.

/** Flags that are not the user's to set or to omit. */
export interface FlagRules {
  /** They would move the component's data or address from where the plane has them. */
  reserved: string[];
  /** They would cut the operator off from the component, each with what to do instead. */
  breaking?: Record<string, string>;
  /** By breaking flag, the values with which it does no harm. */
  harmless?: Record<string, RegExp>;
  /** Its `extraArgs` are an upstream API's, which accepts any flag. */
  anyArgs?: boolean;
}

/** The rules may depend on the component's other fields. */
type RulesOf = FlagRules | ((fields: Record<string, unknown>) => FlagRules);

const RULES = new WeakMap<z.core.$ZodType, RulesOf>();

/** Marks the schema of a component's settings, so that `componentsIn` finds it wherever it stands in a spec. */
export function asComponent<Schema extends z.ZodObject>(schema: Schema, rules: RulesOf): Schema {
  RULES.set(schema, rules);
  return schema;
}

export interface FoundComponent {
  path: string;
  fields: ComponentFields;
  rules: FlagRules;
}

export function componentsIn(schema: z.core.$ZodType, value: unknown, path = 'spec'): FoundComponent[] {
  if (!isRecord(value)) return [];
  const rules = RULES.get(schema);
  if (rules) return [{ path, fields: value, rules: typeof rules === 'function' ? rules(value) : rules }];
  const { innerType, shape = {} } = schema._zod.def as {
    innerType?: z.core.$ZodType;
    shape?: z.core.$ZodShape;
  };
  if (innerType) return componentsIn(innerType, value, path);
  return Object.entries(shape).flatMap(([field, inner]) =>
    componentsIn(inner, value[field], `${path}.${field}`),
  );
}

export function sourcesIn(components: FoundComponent[]): Source[] {
  return components.flatMap(({ fields }) => sourcesOf(fields));
}

const FLAG = /^[a-zA-Z0-9][-a-zA-Z0-9_.]*$/;
const FILE = /^[a-zA-Z0-9][-\w.]{0,127}$/;
const OWN_VARIABLES = ['POD_NAME', 'POD_IP', 'VCLUSTER_NAME'];
/** Without these, the plane's components and the operator could not prove who they are. */
const CREDENTIAL_FLAGS =
  /^(kubeconfig|client-ca-file|etcd-(ca|cert|key)file|service-account-(issuer|(signing-)?key-file))$/;

type Problem = [path: string, problem: string | false | undefined];

/** A breaking flag that is `inUse` is let be, since it can work, as with a certificate from the plane's own CA. */
export function componentProblems(components: FoundComponent[], inUse: FoundComponent[] = []): string[] {
  return components.flatMap((component) =>
    [...flagProblems(component, inUse), ...fileProblems(component), ...envProblems(component)].flatMap(
      ([path, problem]) => (problem ? [`${component.path}.${path}: ${problem}`] : []),
    ),
  );
}

function flagProblems({ path, fields, rules }: FoundComponent, inUse: FoundComponent[]): Problem[] {
  const { extraArgs = {}, omitArgs = [], featureGates = {}, files = {}, env = [] } = fields;
  const { reserved, breaking = {}, harmless = {}, anyArgs } = rules;
  const earlier = inUse.find((it) => it.path === path)?.fields.extraArgs;
  const argProblem = (written: string, value: unknown): Problem[1] => {
    const [flag, values] = [flagName(written), [value].flat()];
    if (!anyArgs && !FLAG.test(written)) return 'write the name of a flag without its dashes, as in `v: 2`';
    if (value === null || values.length === 0)
      return 'has no value. To leave a default flag out, name it in omitArgs';
    if (values.some((it) => typeof it === 'object'))
      return 'must be a string, a number, a boolean, or a list of those';
    const texts = values.map(String);
    const missing = texts.flatMap(filesNamedIn).find((name) => !Object.hasOwn(files, name));
    // To upstream, `file:NAME` is a value like any other.
    if (missing && !(anyArgs && Object.keys(files).length === 0))
      return `names file:${missing}, and the component has no such file; add it to its files`;
    const secret = env.find(
      ({ name, valueFrom }) => valueFrom && texts.some((text) => text.includes(`$(${name})`)),
    );
    if (secret)
      return `would put the variable ${secret.name} on a command line; give the program a file instead`;
    if (anyArgs) return undefined;
    if (reserved.includes(flag)) return 'planeyard sets this flag, so remove it';
    const namesFile = texts.some((text) => filesNamedIn(text).length > 0);
    // A file of CAs is added to the plane's own.
    if (flag === 'client-ca-file' && namesFile) return undefined;
    return (
      Object.hasOwn(breaking, flag) &&
      !harmless[flag]?.test(texts.join(',')) &&
      (namesFile || earlier?.[written] !== value) &&
      `would lock the operator out; ${breaking[flag]}`
    );
  };
  const omitProblem = (written: string): Problem[1] => {
    const flag = flagName(written);
    if (!FLAG.test(written)) return 'write the name of a flag without its dashes';
    if (Object.keys(extraArgs).map(flagName).includes(flag))
      return `${written} is in extraArgs too; remove one`;
    if (flag === 'feature-gates' && Object.keys(featureGates).length > 0)
      return `${written} would leave out featureGates; remove one`;
    const isNeeded = reserved.includes(flag) || Object.hasOwn(breaking, flag) || CREDENTIAL_FLAGS.test(flag);
    return isNeeded && `the plane cannot work without ${written}, so remove it from this list`;
  };
  return [
    ...Object.entries(extraArgs).map(([flag, value]): Problem => [
      `extraArgs.${flag}`,
      argProblem(flag, value),
    ]),
    ...omitArgs.map((flag, index): Problem => [`omitArgs[${index}]`, omitProblem(flag)]),
  ];
}

const count = (...values: unknown[]): number => values.filter((value) => value !== undefined).length;

function fileProblems({ fields: { files = {} } }: FoundComponent): Problem[] {
  return Object.entries(files).flatMap(([name, { text, configMapKeyRef, secretKeyRef }]): Problem[] => [
    [
      `files.${name}`,
      !FILE.test(name) && 'must be a plain file name of letters, digits, dots, dashes and underscores',
    ],
    [
      `files.${name}`,
      count(text, configMapKeyRef, secretKeyRef) !== 1 &&
        'needs exactly one of text, configMapKeyRef and secretKeyRef',
    ],
  ]);
}

function envProblems({
  fields: { env = [] },
  rules: { reserved, breaking = {} },
}: FoundComponent): Problem[] {
  // etcd reads each flag from a variable too.
  const flags = [...reserved, ...Object.keys(breaking)].map(
    (flag) => `ETCD_${flag.toUpperCase().replaceAll('-', '_')}`,
  );
  return env.flatMap(({ name, value, valueFrom }, index): Problem[] => [
    [
      `env[${index}].name`,
      [...OWN_VARIABLES, ...flags].includes(name) && `planeyard decides ${name}, so remove it`,
    ],
    [
      `env[${index}].valueFrom`,
      valueFrom &&
        count(value, valueFrom.configMapKeyRef, valueFrom.secretKeyRef) !== 1 &&
        'needs exactly one of configMapKeyRef and secretKeyRef, and no value beside it',
    ],
  ]);
}

/** Each reference to a ConfigMap or Secret, by its path. */
export function referencesIn(components: FoundComponent[]): [path: string, { namespace?: string }][] {
  return components.flatMap(({ path, fields: { files = {}, env = [] } }) =>
    [
      ...Object.entries(files).map(([name, file]) => [`files.${name}`, file] as const),
      ...env.map(({ valueFrom = {} }, index) => [`env[${index}].valueFrom`, valueFrom] as const),
    ].flatMap(([field, source]) =>
      (['configMapKeyRef', 'secretKeyRef'] as const).flatMap((kind): [string, { namespace?: string }][] =>
        source[kind] ? [[`${path}.${field}.${kind}`, source[kind]]] : [],
      ),
    ),
  );
}
