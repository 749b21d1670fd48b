// Finds any of a few thousand literals in a block of a log: the job that hyperscan does for the installed command.

const LOWER = Uint8Array.from({ length: 256 }, (_, byte) => (byte >= 65 && byte <= 90 ? byte + 32 : byte));
const BUCKET_BITS = 16;

/** The bucket for a position, from its last three bytes. */
const bucketOf = (window) => Math.imul(window & 0xffffff, 0x9e3779b1) >>> (32 - BUCKET_BITS);

/**
 * Takes the literals as JSON lists of bytes; the first `caselessCount` match in any letter case.
 * Returns find(data, most), which gives each match's index and end, in the order of the ends.
 */
export function compile(json, caselessCount) {
  const buckets = new Array(1 << BUCKET_BITS).fill(null);
  const tooShort = [];
  JSON.parse(json).forEach((given, index) => {
    const caseless = index < caselessCount;
    const literal = { index, caseless, bytes: Uint8Array.from(given, (byte) => (caseless ? LOWER[byte] : byte)) };
    const window = given.slice(-3).reduce((sum, byte) => (sum << 8) | LOWER[byte], 0);
    (given.length < 3 ? tooShort : (buckets[bucketOf(window)] ??= [])).push(literal);
  });

  return (pythonBytes, most) => {
    const buffer = pythonBytes.getBuffer("u8");
    const data = buffer.data;
    const found = [];
    let window = 0;
    for (let end = 1; end <= data.length && !(most && found.length >= 2 * most); end++) {
      window = (window << 8) | LOWER[data[end - 1]];
      const candidates = buckets[bucketOf(window)];
      if (candidates) noteMatches(candidates, data, end, found);
      if (tooShort.length) noteMatches(tooShort, data, end, found);
    }
    buffer.release();
    return Int32Array.from(most ? found.slice(0, 2 * most) : found);
  };
}

function noteMatches(literals, data, end, found) {
  for (const { index, caseless, bytes } of literals) {
    const start = end - bytes.length;
    let at = 0;
    while (at < bytes.length && bytes[at] === (caseless ? LOWER[data[start + at]] : data[start + at])) at++;
    if (at === bytes.length) found.push(index, end);
  }
}
