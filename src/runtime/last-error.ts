// The ways in which Go programs announce what ends them: cobra, flag, panic, zap, capnslog and klog.
const FATAL =
  /^Error: |^flag provided but not defined|^invalid (boolean )?value |^panic: |"level":"(fatal|panic)"| C \| |^F\d{4} |"command failed"/;
// zap panics with its message alone, after it has logged the cause.
const ZAP_PANIC = /"level":"panic"/;
const ERROR = /"level":"error"| E \| |^E\d{4} /;
const LENGTH_LIMIT = 500;

function withoutDecoration(line: string): string {
  if (!line.startsWith('{')) return line.replace(/^[IWEF]\d{4} [^\]]*\] |^\S+ \S+ [CE] \| /, '');
  try {
    const { msg, error } = JSON.parse(line) as { msg?: string; error?: string };
    return [msg, error].filter(Boolean).join(': ') || line;
  } catch {
    return line;
  }
}

/** The line of a component's output that best says why it ended. */
export function lastErrorIn(output: string): string | undefined {
  const lines = output.split('\n').filter((line) => line.trim() !== '');
  const [line = lines.at(-1)] = [ZAP_PANIC, FATAL, ERROR].flatMap(
    (sign) => lines.findLast((candidate) => sign.test(candidate)) ?? [],
  );
  return line && withoutDecoration(line.trim()).slice(0, LENGTH_LIMIT);
}
