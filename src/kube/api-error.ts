export interface StatusCause {
  field?: string;
  message: string;
}

/** The body of a refusal, and of a watch's ERROR event. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { causes?: StatusCause[] };
}

const MAX_MESSAGE_LENGTH = 16_384;

/** A refusal may quote a whole object, and gives its cause after that. */
function shortened(message: string): string {
  const half = MAX_MESSAGE_LENGTH / 2;
  return message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, half)}…${message.slice(-half)}` : message;
}

/** The server answered, and said no. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: number;
  /** `Unknown` when the answer was not a Kubernetes Status. */
  readonly reason: string;
  readonly causes: StatusCause[];

  constructor({ code = 500, reason, message, details }: Status) {
    super(shortened(String(message ?? '')) || `The API server answered ${code}.`);
    this.code = code;
    this.reason = reason || 'Unknown';
    this.causes = details?.causes ?? [];
  }
}

/** With no codes, any ApiError matches. */
export function isApiError(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && (codes.length === 0 || codes.includes(error.code));
}

const MAX_QUOTED_LENGTH = 500;

function parseStatus(body: string): Status | undefined {
  try {
    const parsed = JSON.parse(body) as (Status & { kind?: string }) | null;
    return parsed?.kind === 'Status' ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** Health checks, unknown paths and proxies refuse in plain text rather than with a Status. */
export function refusalOf(url: string, code: number, body: string): ApiError {
  const status = parseStatus(body);
  if (status && code === 401) {
    const message = `${url} did not accept the credentials (${status.message}). Log in again or renew the kubeconfig.`;
    return new ApiError({ ...status, code, message });
  }
  if (status) return new ApiError({ ...status, code });
  // A failed health check lists every check, and only the failed ones are of use.
  const text = body.replace(/^\[\+].*\n/gm, '').trim();
  return new ApiError({ code, message: `${url} answered ${code}: ${text.slice(0, MAX_QUOTED_LENGTH)}` });
}
