import type { Feature, PlaneType } from '../feature.ts';

const ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount', namespace: 'default', name: 'default' };

/** No pod is admitted without it, and the controller manager makes it only some time after it passes its probe. */
export const defaultAccount: Feature = {
  install(graph, { api }) {
    graph.add({
      name: 'default-account',
      summary: 'ServiceAccount default/default, inside the plane',
      needs: [api],
      converge: ({ use }) => use(api).plane.provide(ACCOUNT),
    });
  },
};

export const k8sType: PlaneType = { name: 'k8s', define: () => ({ features: [defaultAccount] }) };
