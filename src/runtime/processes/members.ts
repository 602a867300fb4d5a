import { rm } from 'node:fs/promises';
import { listFolder } from '../../base/files.ts';
import type { PartScope } from '../../engine/graph.ts';
import { type Component, memberName } from '../component.ts';
import type { Members } from '../contract.ts';
import { DATA_FOLDER_PATTERN, HAS_DATA } from '../facts.ts';
import { keepsExiting } from './failures.ts';
import type { PlaneFolder } from './plane-folder.ts';
import type { Supervisor } from './supervisor.ts';

export async function lostMembers(
  scope: PartScope,
  store: Component,
  folder: PlaneFolder,
): Promise<number[]> {
  const lost: number[] = [];
  for (let member = 0; HAS_DATA.of(store.name).get(scope) && member < store.replicas; member++) {
    const files = await listFolder(folder.dataFolder(memberName(store.name, member), store.storage?.folder));
    const isEmpty = files.every((name) => DATA_FOLDER_PATTERN.test(name));
    if (isEmpty && member !== store.storage?.change?.joining) lost.push(member);
  }
  return lost;
}

/** The members of a store, each a process with a folder. */
export class ProcessMembers implements Members {
  constructor(
    private readonly scope: PartScope,
    private readonly store: Component,
    private readonly place: { folder: PlaneFolder; supervisor: Supervisor },
    readonly url: Members['url'],
  ) {}

  async lost(): Promise<number[]> {
    const { scope, store } = this;
    const { folder, supervisor } = this.place;
    const empty = await lostMembers(scope, store, folder);
    return [...Array(store.replicas).keys()].filter((member) => {
      const { health } = supervisor.at(folder.runFolder(memberName(store.name, member)));
      const isDamaged = keepsExiting(health) && store.storage?.damagedDataError?.test(health.detail ?? '');
      return empty.includes(member) || isDamaged;
    });
  }

  async discard(member: number): Promise<void> {
    const { folder, supervisor } = this.place;
    const name = memberName(this.store.name, member);
    await supervisor.remove(folder.runFolder(name));
    await rm(folder.dataFolder(name), { recursive: true, force: true });
  }

  async discardAll(): Promise<void> {
    for (let member = 0; member < this.store.replicas; member++) await this.discard(member);
  }
}
