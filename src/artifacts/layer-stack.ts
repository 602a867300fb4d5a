import { posix } from 'node:path';
import { NotOnOfferError } from './errors.ts';
import type { LayerEntry, LayerFile, LayerListing } from './layer-archive.ts';

const MAX_LINKS = 40;

/** An image's file system. A layer is asked for only when those above it leave the answer open. */
export class LayerStack {
  private readonly listings = new Map<number, LayerListing>();

  /** Layers are numbered from 0, the lowest. */
  constructor(
    private readonly count: number,
    private readonly list: (layer: number) => Promise<LayerListing>,
  ) {}

  /** Follows links as the kernel would inside the container. */
  async findFile(path: string): Promise<{ layer: number; file: LayerFile }> {
    const remaining = path.split('/');
    let folder = '/';
    let links = 0;
    for (let name = remaining.shift(); name !== undefined; name = remaining.shift()) {
      const current = posix.resolve(folder, name);
      if (['', '.', '..'].includes(name)) {
        folder = current;
        continue;
      }
      const found = await this.lookUp(current, this.count - 1);
      if (!found) throw new NotOnOfferError(`it holds no ${path}`);
      const { layer, entry } = found;
      if (entry.kind === 'file' && remaining.length === 0) return { layer, file: entry };
      if (entry.kind === 'folder') {
        folder = current;
      } else if (entry.kind === 'symlink') {
        if (++links > MAX_LINKS) throw new NotOnOfferError(`${path} leads through over ${MAX_LINKS} links`);
        if (entry.target.startsWith('/')) folder = '/';
        remaining.unshift(...entry.target.split('/'));
      } else {
        break;
      }
    }
    throw new NotOnOfferError(`${path} is not a file in it`);
  }

  /** `path` has no link among its folders. */
  private async lookUp(path: string, top: number): Promise<{ layer: number; entry: LayerEntry } | undefined> {
    for (let layer = top; layer >= 0; layer--) {
      const listing = this.listings.get(layer) ?? (await this.list(layer));
      this.listings.set(layer, listing);
      const entry = listing.get(path);
      if (entry?.kind === 'hardlink') return this.lookUp(entry.target, layer - 1);
      if (entry) return { layer, entry };
      if (hidesLowerLayers(listing, path)) break;
    }
    return undefined;
  }
}

/** By a whiteout of the path or of a folder above it, an opaque folder, or a file in place of a folder. */
function hidesLowerLayers(listing: LayerListing, path: string): boolean {
  for (let current = path; current !== '/'; current = posix.dirname(current)) {
    const parent = posix.dirname(current);
    if (listing.has(posix.join(parent, `.wh.${posix.basename(current)}`))) return true;
    if (listing.has(posix.join(parent, '.wh..wh..opq'))) return true;
    if ((listing.get(parent)?.kind ?? 'folder') !== 'folder') return true;
  }
  return false;
}
