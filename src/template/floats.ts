/** The number 0.`digits` × 10^`point`, with no zero at either end of the digits. */
interface Decimal {
  digits: string;
  point: number;
}

/** The number `mantissa` × 2^`exponent`. */
function binaryOf(size: number): { mantissa: bigint; exponent: number } {
  const [bits = 0n] = new BigUint64Array(Float64Array.of(size).buffer);
  const biased = Number(bits >> 52n);
  return { mantissa: BigInt.asUintN(52, bits) + (biased ? 1n << 52n : 0n), exponent: (biased || 1) - 1075 };
}

function trimmed(digits: string, point: number): Decimal {
  const kept = digits.replace(/(?<!0)0+$/, '');
  return { digits: kept, point: kept ? point : 1 };
}

function shortest(size: number): Decimal {
  const [digits = '', exponent] = size.toExponential().split('e');
  return trimmed(digits.replace('.', ''), Number(exponent) + 1);
}

function exact(size: number): Decimal {
  const { mantissa, exponent } = binaryOf(size);
  const digits = String(exponent < 0 ? mantissa * 5n ** BigInt(-exponent) : mantissa << BigInt(exponent));
  return trimmed(digits, digits.length + Math.min(exponent, 0));
}

/** Go rounds a half to the even neighbour, where `toFixed` rounds it up. */
function divideRounding(value: bigint, divisor: bigint): bigint {
  const [quotient, twiceRest] = [value / divisor, (value % divisor) * 2n];
  return twiceRest > divisor || (twiceRest === divisor && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function round({ digits, point }: Decimal, count: number): Decimal {
  if (count >= digits.length) return { digits, point };
  const kept = String(divideRounding(BigInt(digits), 10n ** BigInt(digits.length - count)));
  return trimmed(kept, point + kept.length - count);
}

function withPoint(whole: string, fraction: string, places: number): string {
  return places > 0 ? `${whole}.${fraction.padEnd(places, '0')}` : whole;
}

function signed(exponent: number, digits: number): string {
  return (exponent < 0 ? '-' : '+') + String(Math.abs(exponent)).padStart(digits, '0');
}

function scientific({ digits, point }: Decimal, places = digits.length - 1): string {
  return `${withPoint(digits[0] ?? '0', digits.slice(1), places)}e${signed(point - 1, 2)}`;
}

function fixed({ digits, point }: Decimal, places = digits.length - point): string {
  if (point <= 0) return withPoint('0', '0'.repeat(-point) + digits, places);
  return withPoint(digits.slice(0, point).padEnd(point, '0'), digits.slice(point), places);
}

function general(size: number, precision: number | undefined): string {
  const count = precision === 0 ? 1 : precision;
  const decimal = count === undefined ? shortest(size) : round(exact(size), count);
  const exponent = decimal.point - 1;
  return exponent < -4 || exponent >= (count ?? 6) ? scientific(decimal) : fixed(decimal);
}

function hexadecimal(size: number, places: number | undefined): string {
  let { mantissa, exponent } = size === 0 ? { mantissa: 0n, exponent: -52 } : binaryOf(size);
  for (; mantissa > 0n && mantissa < 1n << 52n; exponent--) mantissa <<= 1n;
  if (places !== undefined && places < 13) {
    const unit = 1n << BigInt(52 - 4 * places);
    mantissa = divideRounding(mantissa, unit) * unit;
    if (mantissa === 1n << 53n) [mantissa, exponent] = [1n << 52n, exponent + 1];
  }
  const digits = mantissa.toString(16);
  const fraction = digits.slice(1).replace(/0+$/, '');
  return `0x${withPoint(digits.charAt(0), fraction, places ?? fraction.length)}p${signed(exponent + 52, 2)}`;
}

/** A number that is not negative, under one of the verbs b, e, f, g and x. */
export function formatFloat(size: number, verb: string, precision: number | undefined): string {
  if (verb === 'g') return general(size, precision);
  if (verb === 'x') return hexadecimal(size, precision);
  if (verb === 'b') return `${binaryOf(size).mantissa}p${signed(binaryOf(size).exponent, 1)}`;
  const decimal = exact(size);
  const places = precision ?? 6;
  if (verb === 'e') return scientific(round(decimal, places + 1), places);
  return fixed(round(decimal, decimal.point + places), places);
}

/** The `#` flag: always a point, and zeros up to `significant` digits. */
export function keepPoint(text: string, significant: number): string {
  const end = text.search(text.startsWith('0x') ? /p/ : /e|$/);
  const mantissa = text.slice(0, end);
  const shown = mantissa === '0' ? 1 : mantissa.replace('.', '').replace(/^0+/, '').length;
  const point = mantissa.includes('.') ? '' : '.';
  return mantissa + point + '0'.repeat(Math.max(significant - shown, 0)) + text.slice(end);
}
