terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

provider "local" {
  alias = "second"
}
