import { basename } from 'node:path';
import { hasCode, messageOf } from '../base/errors.ts';
import { WEBHOOK_UNREACHED } from '../operator/names.ts';
import { spelledOut } from './arguments.ts';
import { createProgram } from './program.ts';

// A reader that has seen enough, such as `head`, is no failure of ours, and no reason to leave work half done.
process.stderr.on('error', () => {});
process.stdout.on('error', (error) => {
  if (hasCode(error, 'EPIPE')) return;
  process.stderr.write(`error: the output could not be written: ${messageOf(error)}\n`);
  process.exit(1);
});

// Node leaves a link's own name in argv.
const [, calledAs = '', ...args] = process.argv;
const program = createProgram(import.meta.url, basename(calledAs) === 'kflex');
try {
  await program.parseAsync(spelledOut(program, args), { from: 'user' });
} catch (error) {
  const verbose = program.opts<{ verbose?: boolean }>().verbose;
  process.stderr.write(`error: ${verbose && error instanceof Error ? error.stack : messageOf(error)}\n`);
  if (messageOf(error).includes(WEBHOOK_UNREACHED))
    process.stderr.write(
      'The API server cannot call the operator. For what to change, run: planeyard doctor\n',
    );
  process.exitCode = 1;
}
