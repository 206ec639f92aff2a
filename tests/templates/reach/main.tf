# Runs DIR/job.sh in a job, and leaves what it prints in DIR/seen.
variable "dir" { type = string }

resource "terraform_data" "reach" {
  triggers_replace = timestamp()

  provisioner "local-exec" {
    command = "sh ${var.dir}/job.sh >${var.dir}/seen 2>&1"
  }
}
