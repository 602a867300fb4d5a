import { isIP } from 'node:net';
import { AddressPool, LOAD_BALANCER_RANGE } from './addresses.ts';
import type { Cluster } from './cluster.ts';
import type { Service } from './kinds.ts';

const WORKERS = 4;

const addressOf = (service: Service | undefined): string | undefined =>
  service?.status.loadBalancer?.ingress?.[0]?.ip;

/** Gives an address to each LoadBalancer Service that has none and names no class. */
export function controlLoadBalancers(cluster: Cluster): void {
  const addresses = new AddressPool(LOAD_BALANCER_RANGE);
  cluster.services.onChange(({ previous, current }) =>
    addresses.follow(addressOf(previous), addressOf(current)),
  );
  cluster.control(cluster.services, WORKERS, async (key) => {
    const service = cluster.services.get(key);
    if (service?.spec.type !== 'LoadBalancer' || service.spec.loadBalancerClass) return;
    if (service.status.loadBalancer?.ingress?.length) return;
    const { loadBalancerIP: asked = '' } = service.spec;
    const ingress = [{ ip: isIP(asked) ? asked : addresses.take() }];
    await cluster.setStatus(cluster.services, service, { loadBalancer: { ingress } });
  });
}
