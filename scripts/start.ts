// `npm start`: a control plane named demo on this machine, and what to try with it.
import { spawnSync } from 'node:child_process';

const args = ['dist/planeyard.js', 'create', 'demo', '--if-missing', '--host', 'planeyard-local'];
const { status } = spawnSync(process.execPath, args, { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

console.log(`
Try next:
  kubectl --context demo create namespace hello
  npx planeyard console           see your planes in a browser
  npx planeyard create second     another plane
  npx planeyard down              stop everything and keep the data (--purge deletes it)`);
