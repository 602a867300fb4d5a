import type { Component } from '../component.ts';

const AS_USERS_WRITE: Record<string, string> = { volumes: 'extraVolumes', volumeMounts: 'extraVolumeMounts' };

/** What a component asks for that a process must do without. */
export function unsupportedIn({ pod = {}, replicas, storage, env = {}, flags }: Component): string[] {
  const fields = Object.entries({ ...pod, defaults: undefined }).flatMap(([field, value]) =>
    value === undefined ? [] : [AS_USERS_WRITE[field] ?? field],
  );
  if (replicas > 1 && !storage) fields.push('more than one replica');
  if (storage?.volume) fields.push('volume settings');
  for (const [name, value] of Object.entries(env)) {
    if (typeof value !== 'string' && JSON.stringify(flags).includes(`$(${name})`))
      fields.push(`$(${name}) in a flag, which would put a Secret's value on a command line`);
  }
  return fields;
}
