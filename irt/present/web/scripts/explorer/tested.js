// Gathers an item's results test by test from the Matrix, in the shape that shared/tests.js draws.

/* exported testedAttempts */

/**
 * Return the `tests` of an item and the `attempts` at it by some subjects, or null if none of those
 * lists any test. The attempts of `chosenSubject` are marked.
 */
function testedAttempts(matrix, subjects, item, chosenSubject) {
  const attempts = subjects.flatMap((subject) => {
    const trials = matrix.attemptsAt(subject, item);
    const name = matrix.subjects.name[subject];
    return trials.map((attempt) => ({
      ...attempt,
      name: trials.length > 1 ? `${name} (trial ${attempt.trial})` : name,
      results: matrix.testsOf(attempt),
      isChosen: subject === chosenSubject,
    }));
  });
  const resultsByTest = Map.groupBy(
    attempts.flatMap((attempt) => attempt.results),
    (result) => result.id,
  );
  const tests = [...resultsByTest].map(([id, [{ text, expected }]]) => ({ id, text, expected }));
  return tests.length > 0 ? { tests, attempts } : null;
}
