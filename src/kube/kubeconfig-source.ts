import type { Stats } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { unlessMissing } from '../base/files.ts';

export interface KubeconfigSource {
  text: string;
  /** Unset for a file that is missing. */
  stats?: Stats;
  /** A pipe, a device or a descriptor of this process: it may give its text only once, and only to us. */
  isStream: boolean;
}

const DESCRIPTOR = /^\/(dev\/stdin|(dev|proc\/self)\/fd\/\d+)$/;

/** A command reads its kubeconfig several times. */
const streams = new Map<string, Promise<KubeconfigSource>>();

export async function readKubeconfigSource(path: string): Promise<KubeconfigSource> {
  const stats = await unlessMissing(stat(path));
  const isStream = stats !== undefined && (DESCRIPTOR.test(path) || !(stats.isFile() || stats.isDirectory()));
  const read = async (): Promise<KubeconfigSource> => {
    const bytes = stats && (await unlessMissing(readFile(path)));
    return { text: bytes ? legacyHookDecode(bytes, 'utf-8') : '', stats: bytes && stats, isStream };
  };
  const source = streams.get(path) ?? read();
  if (isStream) streams.set(path, source);
  return source;
}
