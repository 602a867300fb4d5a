// The ways in which Go programs announce what ends them: cobra, flag, the runtime, zap, capnslog and klog.
const FATAL =
  /^Error: |^flag provided but not defined|^invalid (boolean )?value |^panic: |^fatal error: |"level":"(fatal|panic)"| C \| |^F\d{4} |"command failed"/;
// zap panics with its message alone, after it has logged the cause.
const ZAP_PANIC = /"level":"panic"/;
const ERROR = /"level":"error"| E \| |^E\d{4} /;
// klog quotes an error of one line, and indents a longer one between angle brackets.
const QUOTED = /^"command failed" err="(.*)"$/;
const INDENTED = /err=<\n((?:\t.*\n)+) >/g;
const CRASH = /^(panic|fatal error): /;
// A stack trace has two lines for each call: its function, with the package's path, and its place in the source.
const FRAME_PLACE = /^\t\S+\.(go|s):\d+/m;
const FRAME_PACKAGE = /^([\w.-]+\.[a-z]+\/[\w./-]*?[\w-]+)\.[\w(].*\n\t/m;
const LENGTH_LIMIT = 500;

function withoutDecoration(line: string): string {
  if (!line.startsWith('{')) {
    const text = line.replace(/^[IWEF]\d{4} [^\]]*\] |^\S+ \S+ [CE] \| /, '');
    return QUOTED.exec(text)?.[1]?.replace(/\\(["\\])/g, '$1') ?? text;
  }
  try {
    const { msg, error } = JSON.parse(line) as { msg?: string; error?: string };
    return [msg, error].filter(Boolean).join(': ') || line;
  } catch {
    return line;
  }
}

/** The runtime's own words may be as few as "fault", so this adds the signal and the package in which it came. */
function describeCrash(line: string, output: string): string {
  const trace = output.slice(output.lastIndexOf(line));
  const [signal, place] = [/^\[signal (SIG\w+)/m, FRAME_PACKAGE].map((pattern) => pattern.exec(trace)?.[1]);
  const details = [signal, place && `in ${place}`].filter(Boolean).join(' ');
  return details ? `${line} (${details})` : line;
}

export function hasStackTrace(output: string): boolean {
  return FRAME_PLACE.test(output);
}

/** The line of a component's output that best says why it ended. */
export function lastErrorIn(output: string): string | undefined {
  const lines = output
    .replace(INDENTED, (_, text: string) => `err="${text.trim().replace(/\s+/g, ' ')}"`)
    .split('\n')
    .filter((line) => line.trim() !== '');
  const [line = hasStackTrace(output) ? undefined : lines.at(-1)] = [ZAP_PANIC, FATAL, ERROR].flatMap(
    (sign) => lines.findLast((candidate) => sign.test(candidate)) ?? [],
  );
  const text = line && withoutDecoration(line.trim()).slice(0, LENGTH_LIMIT);
  return text && CRASH.test(text) ? describeCrash(text, output) : text;
}
