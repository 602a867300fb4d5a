import { createHash } from 'node:crypto';
import { Cron } from 'croner';
import { parseDuration } from '../base/duration.ts';

function field(value: string): string {
  const item = `([*]|(${value})(-(${value}))?)(/[1-9][0-9]?)?`;
  return `${item}(,${item})*`;
}

const FIELDS = [
  '[0-5]?[0-9]',
  '[01]?[0-9]|2[0-3]',
  '0?[1-9]|[12][0-9]|3[01]',
  '0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec',
  '[0-7]|sun|mon|tue|wed|thu|fri|sat',
];
const EVERY = '@every ';

/** For lower-case text. It suits CEL too, which can thus refuse most mistakes without a webhook. */
export const SCHEDULE_PATTERN = `^(${FIELDS.map(field).join(' +')}|@(hourly|daily|midnight|weekly|monthly|yearly|annually)|${EVERY}([1-9][0-9]{0,4}[hms])+)$`;
export const SCHEDULE_RULE =
  'must be five cron fields such as "30 2 * * *", a word such as @daily, or an interval such as "@every 6h"';

export interface Schedule {
  schedule: string;
  timeZone?: string;
}

/** Undefined if that time never comes. */
export function nextTime({ schedule, timeZone = 'UTC' }: Schedule, after: Date): Date | undefined {
  const text = schedule.toLowerCase();
  if (text.startsWith(EVERY)) return new Date(after.getTime() + parseDuration(text.slice(EVERY.length)));
  return new Cron(forCroner(text), { timezone: timeZone }).nextRun(after) ?? undefined;
}

const LONGEST_JITTER_MS = 5 * 60_000;
const JITTER_SHARE = 0.1;

/** How long after `time` a plane's backup starts. It follows from the id, so planes keep their order and their spacing. */
export function jitterMs(schedule: Schedule, time: Date, id: string): number {
  const period = (nextTime(schedule, time)?.getTime() ?? Infinity) - time.getTime();
  const place = createHash('sha256').update(id).digest().readUInt32BE() / 2 ** 32;
  return Math.floor(place * Math.min(period * JITTER_SHARE, LONGEST_JITTER_MS));
}

export function isInterval({ schedule }: Schedule): boolean {
  return schedule.toLowerCase().startsWith(EVERY);
}

const LAST_VALUES = [59, 23, 31, 12, 6];

/** Kubernetes reads `5/15` as from 5 to the end, which croner refuses. */
function forCroner(text: string): string {
  return text
    .split(/ +/)
    .map((part, index) => part.replace(/(^|,)(\w+)\//g, `$1$2-${LAST_VALUES[index]}/`))
    .join(' ');
}

/** A field's name, a colon, and what is wrong. */
export function scheduleProblem({ schedule, timeZone }: Schedule): string | undefined {
  if (!new RegExp(SCHEDULE_PATTERN).test(schedule.toLowerCase())) return `schedule: ${SCHEDULE_RULE}`;
  try {
    new Intl.DateTimeFormat('en', { timeZone }).format();
  } catch {
    return 'timeZone: must be a name such as Europe/Paris or UTC';
  }
  if (timeZone !== undefined && isInterval({ schedule }))
    return 'timeZone: does not apply to an interval; remove it';
  try {
    return nextTime({ schedule, timeZone }, new Date())
      ? undefined
      : 'schedule: names a day that never comes';
  } catch {
    return 'schedule: has a range that runs backwards, or a step that is larger than its field';
  }
}
