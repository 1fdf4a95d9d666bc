// Writes the records of packs and bundles.
import { gzipSync } from "node:zlib";

/** A gzip stream ends in the CRC-32 of its content, and its size. */
const crc32 = (bytes) => gzipSync(bytes).subarray(-8).readUInt32LE();

export function recordOf(json) {
  const text = Buffer.from(JSON.stringify(json));
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  return Buffer.concat([
    words(0x184d2a5b, text.length + 8),
    text,
    words(crc32(text), text.length + 16),
  ]);
}
