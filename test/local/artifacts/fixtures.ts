import { execFileSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ProgramUnavailableError } from '../../../src/artifacts/program-store.ts';
import type { Program } from '../../../src/artifacts/program.ts';
import { CLOSED_REGISTRY } from '../../support/programs.ts';
import { serve } from '../../support/registry.ts';

export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-artifacts-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function serveForTest(...args: Parameters<typeof serve>) {
  const server = await serve(...args);
  onTestFinished(server.close);
  return server;
}

/** A stand-in for a Go program. */
export function script(version: string, note = '') {
  return `#!/bin/sh\necho "tool v${version}${note && ` ${note}`}"\nexit\n`;
}

export function outputOf({ path }: { path: string }) {
  return execFileSync(path, { encoding: 'utf8' }).trim();
}

export function tool(fields: Partial<Program> = {}): Program {
  const image = `${CLOSED_REGISTRY}/tool:v1.2.3`;
  return {
    name: 'tool',
    version: '1.2.3',
    image,
    pathInImage: '/bin/tool',
    versionArgs: ['--version'],
    ...fields,
  };
}

export async function refusalOf(obtaining: Promise<unknown>) {
  const error = await obtaining.catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(ProgramUnavailableError);
  return error as ProgramUnavailableError;
}
