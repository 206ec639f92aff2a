// The other engines, which ./dev test installs.
import fs from 'node:fs';
import { SOURCE } from './server.js';

export const ENGINES = {
  tofu19: fs.realpathSync(`${SOURCE}/.tools/tofu19/bin/tofu`),
  terraform: fs.realpathSync(`${SOURCE}/.tools/terraform/bin/terraform`),
};

// The real tofu, which claims another version and runs `script` first.
export function pose(site, name, version, script = '') {
  site.writeProgram(
    name,
    `#!/bin/sh\n[ $1 != version ] || exec echo '${version}'\n${script}\nexec '${site.env.STACKFAN_TOFU}' "$@"\n`,
  );
  return `${site.dir}/${name}`;
}

// A template whose plan builds an archive that its apply copies to `target`.
export const archiveTemplate = (target) => `
data "archive_file" "code" {
  type = "zip"
  output_path = "\${path.module}/build/code.zip"
  source {
    filename = "index.py"
    content = "print(1)"
  }
}
resource "local_file" "copy" {
  source = data.archive_file.code.output_path
  filename = "${target}"
}
`;
