import { MANAGE, rule } from '../../kube/rbac.ts';
import type { ApiGroup } from '../api-group.ts';
import { controllersOf } from './controller.ts';
import { definitionOf, problemsOf } from './definition.ts';
import { KINDS } from './kinds.ts';
import { AZURE_GROUP, AZURE_KINDS, pluralOf } from './names.ts';

export const azure: ApiGroup = {
  definitions: KINDS.map(definitionOf),
  controllers: (hosting) => controllersOf(KINDS, hosting),
  // What a resource would make is in Azure, and has no parts.
  plan: () => {},
  images: () => [],
  rules: [
    rule('', ['secrets'], [...MANAGE, 'update']),
    // Some clusters, OpenShift among them, let only who may delete an object give it an owner.
    rule(AZURE_GROUP, Object.keys(AZURE_KINDS).map(pluralOf), ['delete']),
  ],
  validate: async (object) =>
    KINDS.flatMap((kind) => (kind.kind === object.kind ? problemsOf(kind, object) : [])),
  upstream: { title: 'Azure Service Operator v1', deployment: /^azureoperator-controller-manager$/ },
};
