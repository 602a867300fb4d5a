// Writes the files that follow from the schemas and from src/operator/install. With --check it only compares.
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { unlessMissing } from '../src/base/files.ts';
import { toYaml } from '../src/base/yaml.ts';
import { markedCrd } from '../src/operator/crds.ts';
import { chartFiles } from '../src/operator/install/chart.ts';
import { DEFAULT_INSTALL, manifestsOf } from '../src/operator/install/install.ts';
import { operatorNamespace } from '../src/operator/namespace.ts';
import { CONVERT_PATH, serviceConfig } from '../src/operator/webhooks/route.ts';
import { CATALOG } from '../src/apis/catalog.ts';
import { PLANE_TYPES } from '../src/apis/control-plane/types.ts';
import { referencePageOf } from '../src/apis/schema/reference.ts';

const NOTICE = 'Written by "npm run generate". Do not edit.';
/** Whatever else is in these folders is stale. */
const FOLDERS = ['deploy/crds', 'deploy/chart', 'docs/reference'];

const options = { check: { type: 'boolean' }, root: { type: 'string' } } as const;
const { check, root = join(import.meta.dirname, '..') } = parseArgs({ options }).values;
const yamlFile = (objects: unknown[]): string => `# ${NOTICE}\n${objects.map(toYaml).join('---\n')}`;

const files = new Map<string, string>();
for (const group of CATALOG) {
  for (const definition of (await group.load()).definitions) {
    const crd = markedCrd(definition, serviceConfig(DEFAULT_INSTALL.namespace, CONVERT_PATH));
    files.set(`deploy/crds/${crd.metadata.name}.yaml`, yamlFile([crd]));
    files.set(
      `docs/reference/${definition.kind.toLowerCase()}.md`,
      `<!-- ${NOTICE} -->\n\n${referencePageOf(definition)}`,
    );
  }
}
// The CLI names the types without loading them.
const typeNames = PLANE_TYPES.map(({ name }) => `'${name}'`).join(', ');
files.set(
  'src/apis/control-plane/type-names.ts',
  `// ${NOTICE}\n\nexport const PLANE_TYPE_NAMES = [${typeNames}] as const;\n`,
);
const install = [operatorNamespace(DEFAULT_INSTALL.namespace), ...(await manifestsOf(DEFAULT_INSTALL))];
files.set('deploy/planeyard.yaml', yamlFile(install));
for (const [path, text] of Object.entries(await chartFiles(NOTICE))) files.set(`deploy/chart/${path}`, text);

const paths = new Set(files.keys());
for (const folder of FOLDERS) {
  const entries = await unlessMissing(readdir(join(root, folder), { recursive: true, withFileTypes: true }));
  for (const entry of entries ?? [])
    if (entry.isFile()) paths.add(relative(root, join(entry.parentPath, entry.name)));
}

for (const path of paths) {
  const [place, text] = [join(root, path), files.get(path)];
  if ((await unlessMissing(readFile(place, 'utf8'))) === text) continue;
  if (check) {
    console.error(`${path} is stale. Run: npm run generate`);
    process.exitCode = 1;
  } else if (text === undefined) {
    await rm(place);
    console.log(`removed ${path}`);
  } else {
    await mkdir(dirname(place), { recursive: true });
    await writeFile(place, text);
    console.log(`wrote ${path}`);
  }
}
