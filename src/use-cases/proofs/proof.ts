import { messageOf } from '../../base/errors.ts';

/** What was found out about a hosting cluster. A `problem` stops every plane, and a `warning` only some. */
export interface Proof {
  check: 'version' | 'webhook' | 'storage' | 'images';
  status: 'ok' | 'warning' | 'problem';
  message: string;
  fix?: string;
}

/** A right that the user lacks, or a policy of the cluster's, says nothing against the install. */
export function notChecked(check: Proof['check'], error: unknown, fix: string): Proof {
  return { check, status: 'warning', message: `not checked: ${messageOf(error)}`, fix };
}
