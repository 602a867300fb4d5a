import { CATALOG, groupOf } from '../../apis/catalog.ts';
import { withRegistry } from '../../artifacts/image-reference.ts';
import { messageOf } from '../../base/errors.ts';
import { type ReadManifest, readManifests } from '../../use-cases/manifests/read-manifests.ts';
import { asData, type OutputOptions } from '../output.ts';
import type { Session } from '../session.ts';

interface ImagesOptions extends OutputOptions {
  filename?: string[];
  recursive?: boolean;
  registry?: string;
}

async function imagesOf({ object, origin }: ReadManifest): Promise<string[]> {
  const api = await groupOf(object)?.load();
  if (!api) return [];
  const definition = api.definitions.find(({ kind }) => kind === object.kind);
  if (!definition) throw new Error(`${origin}: ${object.apiVersion} has no kind ${object.kind}.`);
  // There is no API server here to check the spec and fill in its defaults.
  const version = definition.older?.find((it) => object.apiVersion.endsWith(`/${it.version}`)) ?? definition;
  const { data: spec, error } = version.spec.safeParse(object.spec ?? {});
  if (error) {
    const problems = error.issues.map(({ path, message }) => `${['spec', ...path].join('.')}: ${message}`);
    throw new Error(`${origin}: ${problems.join('; ')}`);
  }
  try {
    return api.images({ ...object, spec });
  } catch (cause) {
    throw new Error(`${origin}: ${messageOf(cause)}`, { cause });
  }
}

export async function run(session: Session, options: ImagesOptions): Promise<void> {
  const { filename, recursive, output, registry = session.settings.registry } = options;
  const lists = filename
    ? (await readManifests(filename, { stdin: process.stdin, recursive })).map(imagesOf)
    : CATALOG.map(async (group) => (await group.load()).images());
  const all = (await Promise.all(lists)).flat().map((image) => withRegistry(image, registry));
  const distinct = [...new Set(all)].sort();
  if (output) session.print(asData(distinct, output));
  else if (distinct.length > 0) session.print(distinct.join('\n'));
  else session.note('Nothing in these manifests needs an image of a control plane.');
}
