// Written by "npm run generate". Do not edit.

export const PLANE_TYPE_NAMES = ['k8s', 'karmada', 'ocm', 'vcluster'] as const;
