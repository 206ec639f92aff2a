// A review stays whole for as long as it is kept, and leaves nothing behind.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { AS_ADMIN, inDev, sqlite, suite } from '../../harness/promises.js';
import { APPLY, countsOf, ReviewingSite } from '../../harness/reviewing_site.js';

const REVIEWS = '/stackfan/v1/manifest-reviews';
const count = (site, table) => Number(sqlite(site, `SELECT count(*) FROM ${table}`));

suite('reviews are kept', () => {
  test('retention spares a review until it is old and outnumbered, and then drops its unborn sets', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    fs.appendFileSync(`${site.dir}/home/config.yaml`, 'retention: {operations: 1, revisions: 1, logs: 1}\n');
    await site.applied(site.idle(1));
    const sets = [site.idle(2), site.idle(1, { name: 'unborn' })];
    const { review_id: id } = await site.reviewOf(...sets);
    await site.reviewOf(site.idle(3));
    for (const command of ['preview s', 'preview s', 'deploy s', 'deploy s']) await site.cli(command);
    assert.equal(count(site, `operations WHERE review = '${id}'`), 2);
    assert.equal((await site.json('set list')).stack_sets.length, 1);

    site.ageReviews();
    await site.reviewOf(site.idle(4));
    assert.deepEqual([count(site, 'reviews'), count(site, 'stack_sets')], [1, 1]);
    await site.cli('deploy s');
    assert.equal(count(site, `operations WHERE review = '${id}'`), 0);
    assert.equal(count(site, 'revisions WHERE number < 0'), 1);
    assert.equal(sqlite(site, 'PRAGMA foreign_key_check'), '');
    site.declare(...sets);
    assert.match(await site.refusal(`${APPLY} --reviewed ${id}`), /no review has an id/);
  });

  test('a review outlives the set that it drops', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    const kept = site.idle(1, { name: 'kept' });
    await site.applied(site.probe('one'), kept);
    const review = await site.reviewOf(kept);
    await site.applyReviewed(0, '--yes');
    assert.deepEqual((await site.applyReviewed()).steps, []);
    await site.serve();
    const { body } = await site.call(await site.quickKey('boss', ['*']), 'GET', `${REVIEWS}/${review.review_id}`);
    assert.deepEqual(body.sets, review.sets);
    site.ageReviews();
    fs.appendFileSync(`${site.dir}/home/config.yaml`, 'retention: {operations: 1}\n');
    await site.stop('SIGTERM');
    await site.review();
    assert.equal(count(site, `operations WHERE review = '${review.review_id}'`), 0);
  });

  test('a restored home applies a whole review from its plans, and stops one that was being made', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    const whole = await site.reviewOf(site.probe('one'));
    site.declare(site.idle(1, { name: 'other' }));
    const cut = await site.review();
    const unfinish = `UPDATE operations SET phase = 'running', status = 'OPERATION_IN_PROGRESS', finished = 0 WHERE review = '${cut.review_id}'`;
    sqlite(site, unfinish);
    assert.equal((await site.json('backup b.zip')).unfinished_operations, 1);
    fs.renameSync(`${site.dir}/home`, `${site.dir}/lost`);
    const restored = await site.json('restore b.zip --key lost/secret.key');
    assert.deepEqual([restored.stack_sets, restored.stopped_operations], [0, 1]);
    assert.match(await site.refusal(`${APPLY} --reviewed auto`), /no review has this content/);

    site.declare(site.probe('one'));
    assert.equal((await site.applyReviewed()).review_id, whole.review_id);
    assert.deepEqual([site.takeWork(), site.planJobs()], [['create a1 one'], 1]);
  });

  test("a delegated administrator finds only the reviews of the organization's sets", async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    const own = { permission_model: 'SELF_MANAGED', administration_agency: 'a', managed_agency: 'm' };
    const hidden = await site.reviewOf(
      site.idle(1, { name: 'own', targets: { accounts: 'boss', regions: 'r1' }, ...own }),
    );
    const shared = await site.reviewOf(site.idle(1));
    assert.deepEqual(countsOf(shared), { without_changes: 1 });
    assert.match(await site.refusal(`${APPLY} --reviewed ${hidden.review_id} ${AS_ADMIN}`), /no review has an id/);
    assert.equal((await site.applyReviewed(0, AS_ADMIN)).review_id, shared.review_id);
    await site.serve();
    const query = { call_identity: 'DELEGATED_ADMIN' };
    const { body } = await site.call(await site.quickKey('admin', ['*']), 'GET', REVIEWS, { query });
    assert.deepEqual(
      body.reviews.map((review) => review.review_id),
      [shared.review_id],
    );
  });
});
