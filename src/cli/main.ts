import { messageOf } from '../base/errors.ts';
import { createProgram } from './program.ts';

// A reader that has seen enough, such as `head`, is no failure of ours.
process.stdout.on('error', () => process.exit());

const program = createProgram(import.meta.url);
try {
  await program.parseAsync();
} catch (error) {
  const verbose = program.opts<{ verbose?: boolean }>().verbose;
  process.stderr.write(`error: ${verbose && error instanceof Error ? error.stack : messageOf(error)}\n`);
  process.exitCode = 1;
}
