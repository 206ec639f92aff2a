directory:
  command: [./directory.sh]
  max_age: 10m    # reading takes a run of the AWS CLI for each account
  refresh: 30m
  timeout: 30m
credentials:
  command: [./credentials.sh]
  agency: OrganizationAccountAccessRole
  # plan_agency: StackfanPlanRole    # once plan-role has been deployed
