import type { Part } from '../../../engine/graph.ts';
import { bindHost, port } from '../../../runtime/component.ts';
import type { Running } from '../../../runtime/contract.ts';
import { clientIdentity } from '../../kubernetes/certificates.ts';
import { addConfig, addProgram, type Hub, replicasOf } from './components.ts';
import { KARMADA_NAMESPACE, userOf } from './spec.ts';

const HEALTH_PORTS = { 'controller-manager': 10357, scheduler: 10351, descheduler: 10358 };

export function addController(hub: Hub, component: keyof typeof HEALTH_PORTS, needs: Part[]): Part<Running> {
  const { roots, certificates, endpoint } = hub;
  const asksEstimators = component !== 'controller-manager';
  const config = addConfig(hub, component, {
    leaves: (use) =>
      asksEstimators ? { estimator: clientIdentity(use(roots), hub.leaves, userOf(component)) } : undefined,
  });
  const elects = replicasOf(hub, component) > 1 || hub.spec.components[component]?.alwaysElects === true;
  return addProgram(hub, component, {
    config,
    needs: [certificates, endpoint, ...needs],
    ports: { health: HEALTH_PORTS[component], metrics: 8080 },
    probe: { scheme: 'http', port: 'health', path: '/healthz', livenessPath: '/healthz' },
    exclusive: !elects,
    flags: (use) => ({
      'health-probe-bind-address': [bindHost, ':', port('health')],
      'metrics-bind-address': [bindHost, ':', port('metrics')],
      // These programs keep their lease when they stop, so a lone one would idle for 17 s after each restart.
      'leader-elect': String(elects),
      'leader-elect-resource-namespace': KARMADA_NAMESPACE,
      ...(asksEstimators && {
        'scheduler-estimator-ca-file': use(certificates).file('ca.crt'),
        'scheduler-estimator-cert-file': use(config).file('estimator.crt'),
        'scheduler-estimator-key-file': use(config).file('estimator.key'),
      }),
      // Estimators are found by the names of their Services.
      ...(component === 'scheduler' && {
        'enable-scheduler-estimator': String(
          hub.spec.estimators === true || use(endpoint).inClusterDns === true,
        ),
      }),
    }),
  });
}
