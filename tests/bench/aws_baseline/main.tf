# A log group, a topic and a role. The keys, the region and the endpoint come from the environment.
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {}

variable "stackfan_account_id" { type = string }
variable "stackfan_region" { type = string }
variable "prefix" { type = string }

variable "retention_days" {
  type    = number
  default = 30
}

locals {
  name = "${var.prefix}-${var.stackfan_account_id}-${var.stackfan_region}"
}

resource "aws_cloudwatch_log_group" "audit" {
  name              = local.name
  retention_in_days = var.retention_days
}

resource "aws_sns_topic" "alerts" {
  name = local.name
}

resource "aws_iam_role" "reader" {
  name = local.name
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "config.amazonaws.com" }
    }]
  })
}
