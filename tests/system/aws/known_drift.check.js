// A tag that a scanner rewrites, with the real provider on moto.
import assert from 'node:assert/strict';
import test from 'node:test';
import { AWS_TOOLS, startMoto, withoutAws } from '../../harness/aws_tools.js';
import { Site } from '../../harness/server.js';

const TEMPLATE = `variable "stackfan_region" {}
provider "aws" { region = var.stackfan_region }
resource "aws_iam_role" "r" {
  for_each = { bare = null, tagged = { Team = "audit" } }
  name     = each.key
  tags     = each.value
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Action = "sts:AssumeRole", Effect = "Allow", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}`;

test("a scanner's tag is known drift, and any other tag still counts", async (t) => {
  const moto = await startMoto(t);
  await moto.organizations('CreateOrganization', { FeatureSet: 'ALL' });
  const made = await moto.organizations('CreateAccount', { AccountName: 'a1', Email: 'a1@example.com' });
  const account = made.CreateAccountStatus.AccountId;
  async function tag(RoleName, key) {
    const headers = {
      authorization:
        'AWS4-HMAC-SHA256 Credential=fake/20260101/us-east-1/iam/aws4_request, SignedHeaders=host, Signature=0',
      'x-moto-account-id': account,
    };
    const fields = { RoleName, 'Tags.member.1.Key': key, 'Tags.member.1.Value': 'changed' };
    const body = new URLSearchParams({ Action: 'TagRole', Version: '2010-05-08', ...fields });
    assert((await fetch(moto.url, { method: 'POST', headers, body })).ok);
  }
  const site = new Site(t, '', '');
  site.env = { ...withoutAws(site.env), ...moto.env, STACKFAN_PROVIDER_MIRROR: `${AWS_TOOLS}/mirror` };
  site.remove('home');
  site.write('t/main.tf', TEMPLATE);
  await site.cli('init --aws');
  await site.cli('set create s --template t');
  await site.cli(`instances create s --account ${account} --region us-east-1`);
  await site.cli('drift ignore s aws_iam_role.r:tags["scan:last"] --reason scanner');

  for (const role of ['bare', 'tagged']) await tag(role, 'scan:last');
  const quiet = await site.json('drift s');
  assert.deepEqual(quiet.groups, []);
  assert(quiet.known_drift.length > 0);

  await tag('tagged', 'Team');
  const [{ changes }] = (await site.json('drift s', 3)).groups;
  assert.deepEqual(
    changes.map((change) => [change.address, ...change.attributes.map((each) => each.name)]),
    [['aws_iam_role.r["tagged"]', 'tags.Team', 'tags_all.Team']],
  );
});
