/** Like Promise.all, but lets every promise end first, and reports every failure. */
export async function waitForAll(promises) {
  const failures = (await Promise.allSettled(promises))
    .filter((each) => each.status === 'rejected')
    .map((each) => each.reason);
  if (failures.length > 1) throw new AggregateError(failures, failures.map((failure) => failure.stack).join('\n'));
  return Promise.all(promises);
}
