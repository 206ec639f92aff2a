management_account: boss
root: r-1
units: [{id: ou-prod, name: prod, parent: r-1}]
accounts:
  - {id: boss, parent: r-1}
  - {id: a1, parent: ou-prod}
  - {id: a2, parent: ou-prod}
  - {id: a3, parent: ou-prod}
  - {id: a4, parent: ou-prod}
