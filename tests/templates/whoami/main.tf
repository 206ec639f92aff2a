# Its outputs show the job's own environment. While the FIFO that `hold` names is not closed, a job waits.
variable "value" { default = "one" }
variable "hold" { default = null }

locals {
  lines = regexall("(\\w+)=([^\\x00]*)", file("/proc/self/environ"))
  env   = { for line in local.lines : line[0] => line[1] }
  key   = try(local.env.HW_ACCESS_KEY, jsondecode(file(local.env.STACKFAN_KEYS_FILE)).AccessKeyId, "")
  shown = "key-${sha256(local.key)}, ${try(local.env.OPERATORS_KEY, "no key")}, ${try(local.env.HARMLESS, "no setting")}"
}

resource "terraform_data" "it" { input = var.value }

# An apply keeps an output that its plan knew, so the second one waits for the resource.
output "planned" { value = "${local.shown} ${var.value}" }
output "applied" { value = "${local.shown} ${terraform_data.it.id}" }
output "held" { value = var.hold == null ? "" : file(var.hold) }
