import { isAzureError } from './errors.ts';
import { armPath, type ResourceManager } from './resource-manager.ts';

/** How long an answer stands. A registration that lapsed, or a role that was granted, shows after it. */
const ANSWER_STANDS_MS = 5 * 60_000;

/** Registers resource providers, with one request for all the resources that need one. */
export class Providers {
  private readonly asked = new Map<string, { at: number; answer: Promise<unknown> }>();

  constructor(private readonly resources: ResourceManager) {}

  /**
   * Returns once Azure has begun. Its end is not polled for: a region takes resources as soon as it is
   * registered itself, which may be long before all are.
   */
  async register(subscriptionId: string, namespace: string): Promise<void> {
    const id = armPath`/subscriptions/${subscriptionId}/providers/${namespace}/register`;
    const key = id.toLowerCase();
    let request = this.asked.get(key);
    if (!request || Date.now() - request.at >= ANSWER_STANDS_MS) {
      const answer = this.resources.post({ id, apiVersion: '2021-04-01' }).catch((error: unknown) => {
        // Only a denial is an answer. After any other failure the next resource asks again.
        if (!isAzureError(error, 403)) this.asked.delete(key);
        throw error;
      });
      request = { at: Date.now(), answer };
      this.asked.set(key, request);
    }
    await request.answer;
  }
}
