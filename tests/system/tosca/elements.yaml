# Types that need no provider, for testing the language on real tofu.
elements:
  Test.Value:
    properties:
      name: {default: <element>}
      value: any
      peerId: string
      peerName: string
      size: {type: string, default: small, rename: {small: 1, large: 3}}
      instances: {type: integer, default: 1}
    resource: terraform_data
    count: <instances>
    arguments:
      input:
        name: <name>
        value: <value>
        peer: {$first: [<peerId>, <peerName>]}
        size: <size>
        loud: =upper(<peerName>)
    attributes:
      refID: id
      refName: output.name
      value: {get: output.value, document: true}
      peer: output.peer
      size: output.size
      loud: output.loud
      names: {get: output.name, list: true}

  # Notes in a file when it starts and when it ends.
  Test.Step:
    properties: {name: string!, ledger: string!}
    resource: terraform_data
    arguments:
      input: <name>
      provisioner:
        - local-exec: {command: echo start <name> >> <ledger>}
        - local-exec: {command: echo end <name> >> <ledger>}
    attributes: {refName: output}

policies:
  Test.Mark:
    targets: [names]
    properties: {mark: string!}
    resource: terraform_data
    count: =length(<target>)
    arguments: {input: '=join(" ", [<mark>, <target>[<index>]])'}
