import { findCondition } from '../engine/conditions.ts';
import type { Resource } from '../use-cases/subject.ts';

// Scripts parse kflex's tables, so the headings and the widths of the columns are its own.

function row(widths: number[], cells: string[]): string {
  return cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' ');
}

/** As Go prints a duration of whole seconds. */
function goDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const hours = seconds >= 3600 ? `${Math.floor(seconds / 3600)}h` : '';
  const minutes = seconds >= 60 ? `${Math.floor(seconds / 60) % 60}m` : '';
  return `${hours}${minutes}${seconds % 60}s`;
}

export function kflexPlanes(planes: Resource[], now: number): string {
  if (planes.length === 0) return 'No control planes found.';
  const rows = planes.map(({ metadata, spec, status }) => [
    metadata.name,
    ...['Synced', 'Ready'].map((type) => findCondition(status?.conditions, type)?.status ?? 'Unknown'),
    spec?.type ?? '',
    goDuration(now - Date.parse(metadata.creationTimestamp ?? '')),
  ]);
  const lines = [['NAME', 'SYNCED', 'READY', 'TYPE', 'AGE'], ...rows].map((cells) =>
    row([20, 10, 10, 10, 10], cells),
  );
  return ['Control Planes:', ...lines].join('\n');
}

export function kflexContexts(contexts: { name: string; current: boolean; plane?: string }[]): string {
  if (contexts.length === 0) return 'No contexts found.';
  const rows = contexts.map(({ name, current, plane = '' }) => [
    `${current ? '*' : ' '} ${name}`,
    plane ? 'yes' : '',
    plane,
  ]);
  return [['CONTEXT', 'MANAGED BY KFLEX', 'CONTROLPLANE'], ...rows]
    .map((cells) => row([30, 18, 15], cells))
    .join('\n');
}
