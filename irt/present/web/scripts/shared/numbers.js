// The arithmetic that JavaScript lacks. It takes nothing from other files.

/* exported clamp, range, mean */

/** Return the number from `low` to `high` that is nearest to `value`. */
function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** Return the array 0, 1, ..., length - 1. */
function range(length) {
  return Array.from({ length }, (_, index) => index);
}

/** Return the mean of an array of numbers, or null if it is empty. */
function mean(values) {
  if (values.length === 0) return null;
  return values.reduce((sum, value) => sum + value) / values.length;
}
