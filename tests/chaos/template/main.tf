# One resource that exists in the ledger, and then a step that can go wrong; see cloud.sh.
# They are apart because a failed provisioner taints its resource, and tofu then destroys that
# without running its provisioner.
variable "stackfan_account_id" { type = string }
variable "value" { type = string }

resource "terraform_data" "tracked" {
  triggers_replace = var.value
  input            = "${var.stackfan_account_id} ${var.value}"

  provisioner "local-exec" {
    command = "exec ./cloud.sh create ${self.input} ${self.id}"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "exec ./cloud.sh destroy ${self.input} ${self.id}"
  }
}

# This one has a real provider, so that every fault also meets the schema cache.
resource "random_id" "last" {
  keepers     = { tracked = terraform_data.tracked.id }
  byte_length = 1

  provisioner "local-exec" {
    command = "exec ./cloud.sh finish ${var.stackfan_account_id} ${var.value} -"
  }
}

# Makes one account's state larger than the end of a log that is kept.
variable "padded_account" { default = "" }
output "padding" {
  value = var.padded_account == var.stackfan_account_id ? format("%0750000d%0750000d", 0, 0) : ""
}
