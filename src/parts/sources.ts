import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import { filesSecretOf } from '../backup/store-access.ts';
import { digestOf, sameJson } from '../base/digest.ts';
import { Stalled, Waiting } from '../engine/errors.ts';
import { asWords, Fact } from '../engine/facts.ts';
import type { Part } from '../engine/graph.ts';
import type { ObjectTarget } from '../engine/targets/target.ts';
import { describeRef, type KubeObject } from '../kube/objects.ts';
import { type Secret, secretOf, secretRef, textOfSecret } from '../kube/secrets.ts';
import type { PlaneContext, PlaneGraph } from './environment.ts';
import type { Roots } from './roots.ts';
import type { ComponentSpec } from './settings.ts';

// The user's ConfigMaps and Secrets from which components get files and variables.

interface KeySelector {
  /** The plane's own when unset. */
  namespace?: string;
  name: string;
  key: string;
}

export interface Source {
  configMapKeyRef?: KeySelector;
  secretKeyRef?: KeySelector;
}

export interface Sources {
  /** Throws `Waiting` if there is no such key. `purpose` is for the message. */
  read(source: Source, purpose: string): string;
  /** The content that was last read of each, under keys that another plane with this spec has too. */
  contents: Record<string, string>;
  salt: string;
}

export const NO_SOURCES: Sources = {
  read() {
    throw new Error('This component was given no sources.');
  },
  contents: {},
  salt: '',
};

export function sourcesOf({ files = {}, env = [] }: Pick<ComponentSpec, 'files' | 'env'>): Source[] {
  return [...Object.values(files), ...env.flatMap(({ valueFrom }) => valueFrom ?? [])].filter(
    ({ configMapKeyRef, secretKeyRef }) => configMapKeyRef ?? secretKeyRef,
  );
}

const keyOf = ({ configMapKeyRef, secretKeyRef }: Source): string =>
  digestOf({ configMapKeyRef, secretKeyRef });

const restoredSecretOf = (roots: string): string => `${roots}-restored-files`;

/** The sources that a backup has brought, and that have not existed here since. */
const RESTORED = new Fact('files.restored', asWords(z.array(z.string())));

/** Lets a restored or cloned plane start where the original's ConfigMaps and Secrets are not. */
export async function keepRestoredFiles(
  context: PlaneContext,
  roots: Roots,
  contents: Record<string, string> = {},
): Promise<void> {
  if (Object.keys(contents).length === 0) return;
  const { namespace, targets } = context.env;
  await targets.host.apply(context, secretOf(namespace, restoredSecretOf(roots.secret), contents), {
    holdsData: true,
  });
  await RESTORED.set(context, Object.keys(contents));
}

/** One that is missing holds up only the components that need it. `namespace` is for those that name none. */
export function addSources(
  graph: PlaneGraph,
  sources: Source[],
  namespace: string,
  roots: Part<Roots>,
): Part<Sources> {
  return graph.add<Sources>({
    name: 'files',
    summary: "the ConfigMaps and Secrets that the components' files and variables come from",
    needs: [roots],
    dryRun: () => ({ read: keyOf, contents: {}, salt: '' }),
    async converge(context) {
      const { host } = context.env.targets;
      const keys = context.use(roots);
      const ours = async (name: string): Promise<Record<string, string>> =>
        textOfSecret(await host.read<Secret>(secretRef(context.env.namespace, name)));
      const restoredKeys = RESTORED.get(context) ?? [];
      const restored = restoredKeys.length > 0 ? await ours(restoredSecretOf(keys.secret)) : {};
      const earlier = await ours(filesSecretOf(keys.secret));

      const contents: Record<string, string> = {};
      const problems = new Map<string, (purpose: string) => Error>();
      const stillRestored = new Set<string>();
      for (const source of sources) {
        const key = keyOf(source);
        const { text, what, kind } = await readSource(host, source, namespace);
        const copy = text === undefined && restoredKeys.includes(key) ? restored[key] : undefined;
        const content = text ?? copy ?? earlier[key];
        if (content !== undefined) contents[key] = content;
        if (copy !== undefined) {
          stillRestored.add(key);
          const message = `There is no ${what}, so the copy that came with the plane's data is used until you create it.`;
          context.notice({ type: 'FilesRestored', reason: 'SourceMissing', message });
        } else if (text === undefined) {
          problems.set(
            key,
            (purpose) => new Waiting(`${kind}Missing`, `its ${purpose} waits for the ${what}`),
          );
        } else if (text === null) {
          problems.set(
            key,
            (purpose) =>
              new Stalled(
                'InvalidSettings',
                `its ${purpose} must be UTF-8 text, and the ${what} is not. Save it as UTF-8.`,
              ),
          );
        }
      }
      await host.apply(context, secretOf(context.env.namespace, filesSecretOf(keys.secret), contents));
      // A restore may have brought others during this reconcile.
      if (sameJson(RESTORED.get(context) ?? [], restoredKeys))
        await RESTORED.set(context, stillRestored.size > 0 ? [...stillRestored] : undefined);
      return {
        contents,
        salt: keys.text('etcd-ca.key'),
        read(source, purpose) {
          const problem = problems.get(keyOf(source));
          if (problem) throw problem(purpose);
          return contents[keyOf(source)] ?? '';
        },
      };
    },
  });
}

type Holder = KubeObject & Partial<Record<'data' | 'binaryData', Record<string, string>>>;

/** The text is undefined if the key is missing, and null if it is not text. */
async function readSource(
  host: ObjectTarget,
  { configMapKeyRef, secretKeyRef }: Source,
  ownNamespace: string,
): Promise<{ text?: string | null; what: string; kind: string }> {
  const { namespace = ownNamespace, name = '', key = '' } = configMapKeyRef ?? secretKeyRef ?? {};
  const ref = { apiVersion: 'v1', kind: configMapKeyRef ? 'ConfigMap' : 'Secret', namespace, name };
  const { data, binaryData } = (await host.watch<Holder>(ref)) ?? {};
  const encoded = (configMapKeyRef ? binaryData : data)?.[key];
  const bytes = encoded === undefined ? undefined : Buffer.from(encoded, 'base64');
  const text = bytes ? (isUtf8(bytes) ? bytes.toString() : null) : data?.[key];
  return { text, what: `key "${key}" of ${describeRef(ref)}`, kind: ref.kind };
}
