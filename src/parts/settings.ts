import { digestOf } from '../base/digest.ts';
import { Stalled } from '../engine/errors.ts';
import {
  type Component,
  type FileReference,
  type Flags,
  type PodSettings,
  valuesOf,
} from '../runtime/component.ts';
import { NO_SOURCES, type Source, type Sources, sourcesOf } from './sources.ts';

// What a user may set on any component, and how that combines with the component's own flags.

type Scalar = string | number | boolean;

export interface ComponentSpec {
  replicas?: number;
  /** For a controller: it takes a lease though it has only one replica. */
  alwaysElects?: boolean;
  /** A list repeats the flag. */
  extraArgs?: Record<string, Scalar | Scalar[]>;
  omitArgs?: string[];
  featureGates?: Record<string, boolean>;
  files?: Record<string, Source & { text?: string }>;
  env?: { name: string; value?: string; valueFrom?: Source }[];
  pod?: PodSettings;
}

/** As our APIs have them: those for pods stand beside the others. */
export type ComponentFields = Omit<ComponentSpec, 'pod' | 'alwaysElects'> &
  Omit<PodSettings, 'volumes' | 'volumeMounts'> & {
    extraVolumes?: PodSettings['volumes'];
    extraVolumeMounts?: PodSettings['volumeMounts'];
  };

export function componentSpecOf(fields: ComponentFields = {}): ComponentSpec {
  const { replicas, extraArgs, omitArgs, featureGates, files, env, extraVolumes, extraVolumeMounts, ...pod } =
    fields;
  const volumes = { volumes: extraVolumes, volumeMounts: extraVolumeMounts };
  return { replicas, extraArgs, omitArgs, featureGates, files, env, pod: { ...pod, ...volumes } };
}

/** By the names of the components, which the fields have in camel case. */
export function componentSpecsOf(
  fields: Record<string, ComponentFields | undefined> = {},
): Record<string, ComponentSpec> {
  const nameOf = (field: string): string => field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return Object.fromEntries(
    Object.entries(fields).map(([field, it]) => [nameOf(field), componentSpecOf(it)]),
  );
}

/** Kubernetes programs read an underscore in a flag's name as a dash. */
export const flagName = (written: string): string => written.replaceAll('_', '-');

/** `file:NAME` as a whole value or as an item of one, but not a `file://` URL. */
const FILE_NAME = /(?<=^|[,=])file:([\w.-]+)/g;

export function filesNamedIn(value: string): string[] {
  return [...value.matchAll(FILE_NAME)].map(([, name = '']) => name);
}

/** Where a program finds the user's files, beside the folders of its certificates. */
const FOLDER = 'files';

/** A value of ours stays in these, with the user's after it. */
const ADDED_TO = ['tls-sni-cert-key'];

/** A component's settings, with the content of the ConfigMaps and Secrets that they name. */
export class UserSettings {
  private readonly args: [flag: string, values: string[]][];
  private readonly files: Record<string, string>;
  private readonly secretEnv: Record<string, string>;

  /** Throws `Waiting` if a ConfigMap or Secret is missing. */
  constructor(
    private readonly spec: ComponentSpec = {},
    private readonly sources: Sources = NO_SOURCES,
  ) {
    const { extraArgs = {}, files = {}, env = [] } = spec;
    this.args = Object.entries(extraArgs).map(([flag, value]) => [flag, [value].flat().map(String)]);
    this.files = Object.fromEntries(
      Object.entries(files).map(([name, file]) => [name, file.text ?? sources.read(file, `file ${name}`)]),
    );
    this.secretEnv = Object.fromEntries(
      env.flatMap(({ name, valueFrom }) =>
        valueFrom ? [[name, sources.read(valueFrom, `variable ${name}`)]] : [],
      ),
    );
  }

  /** The user's values of a flag, joined by commas. */
  flag(name: string): string | undefined {
    return this.args.findLast(([flag]) => flagName(flag) === name)?.[1].join(',');
  }

  omits(name: string): boolean {
    return this.spec.omitArgs?.some((flag) => flagName(flag) === name) ?? false;
  }

  /** The content of the first file that a flag names. */
  fileOf(flag: string): string | undefined {
    return this.files[filesNamedIn(this.flag(flag) ?? '')[0] ?? ''];
  }

  get hasGates(): boolean {
    return Object.keys(this.spec.featureGates ?? {}).length > 0;
  }

  /** Those of `omitArgs` that the component would not have had anyway. */
  needlessOmissions({ flags }: Component): string[] {
    const defaults = [...Object.keys(flags), ...Object.keys(this.spec.extraArgs ?? {})];
    return (this.spec.omitArgs ?? []).filter((flag) => !defaults.includes(flagName(flag)));
  }

