// Searches that look at sixteen bytes at a time. Each may read that far past the last byte that it needs.

export const VECTOR_BYTES = 16

/** The address of the first `byte` from `at` on. A result of `limit` or more means that there is none before `limit`. */
export function findByte(at: i32, byte: u8, limit: i32): i32 {
  for (; at < limit; at += VECTOR_BYTES) {
    const matches = i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(byte)))
    if (matches !== 0) return at + ctz(matches)
  }
  return limit
}

/** The first byte from `at` on that is not between `low` and `high`. There must be one. */
export function skipBetween(at: i32, low: u8, high: u8): i32 {
  while (true) {
    const others = i8x16.bitmask(i8x16.gt_u(i8x16.sub(v128.load(at), i8x16.splat(low)), i8x16.splat(high - low)))
    if (others !== 0) return at + ctz(others)
    at += VECTOR_BYTES
  }
}

/** Up to sixteen bytes, with zeros from `end` on. */
export function loadUpTo(at: i32, end: i32): v128 {
  const places = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
  return v128.and(v128.load(at), i8x16.gt_s(i8x16.splat(i8(end - at)), places))
}
