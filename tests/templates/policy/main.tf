# A file for each account. A test makes its plans fail by writing the error to DIR/broken/ACCOUNT, and only its
# creation by writing DIR/stuck/ACCOUNT.
terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

variable "stackfan_account_id" { type = string }
variable "stackfan_account_name" { type = string }
variable "stackfan_set_name" { type = string }
variable "dir" { type = string }

variable "days" {
  type    = number
  default = 30
}

resource "local_file" "policy" {
  filename = "${var.dir}/cloud/${var.stackfan_set_name}/${var.stackfan_account_id}"
  content  = "${var.stackfan_account_name} ${var.days}"

  lifecycle {
    precondition {
      condition     = !fileexists("${var.dir}/broken/${var.stackfan_account_id}")
      error_message = try(file("${var.dir}/broken/${var.stackfan_account_id}"), "none")
    }
  }

  provisioner "local-exec" {
    command = "test ! -e ${var.dir}/stuck/${var.stackfan_account_id}"
  }
}

output "days" { value = var.days }
