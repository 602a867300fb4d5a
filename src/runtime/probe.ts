import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { messageOf } from '../base/errors.ts';

const TIMEOUT_MS = 5000;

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
  async check(url: string, signal?: AbortSignal): Promise<string | undefined> {
    const isSecure = url.startsWith('https:');
    try {
      this.agent ??= isSecure ? this.secureAgent() : new http.Agent({ keepAlive: true });
      const options = { ...this.client, agent: this.agent, signal, timeout: TIMEOUT_MS };
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        const request = (isSecure ? https : http).get(url, options, resolve).on('error', reject);
        request.on('timeout', () => request.destroy(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)));
      });
      this.wasAnswered = true;
      const body = await text(response);
      if (response.statusCode === 200) return undefined;
      const failedChecks = body.match(/^\[-\]\S+/gm)?.map((line) => line.slice(3));
      return `${new URL(url).pathname} gave ${response.statusCode}: ${failedChecks?.join(', ') ?? body.trim().slice(0, 200)}`;
    } catch (error) {
      return messageOf(error);
    }
  }

  close(): void {
    this.agent?.destroy();
  }

  private secureAgent(): https.Agent {
    const secureContext = createSecureContext({ ca: [], ...this.client });
    return new https.Agent({ keepAlive: true, rejectUnauthorized: false, secureContext });
  }
}
