import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { unlessMissing } from '../base/files.ts';
import { downloadBytes } from './download.ts';
import { NotOnOfferError } from './errors.ts';
import type { HttpClient } from './http-client.ts';
import { DOCKER_HUB, type ImageReference } from './image-reference.ts';
import { parseDocument } from './oci-documents.ts';

const MAX_TOKEN_BYTES = 2 ** 20;

const optionalText = z.string().optional();
const dockerConfig = z.object({
  auths: z
    .record(z.string(), z.object({ auth: optionalText, username: optionalText, password: optionalText }))
    .nullish(),
});
const tokenAnswer = z.object({ token: optionalText, access_token: optionalText });

function dockerConfigPath(env: NodeJS.ProcessEnv): string | undefined {
  const folder = env.DOCKER_CONFIG || (env.HOME && join(env.HOME, '.docker'));
  return folder ? join(folder, 'config.json') : undefined;
}

/** Docker's keys range from a bare host to `https://index.docker.io/v1/`. */
function registryOfKey(key: string): string {
  const [host = ''] = key.replace(/^https?:\/\//, '').split('/');
  return ['index.docker.io', 'registry-1.docker.io'].includes(host) ? DOCKER_HUB : host;
}

/** The Basic authorization that `docker login` stored for a registry. Credential helpers are not run. */
async function storedLogin(registry: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const path = dockerConfigPath(env);
  const text = path && (await unlessMissing(readFile(path, 'utf8')));
  if (!text) return undefined;
  const auths = parseDocument(dockerConfig, text, path).auths ?? {};
  const login =
    auths[registry] ?? Object.entries(auths).find(([key]) => registryOfKey(key) === registry)?.[1];
  const pair = login?.auth
    ? Buffer.from(login.auth, 'base64')
    : login?.username && Buffer.from(`${login.username}:${login.password ?? ''}`);
  return pair ? `Basic ${pair.toString('base64')}` : undefined;
}

interface Challenge {
  scheme: string;
  parameters: Map<string, string>;
}

/** Reads a WWW-Authenticate header, which may hold several challenges (RFC 9110, 11.6.1). */
export function parseChallenges(header: string): Challenge[] {
  const challenges: Challenge[] = [];
  const items = header.matchAll(/([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g);
  for (const [, name = '', quoted, bare] of items) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare;
    if (value === undefined) challenges.push({ scheme: name.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(name.toLowerCase(), value);
  }
  return challenges;
}

/** Answers one registry's requests for authorization. */
export class RegistryAuth {
  private loginState = 'no login was asked for';

  constructor(
    private readonly image: ImageReference,
    private readonly http: HttpClient,
    private readonly env: NodeJS.ProcessEnv,
    private readonly signal?: AbortSignal,
  ) {}

  /** The Authorization header that meets a challenge. */
  async answer(header: string): Promise<string> {
    const login = await this.login();
    const challenges = parseChallenges(header);
    const bearer = challenges.find(({ scheme }) => scheme === 'bearer');
    if (bearer) return `Bearer ${await this.token(bearer.parameters, login)}`;
    if (login && challenges.some(({ scheme }) => scheme === 'basic')) return login;
    throw this.denied();
  }

  denied(): NotOnOfferError {
    return new NotOnOfferError(`access is denied, or there is no such repository (${this.loginState})`);
  }

  /** A public image needs no login, so an unreadable config matters only once access is denied. */
  private async login(): Promise<string | undefined> {
    const path = dockerConfigPath(this.env) ?? "Docker's config.json";
    try {
      const login = await storedLogin(this.image.registry, this.env);
      this.loginState = login ? `with the login in ${path}` : `${path} has no login under "auths" for it`;
      return login;
    } catch {
      this.loginState = `${path} cannot be read or is not valid`;
      return undefined;
    }
  }

  private async token(parameters: Map<string, string>, login: string | undefined): Promise<string> {
    const [realm = '', service] = [parameters.get('realm'), parameters.get('service')];
    if (!URL.canParse(realm)) throw new Error('the registry asks for a token, and names no server for it');
    const url = new URL(realm);
    if (service) url.searchParams.set('service', service);
    url.searchParams.set('scope', parameters.get('scope') ?? `repository:${this.image.repository}:pull`);
    const { body } = await downloadBytes(
      async () => {
        const response = await this.http.get(url, login ? { authorization: login } : {});
        if (response.status !== 401 && response.status !== 403) return response;
        response.discard();
        throw this.denied();
      },
      { what: 'a token', maxBytes: MAX_TOKEN_BYTES, signal: this.signal },
    );
    const answer = parseDocument(tokenAnswer, body.toString(), `the token from ${url.host}`);
    const token = answer.token || answer.access_token;
    if (!token) throw new Error(`${url.host} answered with no token`);
    return token;
  }
}
