# The read-only role for credentials.plan_agency. Roles are global, so deploy it to one region only.
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "name" {
  description = "As credentials.plan_agency."
  type        = string
  default     = "StackfanPlanRole"
}

variable "trusted_account_ids" {
  description = "The accounts that may assume it: those that the deploying roles trust."
  type        = list(string)
}

variable "policy" {
  description = "The AWS managed policy that says what plans may read. ReadOnlyAccess includes data, such as S3's objects."
  type        = string
  default     = "ReadOnlyAccess"
}

data "aws_partition" "this" {}

locals {
  iam = "arn:${data.aws_partition.this.partition}:iam"
}

resource "aws_iam_role" "plan" {
  name        = var.name
  description = "Stackfan's previews and drift checks"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { AWS = [for id in var.trusted_account_ids : "${local.iam}::${id}:root"] }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "read" {
  role       = aws_iam_role.plan.name
  policy_arn = "${local.iam}::aws:policy/${var.policy}"
}
