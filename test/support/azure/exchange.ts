export interface Request {
  method: string;
  url: URL;
  /** JSON, or the fields of a form. */
  body: any;
  authorization?: string;
  at: number;
}

export interface Response {
  status: number;
  headers?: Record<string, string>;
  /** A string is sent as it is. */
  body?: unknown;
}

export const refusal = (status: number, code: string, message = `${code}.`): Response => ({
  status,
  body: { error: { code, message } },
});
