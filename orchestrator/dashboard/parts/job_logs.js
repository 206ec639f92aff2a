// The output of a task's jobs, attempt by attempt.
import { html } from '../core/html.js';
import { Output } from './layout.js';

/** @typedef {NonNullable<Api.Task['jobs']>} Jobs */

/** An attempt has one main job. A check comes before it, and a rollback after it. @param {Jobs} jobs */
function attemptsOf(jobs) {
  /** @type {Jobs[]} */
  const attempts = [[]];
  for (const job of jobs) {
    if (job.step !== 'rollback' && attempts.at(-1)?.some(({ step }) => step === 'main')) attempts.push([]);
    attempts.at(-1)?.push(job);
  }
  return attempts;
}

/** @param {Jobs} jobs @param {string} checkLabel */
const outputs = (jobs, checkLabel) =>
  jobs
    .filter((job) => job.log)
    .map(
      (job) =>
        html`${job.step !== 'main' && html`<p class="muted">${job.step === 'rollback' ? 'Its rollback:' : checkLabel}</p>`}<${Output} text=${job.log} kind="log" />`,
    );

/** The last attempt is open, and earlier ones are folded. @param {{task?: Api.Task}} props */
export function JobLogs({ task }) {
  const jobs = task?.jobs ?? [];
  if (!jobs.some((job) => job.log))
    return html`<p class="muted">${task?.start_time ? 'No output is kept.' : 'No job has run here in it.'}</p>`;
  if (!task?.retries) return outputs(jobs, 'The plan for its policy hooks:');
  return attemptsOf(jobs).map(
    (own, index, all) => html`<details key=${index} class="attempt" open=${index === all.length - 1}>
      <summary>Attempt ${index + 1}${index < Number(task.retries) && ', which met a passing error'}</summary>
      <div class="stack tight">${outputs(own, 'The plan that was checked first:')}</div>
    </details>`,
  );
}
