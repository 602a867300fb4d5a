import type { IncomingMessage, RequestListener } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.ts';
import type { Manifest } from '../../kube/objects.ts';
import { CONVERT_PATH, VALIDATE_PATH } from './route.ts';

export type Validate = (object: Manifest, previous?: Manifest) => Promise<string[]>;
export type Convert = (object: Manifest, apiVersion: string) => Manifest;

type Answer = [code: number, body: object];

interface AdmissionRequest {
  uid: string;
  object: Manifest;
  oldObject?: Manifest | null;
}

interface ConversionRequest {
  uid: string;
  desiredAPIVersion: string;
  objects: Manifest[];
}

// A review holds two objects, of 3 MiB at most.
const MAX_REVIEW_BYTES = 7 * 2 ** 20;
// A conversion may hold a whole list.
const MAX_CONVERSION_BYTES = 128 * 2 ** 20;

async function* bounded(body: AsyncIterable<Buffer>, limit: number): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) throw new Error('The review is too large.');
    yield chunk;
  }
}

async function readRequest<Request>(message: IncomingMessage, limit: number): Promise<Partial<Request>> {
  const review = (await json(bounded(message, limit)).catch(() => null)) as { request?: Request } | null;
  return review?.request ?? {};
}

async function verdictOn({ object, oldObject }: AdmissionRequest, validate: Validate): Promise<object> {
  // A rule that came after the object must not stop its finalizer from being removed.
  if (oldObject && oldObject.metadata.generation === object.metadata.generation) return { allowed: true };
  const problems = await validate(object, oldObject ?? undefined);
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

async function admission(message: IncomingMessage, validate: Validate, log: Logger): Promise<Answer> {
  const { uid, object, oldObject } = await readRequest<AdmissionRequest>(message, MAX_REVIEW_BYTES);
  if (!uid || !object?.metadata)
    return [400, { message: 'The body is not an AdmissionReview of an object.' }];
  const verdict = await verdictOn({ uid, object, oldObject }, validate).catch((error: unknown) => {
    log.error({ kind: object.kind, error: messageOf(error) }, 'validation failed');
    const text = `planeyard could not check this ${object.kind}: ${messageOf(error)}`;
    return { allowed: false, status: { code: 500, message: text } };
  });
  return [200, { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, ...verdict } }];
}

async function conversion(message: IncomingMessage, convert: Convert): Promise<Answer> {
  const { uid, desiredAPIVersion, objects } = await readRequest<ConversionRequest>(
    message,
    MAX_CONVERSION_BYTES,
  );
  if (!uid || !desiredAPIVersion || !Array.isArray(objects))
    return [400, { message: 'The body is not a ConversionReview.' }];
  const review = (response: object): Answer => [
    200,
    { apiVersion: 'apiextensions.k8s.io/v1', kind: 'ConversionReview', response: { uid, ...response } },
  ];
  try {
    const convertedObjects = objects.map((object) => convert(object, desiredAPIVersion));
    return review({ convertedObjects, result: { status: 'Success' } });
  } catch (error) {
    return review({ result: { status: 'Failure', message: messageOf(error) } });
  }
}

/** Answers the API server's AdmissionReviews and ConversionReviews. */
export function reviewListener(validate: Validate, log: Logger, convert?: Convert): RequestListener {
  const answer = async (message: IncomingMessage): Promise<Answer> => {
    const path = message.method === 'POST' && message.url?.split('?')[0];
    if (path === VALIDATE_PATH) return admission(message, validate, log);
    if (path === CONVERT_PATH && convert) return conversion(message, convert);
    return [404, { message: `Send a review to ${VALIDATE_PATH} or ${CONVERT_PATH}.` }];
  };
  return (message, response) =>
    void answer(message).then(([code, body]) =>
      response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
    );
}
