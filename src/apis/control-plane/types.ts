import type { PlaneType } from '../../plane/feature.ts';
import { k8sType } from '../../plane/features/k8s.ts';
import { karmadaType } from '../../plane/features/karmada/type.ts';
import { ocmType } from '../../plane/features/ocm/feature.ts';
import { vclusterType } from '../../plane/features/vcluster/feature.ts';

/** The types of plane that we run. The schemas, the pools and the CLI all follow from this list. */
export const PLANE_TYPES: PlaneType<unknown>[] = [k8sType, karmadaType, ocmType, vclusterType];
