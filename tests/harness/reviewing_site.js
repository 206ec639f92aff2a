// A site for the promises about manifests: it writes m.yaml, reviews it and applies it.
import assert from 'node:assert/strict';
import { PROBE, PromiseSite, sqlite } from './promises.js';

export const APPLY = 'apply -f m.yaml';
export const target = (regions = 'r1', ou = ['/dev', '/prod']) => ({ ou, regions });
export const headings = ({ steps }) => steps.map((step) => step.description.split('\n')[0]);
export const setIn = (review, name = 's') => review.sets.find((set) => set.stack_set_name === name);

// Only the counts that are not 0, and without the total.
export const countsOf = ({ counts }) =>
  Object.fromEntries(Object.entries(counts).filter(([key, count]) => count && key !== 'total'));

// The operation for which a run has stopped.
export function waitingIn({ steps }, hold = 'approval') {
  const operation = steps.find((step) => step.result === 'waiting')?.operation;
  assert.equal(operation?.hold, hold, JSON.stringify(steps));
  return operation;
}

export class ReviewingSite extends PromiseSite {
  // A set of the probe template, for `declare`.
  probe(value, fields) {
    const vars = { dir: this.dir, value };
    return { name: 's', template: PROBE, targets: target(), vars, preferences: this.wide, ...fields };
  }

  // A set on the noop executor.
  idle(days, fields) {
    return { name: 's', template: 't', executor: 'noop', targets: target(), vars: { days }, ...fields };
  }

  wide = { max_concurrent: '100%', soft: true };

  declare(...sets) {
    this.write('m.yaml', JSON.stringify({ name: 'fleet', sets }));
  }

  async applied(...sets) {
    this.declare(...sets);
    await this.cli(APPLY);
    this.takeWork();
  }

  review(expected = 0, env = {}) {
    return this.json(`${APPLY} --preview`, expected, env);
  }

  reviewOf(...sets) {
    this.declare(...sets);
    return this.review();
  }

  applyReviewed(expected = 0, options = '', env = {}) {
    return this.json(`${APPLY} --reviewed auto ${options}`.trim(), expected, env);
  }

  // The jobs that have run for previews.
  planJobs() {
    return Number(
      sqlite(this, "SELECT count(*) FROM job_logs JOIN operations o ON o.id = operation_id WHERE mode = 'preview'"),
    );
  }

  // Makes every review and its plans older than any retention.
  ageReviews() {
    sqlite(this, "UPDATE reviews SET create_time = 1; UPDATE operations SET create_time = 1 WHERE mode = 'preview'");
  }

  async guards(name = 's') {
    const { approval, separate_approver, waves, auto_deploy, on_removal } = await this.json(`set show ${name}`);
    return { approval, separate_approver, waves, auto_deploy, on_removal };
  }
}
