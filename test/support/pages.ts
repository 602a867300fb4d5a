import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { ROOT } from './bundle.ts';
import type { Home } from './cli.ts';
import { havePrograms, programPath } from './programs.ts';

// Types a page's commands as a reader does. A `sh` block is one script. In a `console` block, each `$` line is a
// command, and the lines below it must be among what it prints, in order. `<!-- not run: why -->` leaves the next block out.

interface Command {
  script: string;
  shown: string[];
}

const BLOCK = /^(<!-- not run: .+ -->\n\n)?```(sh|console)\n([^]*?)^```$/gm;

/** What differs from run to run. */
const VARYING: [RegExp, string][] = [
  [/https:\/\/[\w.]+:\d+/g, 'URL'],
  [/\b(\d+m)?\d+(\.\d+)? ?[sm]\b/g, 'TIME'],
  [/(?<= to )[/…]\S*\//g, 'FOLDER'],
  [/Kubernetes v[\d.]+/g, 'HOST'],
  [/-[a-z\d]{8,10}-[a-z\d]{5}\b/g, '-POD'],
  [/\b\d+ (objects|keys)\b|\brevision \d+|\b[\d.]+ ?[kKM]i?B\b/g, 'AMOUNT'],
  [/\s+/g, ' '],
];

const steady = (line: string) => VARYING.reduce((rest, [from, to]) => rest.replace(from, to), line).trim();

function commandsOf(markdown: string): Command[] {
  return [...markdown.matchAll(BLOCK)].flatMap(([, isLeftOut, language, body = '']) => {
    if (isLeftOut) return [];
    if (language === 'sh') return [{ script: body, shown: [] }];
    const [, ...entries] = body.split(/^\$ /m);
    return entries.map((entry) => {
      const [script = '', ...shown] = entry.trimEnd().split('\n');
      return { script, shown: shown.filter((line) => line !== '…') };
    });
  });
}

/** A clone in which `npm start` and `planeyard` run the tests' build. */
async function makeClone(home: Home): Promise<{ cwd: string; env: NodeJS.ProcessEnv }> {
  const [cwd, bin] = [join(home.folder, 'clone'), join(home.folder, 'bin')];
  const kubectl = havePrograms ? [dirname(programPath('kubectl'))] : [];
  const env = {
    ...home.env,
    PATH: [bin, ...kubectl, process.env.PATH].join(delimiter),
    // So that `npm start` does not build into the real dist/.
    npm_config_ignore_scripts: 'true',
    npm_config_update_notifier: 'false',
  };
  if (!(await mkdir(cwd, { recursive: true }))) return { cwd, env };
  for (const name of ['examples', 'scripts', 'node_modules', 'package.json'])
    await symlink(join(ROOT, name), join(cwd, name));
  await symlink(dirname(home.build), join(cwd, 'dist'));
  await mkdir(bin);
  const programs = { planeyard: `"${process.execPath}" "${home.build}"`, npx: '' };
  for (const [name, program] of Object.entries(programs))
    await writeFile(join(bin, name), `#!/bin/sh\nexec ${program} "$@"\n`, { mode: 0o755 });
  return { cwd, env };
}

export async function typePage(home: Home, page: string): Promise<void> {
  const commands = commandsOf(await readFile(join(ROOT, page), 'utf8'));
  expect(commands.length, page).toBeGreaterThan(0);
  const clone = await makeClone(home);
  for (const { script, shown } of commands) {
    const child = spawn('bash', ['-ec', `exec 2>&1\n${script}`], {
      ...clone,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const [[code], output] = await Promise.all([once(child, 'close'), text(child.stdout)]);
    const transcript = `$ ${script}\n${output}`;
    if (process.env.PLANEYARD_TEST_TRANSCRIPT) process.stderr.write(transcript);
    expect(code, `${page}\n${transcript}`).toBe(0);
    const printed = output.split('\n').map(steady);
    const missing = shown.filter((line) => printed.splice(0, printed.indexOf(steady(line)) + 1).length === 0);
    expect.soft(missing, `${page} shows lines that were not printed\n${transcript}`).toEqual([]);
  }
}
