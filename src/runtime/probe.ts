import http from 'node:http';
import https from 'node:https';
import { createSecureContext } from 'node:tls';
import { hasCode, messageOf } from '../base/errors.ts';
import { withDeadline } from '../kube/deadline.ts';

const TIMEOUT_MS = 5000;
const MOST_BODY_BYTES = 64 * 1024;

/** As for a kubelet, the status code decides, and the rest of a long body is dropped. */
async function startOf(body: AsyncIterable<Buffer>): Promise<string> {
  let start = Buffer.alloc(0);
  for await (const chunk of body) {
    start = Buffer.concat([start, chunk]);
    if (start.length >= MOST_BODY_BYTES) break;
  }
  return start.toString();
}

/** As PEM. */
export interface ProbeClient {
  cert: string;
  key: string;
}

/** Probes as a kubelet does. It sends no secret, not even with a client certificate, and so checks no server. */
export class Prober {
  /** Whether any probe has had an answer, good or bad. */
  wasAnswered = false;

  /** All its URLs have one origin. Without an agent, it connects to that directly. */
  constructor(
    private readonly client?: ProbeClient,
    private agent?: http.Agent,
  ) {}

  /** Returns what is wrong, or nothing. */
  async check(url: string, signal?: AbortSignal, expected?: RegExp): Promise<string | undefined> {
    try {
      const limits = { signal, timeoutMs: TIMEOUT_MS };
      return await withDeadline(url, limits, (stop) => this.ask(url, stop, expected));
    } catch (error) {
      return hasCode(error, 'ETIMEDOUT') ? `no answer in ${TIMEOUT_MS / 1000} s` : messageOf(error);
    }
  }

  close(): void {
    this.agent?.destroy();
  }

  private async ask(url: string, signal: AbortSignal, expected?: RegExp): Promise<string | undefined> {
    const isSecure = url.startsWith('https:');
    this.agent ??= isSecure ? this.secureAgent() : new http.Agent({ keepAlive: true });
    const options = { ...this.client, agent: this.agent, signal };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      (isSecure ? https : http).get(url, options, resolve).on('error', reject);
    });
    this.wasAnswered = true;
    const body = await startOf(response);
    if (response.statusCode === 200 && (expected?.test(body) ?? true)) return undefined;
    const failedChecks = body.match(/^\[-\]\S+/gm)?.map((line) => line.slice(3));
    const cause = failedChecks?.join(', ').slice(0, 1000) ?? body.trim().slice(0, 200);
    return `${new URL(url).pathname} gave ${response.statusCode}: ${cause}`;
  }

  private secureAgent(): https.Agent {
    const secureContext = createSecureContext({ ca: [], ...this.client });
    return new https.Agent({ keepAlive: true, rejectUnauthorized: false, secureContext });
  }
}
