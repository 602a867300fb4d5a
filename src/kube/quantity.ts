export const QUANTITY = /^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$/;

/** The number that a quantity stands for. */
export function amountOf(value: number | string): number {
  const [, digits, prefix = '', binary] = /^(.*?)(?:([numkKMGTPE])(i)?)?$/.exec(String(value)) ?? [];
  const power = prefix ? 'num KMGTPE'.indexOf(prefix.replace('k', 'K')) - 3 : 0;
  return Number(digits) * (binary ? 1024 : 1000) ** power;
}
