import type { Reply } from './calls.ts';
import { EtcdClient } from './etcd-client.ts';
import type { ClientTls, GrpcServer } from './grpc.ts';

type Member = Reply<'Cluster/MemberList'>['members'][number];

/** Changes who belongs to an etcd cluster. A member is known by its peer URL, and each change is safe to repeat. */
export class Membership {
  private readonly staying: EtcdClient;
  private readonly changing: EtcdClient;

  /** The member that joins or leaves is never believed, as it may have started a cluster of its own. */
  constructor(staying: GrpcServer[], changing: GrpcServer, tls: ClientTls) {
    this.staying = new EtcdClient(staying, tls);
    this.changing = new EtcdClient([changing], tls);
  }

  async has(url: string): Promise<boolean> {
    return (await this.find(url)) !== undefined;
  }

  /** A learner has no vote, so a member that never starts costs no quorum. */
  async addLearner(url: string): Promise<void> {
    if (!(await this.has(url)))
      await this.staying.call('Cluster/MemberAdd', { urls: [url], isLearner: true });
  }

  /** etcd refuses this until the learner has caught up. */
  async promote(url: string): Promise<void> {
    const member = await this.find(url);
    if (member?.isLearner) await this.staying.call('Cluster/MemberPromote', { id: member.id });
  }

  async remove(url: string): Promise<void> {
    const members = await this.list();
    const leaving = members.find(({ urls }) => urls.includes(url));
    if (!leaving) return;
    const heir = members.find((member) => member !== leaving && !member.isLearner);
    if (heir && (await this.staying.call('Maintenance/Status')).leader === leaving.id) {
      // It only spares the others an election.
      await this.changing.call('Maintenance/MoveLeader', { id: heir.id }).catch(() => {});
    }
    await this.staying.call('Cluster/MemberRemove', { id: leaving.id });
  }

  /** Gives the only voting member this peer URL. */
  async moveFounder(url: string): Promise<void> {
    const [founder, ...others] = (await this.list()).filter(({ isLearner }) => !isLearner);
    if (founder && others.length === 0 && founder.urls.join() !== url)
      await this.staying.call('Cluster/MemberUpdate', { id: founder.id, urls: [url] });
  }

  close(): void {
    this.staying.close();
    this.changing.close();
  }

  private async list(): Promise<Member[]> {
    return (await this.staying.call('Cluster/MemberList')).members;
  }

  private async find(url: string): Promise<Member | undefined> {
    return (await this.list()).find(({ urls }) => urls.includes(url));
  }
}
