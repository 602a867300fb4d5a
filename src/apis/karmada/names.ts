export const KARMADA_GROUP = 'operator.karmada.io';
export const KARMADA = { apiVersion: `${KARMADA_GROUP}/v1alpha1`, kind: 'Karmada' };

/** Any value but `false` leaves everything in place when the resource is deleted. */
export const KEEP_LABEL = 'operator.karmada.io/disable-cascading-deletion';

/** What the names of an instance's objects start with. */
export function prefixOf(name: string): string {
  return name.includes('karmada') ? name : `${name}-karmada`;
}
