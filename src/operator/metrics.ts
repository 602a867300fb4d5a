import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Observer, RunningController } from '../engine/controller.ts';
import type { PartState } from '../engine/part-state.ts';
import type { GroupState } from './operator.ts';
import { ResourceGauges } from './resource-gauges.ts';

const SECONDS = [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60];
const MAX_PART_LABELS = 64;

/** The operator's Prometheus metrics. No label holds a resource's name, so their number does not grow with the planes'. */
export class Metrics implements Observer {
  private readonly registry = new Registry();
  private readonly groups = new Map<string, GroupState>();
  private readonly partLabels = new Map<string, Set<string>>();
  private readonly counters = new Map<string, Counter>();
  private readonly leader = new Gauge(this.named('leader', '1 on the replica that holds the lease.'));
  private readonly standingBack = new Gauge(
    this.named('standing_back', '1 while an upstream operator serves this API group.', 'group'),
  );
  private readonly queueDepth = new Gauge(
    this.named('queue_depth', 'Resources that wait for a reconcile.', 'kind'),
  );
  private readonly resources = new ResourceGauges((...gauge) => new Gauge(this.named(...gauge)));
  private readonly reconciles = new Counter(
    this.named('passes_total', 'Reconciles of a resource, by how they ended.', 'kind', 'outcome'),
  );
  private readonly passSeconds = new Histogram({
    ...this.named('pass_duration_seconds', 'The time that a reconcile took.', 'kind'),
    buckets: SECONDS,
  });
  private readonly partSeconds = new Histogram({
    ...this.named('part_duration_seconds', 'The time that a part took within a reconcile.', 'kind', 'part'),
    buckets: SECONDS,
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }

  get contentType(): string {
    return this.registry.contentType;
  }

  onReconcile(kind: string, outcome: 'done' | 'retry', seconds: number): void {
    this.reconciles.inc({ kind, outcome });
    this.passSeconds.observe({ kind }, seconds);
  }

  onPart(kind: string, _key: string, { name, state }: PartState, seconds: number): void {
    if (state !== 'Blocked') this.partSeconds.observe({ kind, part: this.partLabel(kind, name) }, seconds);
  }

  count({ name, help }: { name: string; help: string }, labels: Record<string, string>, amount = 1): void {
    const counter = this.counters.get(name) ?? new Counter(this.named(name, help, ...Object.keys(labels)));
    this.counters.set(name, counter);
    counter.inc(labels, amount);
  }

  onLeading(): void {
    this.leader.set(1);
  }

  onGroup(group: string, state: GroupState): void {
    this.groups.set(group, state);
    this.standingBack.set({ group }, Number(state.standingBack));
  }

  render(): Promise<string> {
    this.queueDepth.reset();
    this.resources.reset();
    for (const { controllers } of this.groups.values()) controllers.forEach((it) => this.sample(it));
    return this.registry.metrics();
  }

  private sample(controller: RunningController): void {
    const { kind } = controller;
    this.queueDepth.set({ kind }, controller.queueDepth);
    for (const outcome of ['done', 'retry']) this.reconciles.inc({ kind, outcome }, 0);
    this.resources.sample(kind, controller.resources());
  }

  /** What follows a slash or a colon in a part's name may be a user's word, such as a hook's name. */
  private partLabel(kind: string, name: string): string {
    const label = name.replace(/[/: ].*/s, '');
    const known = this.partLabels.get(kind) ?? new Set();
    this.partLabels.set(kind, known);
    if (known.size < MAX_PART_LABELS) known.add(label);
    return known.has(label) ? label : 'other';
  }

  private named(
    name: string,
    help: string,
    ...labelNames: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name: `planeyard_${name}`, help, labelNames, registers: [this.registry] };
  }
}
