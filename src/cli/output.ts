import { toYaml } from '../base/yaml.ts';

export interface OutputOptions {
  output?: 'json' | 'yaml';
}

export function asData(value: unknown, format: 'json' | 'yaml'): string {
  return format === 'json' ? JSON.stringify(value, null, 2) : toYaml(value);
}

export function table(rows: string[][], indent = ''): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const line = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('   ');
  return rows.map((row) => (indent + line(row)).trimEnd()).join('\n');
}
