import { isRecord } from '../../base/yaml-values.ts';
import { type Extensible, readExtension, writeExtension } from './extensions.ts';
import type { FileList } from './file-list.ts';

// KubeFlex keeps its state in kubeconfig extensions that are shaped like ConfigMaps.

const EXTENSION = 'kubeflex';
const OLD_EXTENSION = 'kflex-config-extension-name';
const CONTROL_PLANE = 'controlplane-name';
const HOSTING = 'hosting-cluster-ctx-name';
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

export function controlPlaneNameOf(context: Extensible): string | undefined {
  return textOf(dataOf(context)[CONTROL_PLANE]);
}

export function setControlPlaneName(context: Extensible, name: string): void {
  setData(context, CONTROL_PLANE, name);
}

/** The file whose top-level extension counts. */
function holderIn(list: FileList): Extensible | undefined {
  return list.configs.find((config) => readExtension(config, EXTENSION));
}

export function hostingContextOf(list: FileList): string | undefined {
  const data = dataOf(holderIn(list));
  const oldest = list.configs.map(({ preferences }) => dataOf(preferences, OLD_EXTENSION)[OLD_HOSTING]);
  return [data[HOSTING], data[OLD_HOSTING], ...oldest].map(textOf).find(Boolean);
}

export function recordHostingContext(list: FileList, name: string): void {
  setData(holderIn(list) ?? list.destination, HOSTING, name);
}

/** Clears the old places too, or one of them would take over. */
export function forgetHostingContext(list: FileList): void {
  for (const config of list.configs) {
    for (const data of [dataOf(config), dataOf(config.preferences, OLD_EXTENSION)]) {
      delete data[HOSTING];
      delete data[OLD_HOSTING];
    }
  }
}
