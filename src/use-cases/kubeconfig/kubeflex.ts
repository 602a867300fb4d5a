import { isRecord } from '../../base/yaml-values.ts';
import type { Kubeconfig } from '../../kube/kubeconfig-format.ts';
import { type Extensible, readExtension, writeExtension } from './extensions.ts';
import type { FileList } from './file-list.ts';

// KubeFlex keeps its state in kubeconfig extensions that are shaped like ConfigMaps.

const EXTENSION = 'kubeflex';
const OLD_EXTENSION = 'kflex-config-extension-name';
const CONTROL_PLANE = 'controlplane-name';
const HOSTING = 'hosting-cluster-ctx-name';
const IS_HOSTING = 'is-hosting-cluster-ctx';
const OLD_HOSTING = 'kflex-initial-ctx-name';

function dataOf(holder: unknown, extension = EXTENSION): Record<string, unknown> {
  const data = readExtension(holder, extension)?.data;
  return isRecord(data) ? data : {};
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function setData(holder: Extensible, key: string, value: string): void {
  const creationTimestamp = new Date().toISOString().replace(/\.\d+/, '');
  writeExtension(holder, EXTENSION, {
    metadata: { name: EXTENSION, creationTimestamp },
    ...readExtension(holder, EXTENSION),
    data: { ...dataOf(holder), [key]: value },
  });
}

export function hasKubeflexExtension(holder: Extensible): boolean {
  return readExtension(holder, EXTENSION) !== undefined;
}

export function controlPlaneNameOf(context: Extensible): string | undefined {
  return textOf(dataOf(context)[CONTROL_PLANE]);
}

export function setControlPlaneName(context: Extensible, name: string): void {
  setData(context, CONTROL_PLANE, name);
}

/** The file whose top-level extension counts. */
function holderIn(list: FileList): Kubeconfig | undefined {
  return list.configs.find(hasKubeflexExtension);
}

export function hostingContextOf(list: FileList): string | undefined {
  const data = dataOf(holderIn(list));
  const oldest = list.configs.map(({ preferences }) => dataOf(preferences, OLD_EXTENSION)[OLD_HOSTING]);
  return [data[HOSTING], data[OLD_HOSTING], ...oldest].map(textOf).find(Boolean);
}

export function recordHostingContext(list: FileList, name: string): void {
  setData(holderIn(list) ?? list.destination, HOSTING, name);
  const host = list.find('contexts', name)?.context;
  for (const { context } of list.all('contexts')) if (context !== host) delete dataOf(context)[IS_HOSTING];
  // A context in another file than the record's is left alone: that file may be read-only, or a tool's own.
  const isBeside = holderIn(list)?.contexts.some(({ context }) => context === host);
  if (host && isBeside) setData(host, IS_HOSTING, 'true');
}

/** Clears the old places too, or one of them would take over. */
export function forgetHostingContext(list: FileList): void {
  for (const { context } of list.all('contexts')) delete dataOf(context)[IS_HOSTING];
  for (const config of list.configs) {
    for (const data of [dataOf(config), dataOf(config.preferences, OLD_EXTENSION)]) {
      delete data[HOSTING];
      delete data[OLD_HOSTING];
    }
  }
}