  /** A digest of each setting, under the name by which a message points to it. */
  get digests(): Record<string, string> {
    const { omitArgs = [], featureGates = {}, env = [] } = this.spec;
    const isSourced = (file: string): boolean => this.spec.files?.[file]?.text === undefined;
    const named = this.args.flatMap(([, values]) => values.flatMap(filesNamedIn));
    const settings: (readonly [name: string, value: unknown, isSecret?: boolean])[] = [
      ...this.args.map(([flag, values]) => {
        const files = values.flatMap(filesNamedIn);
        return [`--${flag}`, [values, files.map((name) => this.files[name])], files.some(isSourced)] as const;
      }),
      ...omitArgs.map((flag) => [`--${flag}`, 'omitted'] as const),
      ...Object.entries(featureGates).map(([gate, enabled]) => [`feature gate ${gate}`, enabled] as const),
      ...Object.entries(this.files).flatMap(([name, text]) =>
        named.includes(name) ? [] : [[`file ${name}`, text, isSourced(name)] as const],
      ),
      ...env.map(
        ({ name, value }) =>
          [`variable ${name}`, this.secretEnv[name] ?? value, name in this.secretEnv] as const,
      ),
    ];
    return Object.fromEntries(
      settings.map(([name, value, isSecret]) => [name, this.digestOf(value, isSecret)]),
    );
  }

  /**
   * Returns the component with these settings, and what its Secret of user's files must hold. That Secret's name
   * follows its content, so that the replicas that still run keep theirs until the new ones serve.
   */
  applyTo(own: Component): {
    component: Component;
    secret?: { name: string; entries: Record<string, string> };
  } {
    const bundles = this.caBundles(own.flags);
    const variables = Object.entries(this.secretEnv).map(([name, value]) => [`_env.${name}`, value] as const);
    const entries = { ...this.files, ...bundles, ...Object.fromEntries(variables) };
    const secret = `${own.name}-files-${this.digestOf(entries, sourcesOf(this.spec).length > 0)}`;
    const file = (key: string): FileReference => {
      const content = entries[key];
      if (content !== undefined) return { ref: 'file', secret, key, folder: FOLDER, content };
      throw new Stalled(
        'InvalidSettings',
        `a flag names file:${key}, which is not in the component's files.`,
      );
    };

    const hasFiles = Object.keys(this.files).length > 0;
    const flags = { ...own.flags };
    if (this.hasGates) {
      const gates = Object.entries(this.spec.featureGates ?? {}).map(
        ([name, enabled]) => `${name}=${enabled}`,
      );
      flags['feature-gates'] = [...valuesOf(flags['feature-gates']), ...gates.sort()]
        .filter((it) => typeof it === 'string')
        .join(',');
    }
    for (const [flag, values] of this.args) {
      const bundle = bundleKey(flag);
      const given = values.map((value) =>
        hasFiles ? value.split(FILE_NAME).map((piece, i) => (i % 2 ? file(piece) : piece)) : [value],
      );
      const kept = ADDED_TO.includes(flag) ? valuesOf(flags[flag]) : [];
      flags[flag] = bundle in bundles ? file(bundle) : { each: [...kept, ...given] };
    }
    for (const flag of Object.keys(flags)) if (this.omits(flagName(flag))) flags[flag] = undefined;

    const env = (this.spec.env ?? []).map(
      ({ name, value = '' }) => [name, name in this.secretEnv ? file(`_env.${name}`) : value] as const,
    );
    const component = {
      ...own,
      flags,
      files: [...(own.files ?? []), ...Object.keys(this.files).map(file)],
      env: { ...Object.fromEntries(env), ...own.env },
    };
    return { component, secret: Object.keys(entries).length > 0 ? { name: secret, entries } : undefined };
  }

  /** The plane's components and the operator must stay trusted, so a user's CAs are added to ours. */
  private caBundles(own: Flags): Record<string, string> {
    const bundles = this.args.flatMap(([flag]) => {
      const [ours, theirs] = [own[flagName(flag)], this.fileOf(flagName(flag))];
      const isBundle = /ca-?file$/.test(flagName(flag)) && typeof ours === 'object' && 'content' in ours;
      return isBundle && theirs !== undefined
        ? [[bundleKey(flag), `${ours.content.trimEnd()}\n${theirs}`] as const]
        : [];
    });
    return Object.fromEntries(bundles);
  }

  /** These appear in status and in names, where a plain digest would let a short password be guessed. */
  private digestOf(value: unknown, isSecret = false): string {
    return digestOf([isSecret ? this.sources.salt : '', value]).slice(0, 10);
  }
}

const bundleKey = (flag: string): string => `_${flagName(flag)}.pem`;
