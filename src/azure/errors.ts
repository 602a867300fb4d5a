/** What to do about a failure. */
export type Remedy =
  /** Try again. */
  | 'retry'
  /** Try again at `retryAt`. Nothing is wrong. */
  | 'throttled'
  /** Register the resource provider in the subscription, and try again. */
  | 'register'
  /** A person must act in Azure or in the settings. */
  | 'access'
  /** The same request would be refused again. */
  | 'permanent';

export interface ErrorBody {
  code?: string;
  message?: string;
  target?: string;
  details?: ErrorBody[];
}

/** An operation that fails later has no HTTP status, so its code alone must show that it may pass. */
const TRANSIENT_CODE =
  /Busy|InProgress|^Conflicting|^Simultaneous|^Internal|^(Service|Database)Unavailable$|Connection(Failed|Error)$|Time(d?)Out|^Retryable|TooMany\w*Requests$|Throttl|Being(Deleted|Added|Removed|Updated)|^(Operation)?(Cancell?ed|Interrupted)$/i;
/** These come with 404, and say nothing of whether the resource exists. */
const MISDIRECTED_CODES = [
  'SubscriptionNotFound',
  'InvalidApiVersionParameter',
  'InvalidResourceNamespace',
  'InvalidResourceType',
];
const ACCESS_CODES = new Set([
  ...MISDIRECTED_CODES,
  'ReadOnlyDisabledSubscription',
  'ScopeLocked',
  'SubscriptionDisabled',
  'ServerDisabled',
  'DenyPublicEndpointEnabled',
  'RemoteDatabaseExists',
  'DatabaseBelongsToOtherFailoverGroup',
  'FailoverGroupDnsRecordInUse',
  'FailoverGroupUpdateOrDeleteRequestOnSecondary',
]);
const UNREGISTERED_CODE =
  /^(MissingSubscriptionRegistration|MissingRegistrationForResourceProvider|Subscription ?Not ?Registered)$/i;
/** These come with 403 or 409, which otherwise pass. */
const PERMANENT_CODE =
  /Already(Exists|Taken)|^Invalid\w*(Location|Region|Name)$|^LocationNotAvailable|^RegionDoesNotAllow|^RequestDisallowedBy|QuotaExceeded|^ConflictError$|^ProvisioningDisabled$/;

const PER_REQUEST_DETAIL =
  /[\s,(]*\b((request|correlation|tracking|trace|activity|session) ?id|time(stamp)?|SystemTracker)\s*(:|=|\bis\b)\s*['"]?(\d{4}-\d\d-\d\d[T ][\d:.]+Z?|[\w:./-]+)['"]?[).]?/gi;
const MESSAGE_LIMIT = 700;

/** With request IDs and times left in, every reconcile would write a new status. */
export function steadyMessage(message: string): string {
  return message.replace(PER_REQUEST_DETAIL, '').replace(/\s+/g, ' ').trim().slice(0, MESSAGE_LIMIT);
}

function remedyFor(status: number | undefined, code: string): Remedy {
  if (status === 429) return 'throttled';
  if (UNREGISTERED_CODE.test(code)) return 'register';
  if (PERMANENT_CODE.test(code)) return 'permanent';
  if (status === 401 || status === 403 || ACCESS_CODES.has(code)) return 'access';
  if (TRANSIENT_CODE.test(code)) return 'retry';
  if (status === undefined) return 'permanent';
  return status < 400 || status >= 500 || [404, 408, 409, 412].includes(status) ? 'retry' : 'permanent';
}

/** Azure answered, and said no. */
export class AzureError extends Error {
  override readonly name = 'AzureError';
  readonly code: string;
  readonly remedy: Remedy;
  /** What Azure's first detail is about, such as the provider that is not registered. */
  readonly target?: string;

  constructor(
    /** Undefined for an operation that was accepted and failed later. */
    readonly status: number | undefined,
    { code, message, details }: ErrorBody = {},
    readonly retryAt?: Date,
  ) {
    const causes = Array.isArray(details) ? details.map((it) => `${it.code}: ${it.message}`) : [];
    const name = code || (status ? `HTTP${status}` : 'OperationFailed');
    super(`${name}: ${steadyMessage([message ?? 'Azure gave no reason.', ...causes].join(' '))}`);
    this.code = name;
    this.target = details?.[0]?.target;
    this.remedy = remedyFor(status, name);
  }
}

/** With no statuses, any AzureError matches. */
export function isAzureError(error: unknown, ...statuses: number[]): error is AzureError {
  return error instanceof AzureError && (statuses.length === 0 || statuses.includes(error.status ?? 0));
}

/** Only a 404 means that there is no such thing. */
export function isAbsence(error: unknown): error is AzureError {
  return isAzureError(error, 404) && error.remedy !== 'register' && !MISDIRECTED_CODES.includes(error.code);
}

export function unlessAbsent(error: unknown): undefined {
  if (isAbsence(error)) return undefined;
  throw error;
}
