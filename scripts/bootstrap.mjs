// Installs and builds whatever is missing. Plain JavaScript, as it runs before anything is installed.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

// src/base/platform.ts says the same.
if (process.platform === 'win32') {
  console.error('planeyard does not run on Windows itself: run it in WSL 2, which "wsl --install" sets up.');
  process.exit(1);
}

const packagesIn = (lockfile) => (existsSync(lockfile) ? JSON.parse(readFileSync(lockfile)).packages : {});
const npm = (...args) => execFileSync('npm', args, { stdio: ['ignore', 2, 2] });

const installed = packagesIn('node_modules/.package-lock.json');
const isMissing = ([path, { version, optional }]) =>
  path && !optional && installed[path]?.version !== version;

if (Object.entries(packagesIn('package-lock.json')).some(isMissing)) {
  npm('ci', '--include=dev', '--ignore-scripts', '--loglevel=error');
}
npm('run', '--silent', 'build');
