import { join } from 'node:path';
import zlib from 'node:zlib';
import { NotOnOfferError } from './errors.ts';
import type { ImageReference } from './image-reference.ts';
import { extractFile, listLayer } from './layer-archive.ts';
import { LayerStack } from './layer-stack.ts';
import type { Descriptor } from './oci-documents.ts';
import type { ObtainOptions } from './program.ts';
import { RegistryClient } from './registry-client.ts';

export interface PullOptions extends ObtainOptions {
  /** For the archives, which are read only once their digests are verified. */
  workFolder: string;
  env: NodeJS.ProcessEnv;
}

/** Copies one file out of an image, downloading no more layers than it takes to find it. */
export async function pullFile(
  image: ImageReference,
  architecture: string,
  pathInImage: string,
  destination: string,
  { workFolder, env, signal, onProgress }: PullOptions,
): Promise<void> {
  const registry = new RegistryClient(image, env, signal, (message) => onProgress?.({ message }));
  const layers = await registry.layers(architecture);
  const archiveOf = (index: number): string => join(workFolder, `layer-${index}`);

  const stack = new LayerStack(layers.length, async (index) => {
    const layer = layers[index] as Descriptor;
    if (layer.mediaType.endsWith('zstd') && !('createZstdDecompress' in zlib)) {
      throw new NotOnOfferError('a layer is compressed with zstd, which takes Node 22.15 or later');
    }
    const message = `downloading ${image.repository}, layer ${index + 1} of ${layers.length}`;
    await registry.downloadLayer(layer, archiveOf(index), (done, total) =>
      onProgress?.({ message, done, total }),
    );
    return listLayer(archiveOf(index), signal);
  });
  const { layer, file } = await stack.findFile(pathInImage);
  await extractFile(archiveOf(layer), file, destination, signal);
}
