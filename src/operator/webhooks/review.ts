import type { IncomingMessage, RequestListener } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.ts';
import type { Manifest } from '../../kube/objects.ts';
import { VALIDATE_PATH } from './route.ts';

export type Validate = (object: Manifest) => Promise<string[]>;

interface AdmissionRequest {
  uid: string;
  object: Manifest;
  oldObject?: Manifest | null;
}

// A review holds two objects, of 3 MiB at most.
const MAX_REVIEW_BYTES = 7 * 2 ** 20;

async function* bounded(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_REVIEW_BYTES) throw new Error('The review is too large.');
    yield chunk;
  }
}

async function readRequest(message: IncomingMessage): Promise<AdmissionRequest | undefined> {
  const review = (await json(bounded(message)).catch(() => null)) as {
    request?: Partial<AdmissionRequest>;
  } | null;
  const { uid, object, oldObject } = review?.request ?? {};
  return uid && object?.metadata ? { uid, object, oldObject } : undefined;
}

async function verdictOn({ object, oldObject }: AdmissionRequest, validate: Validate): Promise<object> {
  // A rule that came after the object must not stop its finalizer from being removed.
  if (oldObject && oldObject.metadata.generation === object.metadata.generation) return { allowed: true };
  const problems = await validate(object);
  if (problems.length === 0) return { allowed: true };
  const { kind, metadata } = object;
  const causes = problems.map((problem) => {
    const [field, ...rule] = problem.split(':');
    return { reason: 'FieldValueInvalid', field, message: rule.join(':').trim() };
  });
  const message = `${kind} "${metadata.name}" is invalid: ${problems.join('; ')}`;
  // kubectl prints the details of an `Invalid` rather than its message.
  const details = { kind, name: metadata.name, causes };
  return { allowed: false, status: { code: 422, reason: 'Invalid', message, details } };
}

/** Answers the API server's AdmissionReviews. */
export function reviewListener(validate: Validate, log: Logger): RequestListener {
  const answer = async (message: IncomingMessage): Promise<[code: number, body: object]> => {
    if (message.method !== 'POST' || message.url?.split('?')[0] !== VALIDATE_PATH)
      return [404, { message: `Send an AdmissionReview to ${VALIDATE_PATH}.` }];
    const request = await readRequest(message);
    if (!request) return [400, { message: 'The body is not an AdmissionReview of an object.' }];
    const verdict = await verdictOn(request, validate).catch((error: unknown) => {
      log.error({ kind: request.object.kind, error: messageOf(error) }, 'validation failed');
      const text = `planeyard could not check this ${request.object.kind}: ${messageOf(error)}`;
      return { allowed: false, status: { code: 500, message: text } };
    });
    const response = { uid: request.uid, ...verdict };
    return [200, { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }];
  };
  return (message, response) =>
    void answer(message).then(([code, body]) =>
      response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
    );
}
