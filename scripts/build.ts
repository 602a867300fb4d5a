// Bundles the CLI and the library into dist/, or the folder given, so that the package has no dependencies and starts quickly.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { build, type BuildOptions, type Metafile } from 'esbuild';
import { PLANE_TYPE_NAMES } from '../src/apis/control-plane/type-names.ts';
import { replaceFile } from '../src/base/files.ts';

const OUT = process.argv[2] ?? 'dist';
const LIBRARY = 'src/library/index.ts';
const CHUNK = /-[A-Z0-9]{8}\.js$/;

// Some dependencies are CommonJS, and call `require` for Node's own modules.
const BANNER = `#!/usr/bin/env node
import { createRequire as __createRequire } from 'node:module';
const require = __createRequire(import.meta.url);`;

async function licences({ inputs }: Metafile): Promise<string> {
  const folders = new Set(
    Object.keys(inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  const notices = [...folders].sort().map(async (folder) => {
    const { name, version, license } = JSON.parse(
      await readFile(join(folder, 'package.json'), 'utf8'),
    ) as Record<string, string>;
    const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file), 'utf8') : ''}`;
  });
  return (await Promise.all(notices)).join('\n\n');
}

const common = {
  outdir: OUT,
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  banner: { js: BANNER },
  define: { __filename: 'import.meta.filename', __dirname: 'import.meta.dirname' },
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'none',
  metafile: true,
  write: false,
} satisfies BuildOptions;

const [{ outputFiles, metafile }, simulator, page] = await Promise.all([
  build({ ...common, entryPoints: { planeyard: 'src/cli/main.ts', index: LIBRARY }, splitting: true }),
  // One small file, since it travels in a Secret. It uses no proxy.
  build({ ...common, entryPoints: { simulator: 'src/simulator/main.ts' }, external: ['socks'] }),
  build({
    ...common,
    entryPoints: { console: 'src/console/page/main.tsx' },
    platform: 'browser',
    target: 'es2022',
    banner: {},
    minify: true,
  }),
]);

const files = new Map(
  [...outputFiles, ...simulator.outputFiles, ...page.outputFiles].map((file) => [
    basename(file.path),
    file.text,
  ]),
);
files.set(
  'THIRD-PARTY-LICENSES.txt',
  await licences({ ...metafile, inputs: { ...metafile.inputs, ...page.metafile.inputs } }),
);

// A running local host loads chunks as it needs them, so unchanged files are left alone.
await mkdir(OUT, { recursive: true });
for (const [name, text] of files) {
  const path = join(OUT, name);
  if (!existsSync(path) || (await readFile(path, 'utf8')) !== text)
    await replaceFile(path, text, 0o755, false);
}
for (const name of await readdir(OUT)) {
  if (CHUNK.test(name) && !files.has(name)) await rm(join(OUT, name), { force: true });
}

// The library's types are all in its entry file, so no other is read. Its one import is written out.
const declare =
  '--ignoreConfig --noCheck --noResolve --declaration --emitDeclarationOnly --target es2023'.split(' ');
// Not by its link in .bin, which Windows cannot start: there the CLI must get built, to point to WSL.
const tsc = 'node_modules/typescript/bin/tsc';
execFileSync(process.execPath, [tsc, ...declare, '--outDir', OUT, LIBRARY], { stdio: 'inherit' });
const types = join(OUT, 'index.d.ts');
const declared = (await readFile(types, 'utf8'))
  .replace(/^import .*PLANE_TYPE_NAMES.*\n/, '')
  .replace('(typeof PLANE_TYPE_NAMES)[number]', PLANE_TYPE_NAMES.map((name) => `'${name}'`).join(' | '));
await replaceFile(types, declared, 0o644, false);
