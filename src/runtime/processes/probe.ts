import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { messageOf } from '../../base/errors.ts';

const TIMEOUT_MS = 5000;

/** Probes loopback ports as a kubelet does: it sends no credential, and so checks no certificate. */
export class Prober {
  /** Whether any probe has had an answer, good or bad. */
  wasAnswered = false;
  private readonly plain = new http.Agent({ keepAlive: true });
  private readonly secure = new https.Agent({
    keepAlive: true,
    rejectUnauthorized: false,
    secureContext: createSecureContext({ ca: [] }),
  });

  /** Returns what is wrong, or nothing. */
  async check(url: string, signal: AbortSignal): Promise<string | undefined> {
    const [protocol, agent] = url.startsWith('https:') ? [https, this.secure] : [http, this.plain];
    try {
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        const request = protocol
          .get(url, { agent, signal, timeout: TIMEOUT_MS }, resolve)
          .on('error', reject);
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
    this.plain.destroy();
    this.secure.destroy();
  }
}
