// Installs and builds whatever is missing. Plain JavaScript, as it runs before anything is installed.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const npm = (...args) => execFileSync('npm', args, { stdio: ['ignore', 2, 2] });

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  npm('ci', '--include=dev', '--ignore-scripts', '--loglevel=error');
}
npm('run', '--silent', 'build');
