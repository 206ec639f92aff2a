management_account: boss
delegated_admins: [admin]
root: r-1
units: [{id: ou-prod, name: prod, parent: r-1}]
accounts:
  - {id: boss, name: headquarters, parent: r-1}
  - {id: admin, parent: r-1}
  - {id: member, parent: r-1}
  - {id: a1, parent: ou-prod, agencies: {deployer: [member]}}
  - {id: a2, parent: ou-prod}
