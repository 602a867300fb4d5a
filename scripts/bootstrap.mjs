// Installs and builds whatever is missing. Plain JavaScript, as it runs before anything is installed.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const packagesIn = (lockfile) => (existsSync(lockfile) ? JSON.parse(readFileSync(lockfile)).packages : {});
const npm = (...args) => execFileSync('npm', args, { stdio: ['ignore', 2, 2] });

const installed = packagesIn('node_modules/.package-lock.json');
const isMissing = ([path, { version, optional }]) =>
  path && !optional && installed[path]?.version !== version;

if (Object.entries(packagesIn('package-lock.json')).some(isMissing)) {
  npm('ci', '--include=dev', '--ignore-scripts', '--loglevel=error');
}
npm('run', '--silent', 'build');
