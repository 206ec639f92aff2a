# The agencies that Stackfan assumes. They are global, so deploy them to one region only.
terraform {
  required_providers {
    huaweicloud = {
      source  = "huawei.com/provider/huaweicloud"
      version = ">= 1.70.0"
    }
  }
}

provider "huaweicloud" {
  region = var.stackfan_region
}

variable "stackfan_account_id" { type = string }
variable "stackfan_region" { type = string }

variable "agencies" {
  description = "Which to create in this account: service, administration, execution or plan."
  type        = set(string)

  validation {
    condition     = length(setsubtract(var.agencies, ["service", "administration", "execution", "plan"])) == 0
    error_message = "An agency must be service, administration, execution or plan."
  }
}

variable "trusted_account_id" {
  description = "The account that may assume them."
  type        = string

  validation {
    condition     = can(regex("^[0-9a-f]{32}$", var.trusted_account_id))
    error_message = "An account id is 32 lower-case hex digits."
  }
}

variable "trusted_account_name" {
  description = "The same account's name, which is what a classic agency trusts."
  type        = string
}

variable "via" {
  description = "As credentials.huawei.via: iam makes classic agencies, and sts makes trust agencies."
  type        = string
  default     = "iam"

  validation {
    condition     = contains(["iam", "sts"], var.via)
    error_message = "The value must be iam or sts."
  }
}

variable "service_name" {
  description = "As credentials.agency. Accounts created by Organizations already have the default."
  type        = string
  default     = "OrganizationAccountAccessAgency"
}

variable "administration_name" {
  type    = string
  default = "StackfanAdministrationAgency"
}

variable "execution_name" {
  type    = string
  default = "StackfanExecutionAgency"
}

variable "plan_name" {
  description = "As credentials.plan_agency."
  type        = string
  default     = "StackfanPlanAgency"
}

variable "plan_roles" {
  description = "What plans may read through a classic agency."
  type        = list(string)
  default     = ["Tenant Guest", "IAM ReadOnlyAccess"]
}

variable "plan_actions" {
  description = "What plans may read through a trust agency."
  type        = list(string)
  default     = ["*:*:get*", "*:*:list*", "*:*:show*"]
}

variable "roles" {
  description = "What jobs may do through a classic agency. The provider silently skips an unknown name."
  type        = list(string)
  default     = ["FullAccess", "Security Administrator", "Tenant Administrator"]
}

variable "actions" {
  description = "What jobs may do through a trust agency."
  type        = list(string)
  default     = ["*"]
}

locals {
  names = {
    service        = var.service_name
    administration = var.administration_name
    execution      = var.execution_name
    plan           = var.plan_name
  }
  wanted = { for kind in var.agencies : kind => local.names[kind] }

  # Only a trust agency is documented to trust its own account.
  use_trust = var.via == "sts" || var.trusted_account_id == var.stackfan_account_id
  classic   = { for kind, name in local.wanted : kind => name if !local.use_trust }
  trust     = { for kind, name in local.wanted : kind => name if local.use_trust }

  deploy = { Effect = "Allow", Action = var.actions }
  read   = { Effect = "Allow", Action = var.plan_actions }
  assume = {
    Effect   = "Allow"
    Action   = ["sts:agencies:assume"]
    Resource = [for name in [var.service_name, var.execution_name, var.plan_name] : "iam::*:agency:${name}"]
  }
  statements = { service = local.deploy, administration = local.assume, execution = local.deploy, plan = local.read }
}

resource "huaweicloud_identity_agency" "classic" {
  for_each = local.classic

  name                  = each.value
  description           = "Stackfan ${each.key} agency"
  delegated_domain_name = var.trusted_account_name
  duration              = "FOREVER"
  domain_roles          = each.key == "administration" ? ["Agent Operator"] : null
  all_resources_roles   = each.key == "administration" ? null : each.key == "plan" ? var.plan_roles : var.roles
}

resource "huaweicloud_identity_policy" "trust" {
  for_each = local.trust

  name            = "${each.value}Policy"
  policy_document = jsonencode({ Version = "5.0", Statement = [local.statements[each.key]] })
}

resource "huaweicloud_identity_trust_agency" "trust" {
  for_each = local.trust

  name         = each.value
  description  = "Stackfan ${each.key} agency"
  duration     = 43200 # seconds; the longest session that STS allows
  policy_names = [huaweicloud_identity_policy.trust[each.key].name]
  trust_policy = jsonencode({
    Version = "5.0"
    Statement = [{
      Effect    = "Allow"
      Action    = ["sts:agencies:assume"]
      Principal = { IAM = [var.trusted_account_id] }
    }]
  })
}

output "urns" {
  value = { for kind, name in local.wanted : kind => "iam::${var.stackfan_account_id}:agency:${name}" }
}

output "needs_sts" { value = local.use_trust }
