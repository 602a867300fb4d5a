import { destination, type Logger, pino, stdTimeFunctions } from 'pino';

/** JSON lines on standard error. */
export function createLog(verbose: boolean): Logger {
  // A full disk must not stop the operator, or make it keep every line in memory.
  const output = destination({ fd: 2, sync: true, maxLength: 1024 * 1024 }).on('error', () => {});
  return pino(
    {
      level: verbose ? 'debug' : 'info',
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    output,
  );
}
