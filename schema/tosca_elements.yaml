# What each type of an AOS (TOSCA) template becomes in Terraform. docs/reference/tosca.md has the notation.
# Arguments and attributes follow version 1.97.1 of the huaweicloud provider.

providers:
  # RFS's name for it. The tofu executor puts the registry's in its place.
  huaweicloud: {source: huawei.com/provider/huaweicloud, version: ">= 1.70.0"}
  kubernetes: {source: hashicorp/kubernetes, version: ">= 2.23.0"}

parameters:
  Region: {variable: stackfan_region}
  DomainId: {variable: stackfan_account_id}
  StackName: {variable: stackfan_set_name}
  ProjectId: {data: huaweicloud_account, get: current_project_id}
  UserId: {data: huaweicloud_account, get: user_id}
  NoValue: {value: null}
  PeriodType: {value: month}
  PeriodNum: {value: 1}
  # AOS asked for this when a stack was created.
  ClusterId: {variable: cce_cluster_id, description: The CCE cluster of the elements that name none}

anchors:
  - &name {default: <HuaweiCloud.StackName>-<element>}
  # For services that allow no hyphen in a name.
  - &plain_name {default: '=replace(join("_", [<HuaweiCloud.StackName>, <element>]), "-", "_")'}
  - &implied {implied: true}
  - &instances
    type: integer
    default: 1
    constraints: {in_range: [0, 500]}
    early: Terraform must know a count before it creates anything
  - &port {type: integer, constraints: {in_range: [1, 65535]}}
  - &required_port {type: integer!, constraints: {in_range: [1, 65535]}}
  - &strings {type: list, items: string}
  - &cluster {default: <HuaweiCloud.ClusterId>}
  - &neutron_subnet {type: string!, reference: neutron_subnet_id}
  - &disk {type: map, fields: {volumeType: string!, size: integer!}}
  - &share_type {default: PER, constraints: {valid_values: [PER, WHOLE]}}
  - &refs {refID: id, refName: name}
  - &public_key {ignored: only nodes that are paid for in advance need it}

elements:
  AOS.Stack:
    properties:
      templateId: {type: string!, literal: true, constraints: {regex: '^[^\s/?#&%$"\\.]+$'}}
      version: {literal: true, constraints: {regex: '^V[0-9]+$'}}
      inputs: variables
      deploy: {type: boolean, default: true}
      clusterId: string
      description: *implied
    module:
      $first:
        - stackfan://templates/<templateId>?version=<version>
        - stackfan://templates/<templateId>
    when: deploy
    arguments:
      $merge:
        # For its pseudo parameters. The server declares those that the template does not.
        - stackfan_region: <HuaweiCloud.Region>
          stackfan_account_id: <HuaweiCloud.DomainId>
          stackfan_set_name: <HuaweiCloud.StackName>
          cce_cluster_id: <clusterId>
        - <inputs>
    attributes:
      "*": {get: "*", document: true}

  AOS.Batch:
    batch: true
    properties:
      limit: {type: integer!, constraints: {in_range: [1, 500]}}
      step: {type: integer, literal: true, constraints: {in_range: [1, 100]}}
      values: {type: map, literal: true}
      items:
        type: list!
        constraints: {min_length: 1, max_length: 10}
        items:
          type: map
          fields:
            element: {type: string!, literal: true}
            properties: {type: string!, literal: true}
            values: {type: map, literal: true}

  # Networks

  VPC.VPC:
    properties:
      name: *name
      cidr: {default: 192.168.0.0/16}
    resource: huaweicloud_vpc
    arguments: {name: <name>, cidr: <cidr>}
    attributes: {<<: *refs, cidr: cidr}

  VPC.Subnet:
    properties:
      name: *name
      vpcId: string
      vpc: string
      cidr: string!
      gateway: string
      dhcpEnable: boolean
      dnsList: *strings
      availabilityZone: string
    one_of: [vpcId, vpc]
    resource: huaweicloud_vpc_subnet
    arguments:
      name: <name>
      vpc_id: {$first: [<vpcId>, <vpc>]}
      cidr: <cidr>
      gateway_ip: {$first: [<gateway>, "=cidrhost(<cidr>, 1)"]}
      dhcp_enable: <dhcpEnable>
      dns_list: <dnsList>
      availability_zone: <availabilityZone>
    attributes:
      <<: *refs
      vpcId: vpc_id
      neutron_network_id: id
      neutron_subnet_id: ipv4_subnet_id

  VPC.SecurityGroup:
    properties: {name: *name}
    resource: huaweicloud_networking_secgroup
    arguments: {name: <name>}
    attributes: *refs

  VPC.SecurityGroupRule:
    properties:
      securityGroupId: string!
      direction: {default: ingress, constraints: {valid_values: [ingress, egress]}}
      ethertype: {default: IPv4, constraints: {valid_values: [IPv4, IPv6]}}
      protocol: {rename: {tcp: tcp, udp: udp, icmp: icmp, icmpv6: icmpv6}}
      minPort: integer
      maxPort: integer
      remoteIpPrefix: string
      remoteSecurityGroupId: string
    resource: huaweicloud_networking_secgroup_rule
    arguments:
      security_group_id: <securityGroupId>
      direction: <direction>
      ethertype: <ethertype>
      protocol: <protocol>
      port_range_min: <minPort>
      port_range_max: <maxPort>
      remote_ip_prefix: <remoteIpPrefix>
      remote_group_id: <remoteSecurityGroupId>
    attributes: {refID: id}

  VPC.EIP:
    properties:
      publicIP: {type: map, fields: {type: string!, ipAddress: string}}
      bandwidth:
        type: map!
        fields: {name: *name, shareType: *share_type, size: integer, id: string, chargeMode: string}
      instances: *instances
    resource: huaweicloud_vpc_eip
    count: <instances>
    arguments:
      publicip:
        type: {$first: [<publicIP.type>, 5_bgp]}
        ip_address: <publicIP.ipAddress>
      bandwidth:
        $first:
          - {$when: bandwidth.id, share_type: <bandwidth.shareType>, id: <bandwidth.id>}
          - share_type: <bandwidth.shareType>
            name: <bandwidth.name>
            size: <bandwidth.size>
            charge_mode: <bandwidth.chargeMode>
    attributes:
      refID: id
      refIP: address
      idList: {get: id, list: true}
      ipList: {get: address, list: true}

  NAT.Instance:
    properties:
      name: *name
      description: string
      vpcId: string!
      subnetId: string!
      flavor:
        default: small
        rename: {small: "1", middle: "2", medium: "2", large: "3", xlarge: "4", extra-large: "4"}
    resource: huaweicloud_nat_gateway
    arguments:
      name: <name>
      description: <description>
      vpc_id: <vpcId>
      subnet_id: <subnetId>
      spec: <flavor>
    attributes: *refs

  NAT.SNatRule:
    properties: {natGatewayId: string!, floatingIpId: string!, subnetId: string, cidr: string}
    one_of: [subnetId, cidr]
    resource: huaweicloud_nat_snat_rule
    arguments:
      nat_gateway_id: <natGatewayId>
      floating_ip_id: <floatingIpId>
      subnet_id: <subnetId>
      cidr: <cidr>
    attributes: {refID: id, refIP: floating_ip_address}

  VPCEndpoint.EndpointService:
    properties:
      serviceName: string
      vpcId: string!
      portId: {type: string!, reference: vip_port_id}
      serverType: {type: string!, constraints: {valid_values: [VM, LB]}}
      serviceType: string
      approvalEnabled: boolean
      permissions: *strings
      dnsNames: {type: any, unsupported: only the cloud's own services can have them}
      ports:
        type: list!
        items:
          type: map
          fields: {protocol: string, clientPort: *required_port, serverPort: *required_port}
    resource: huaweicloud_vpcep_service
    arguments:
      name: <serviceName>
      vpc_id: <vpcId>
      port_id: <portId>
      server_type: <serverType>
      service_type: <serviceType>
      approval: <approvalEnabled>
      permissions: <permissions>
      port_mapping:
        $each: ports
        protocol: <it.protocol>
        terminal_port: <it.clientPort>
        service_port: <it.serverPort>
    attributes: {refID: id, refName: service_name, serverType: server_type}

  VPCEndpoint.Endpoint:
    properties:
      endpointServiceId: string!
      vpcId: string!
      subnetId: string
      enableDns: boolean
      portIp: string
    resource: huaweicloud_vpcep_endpoint
    arguments:
      service_id: <endpointServiceId>
      vpc_id: <vpcId>
      network_id: <subnetId>
      enable_dns: <enableDns>
      ip_address: <portIp>
    attributes:
      refID: id
      refIP: ip_address
      domainName: private_domain_name
      vpcId: vpc_id
      subnetId: network_id
      endpointServiceId: service_id

  # Load balancers

  ULB.LoadBalancer:
    properties:
      name: *name
      description: string
      subnetId: *neutron_subnet
      vipAddress: string
      publicIpId: string
    resource: huaweicloud_lb_loadbalancer
    arguments:
      name: <name>
      description: <description>
      vip_subnet_id: <subnetId>
      vip_address: <vipAddress>
    after:
      eip:
        data: huaweicloud_vpc_eips
        when: publicIpId
        arguments: {ids: [<publicIpId>]}
      association:
        resource: huaweicloud_vpc_eip_associate
        when: publicIpId
        arguments:
          public_ip: =<block.eip>.eips[0].public_ip
          port_id: =<block.main>.vip_port_id
    attributes: {<<: *refs, vip_address: vip_address, vip_port_id: vip_port_id}

  ULB.Listener:
    properties:
      name: *name
      description: string
      loadBalancerId: string!
      protocol: {type: string!, constraints: {valid_values: [TCP, UDP, HTTP]}}
      port: *required_port
    resource: huaweicloud_lb_listener
    arguments:
      name: <name>
      description: <description>
      loadbalancer_id: <loadBalancerId>
      protocol: <protocol>
      protocol_port: <port>
    attributes: *refs

  ULB.Pool:
    properties:
      name: *name
      description: string
      listenerId: string!
      protocol: {type: string!, constraints: {valid_values: [TCP, UDP, HTTP]}}
      lbAlgorithm:
        default: ROUND_ROBIN
        constraints: {valid_values: [ROUND_ROBIN, LEAST_CONNECTIONS, SOURCE_IP]}
      sessionPersistence: {type: map, fields: {type: string!, cookieName: string}}
    resource: huaweicloud_lb_pool
    arguments:
      name: <name>
      description: <description>
      listener_id: <listenerId>
      protocol: <protocol>
      lb_method: <lbAlgorithm>
      persistence: {type: <sessionPersistence.type>, cookie_name: <sessionPersistence.cookieName>}
    attributes: *refs

  ULB.Member:
    properties:
      poolId: string!
      subnetId: *neutron_subnet
      port: *required_port
      weight: {type: integer, constraints: {in_range: [0, 256]}}
      address: list
      serverId: list
    one_of: [address, serverId]
    before:
      server:
        data: huaweicloud_compute_instance
        when: serverId
        count: =length(flatten(<serverId>))
        arguments: {instance_id: "=flatten(<serverId>)[<index>]"}
    resource: huaweicloud_lb_member
    count: {$first: [=length(flatten(<address>)), =length(flatten(<serverId>))]}
    arguments:
      pool_id: <poolId>
      subnet_id: <subnetId>
      protocol_port: <port>
      weight: <weight>
      address: {$first: ["=flatten(<address>)[<index>]", "=<block.server>.network[0].fixed_ip_v4"]}
    attributes: {refID: id, poolId: pool_id}

  ULB.Healthmonitor:
    properties:
      name: string
      poolId: string!
      type: {type: string!, constraints: {valid_values: [TCP, UDP_CONNECT, HTTP]}}
      delay: {type: integer, default: 5}
      timeout: {type: integer, default: 10}
      maxRetries: {type: integer, default: 3}
      monitorPort: *port
      urlPath: string
      httpMethod: string
      expectedCode: string
    resource: huaweicloud_lb_monitor
    arguments:
      name: <name>
      pool_id: <poolId>
      type: <type>
      delay: <delay>
      timeout: <timeout>
      max_retries: <maxRetries>
      port: <monitorPort>
      url_path: <urlPath>
      http_method: <httpMethod>
      expected_codes: <expectedCode>
    attributes: *refs

  # Servers and storage

  ECS.CloudServer:
    properties:
      name: *name
      flavor: string!
      imageId: string!
      availabilityZone: string
      vpcId: *implied
      nics:
        type: list!
        constraints: {min_length: 1}
        items:
          type: map
          fields:
            subnetId: string!
            ipAddress: string
            allowedAddressPairs: &of_port {type: any, unsupported: a server's resource cannot set it on its ports}
            portSecurityEnabled: *of_port
      securityGroups: {type: list, items: {type: map, fields: {id: string!}}}
      rootVolume: {type: map, fields: {volumeType: string, size: integer}}
      dataVolumes: {type: list, items: *disk}
      mountedVolumes: {type: list, items: {type: map, fields: {volumeId: string!, mountPath: string}}}
      publicIP:
        type: map
        fields:
          id: string
          eip:
            type: map
            fields:
              ipType: {default: 5_bgp}
              bandwidth:
                type: map!
                fields: {shareType: *share_type, size: integer, id: string, chargeMode: {default: bandwidth}}
      serverGroupId: string
      serverTags: {type: list, items: {type: map, fields: {key: string!, value: {default: ""}}}}
      sshKeyName: string
      userData: string
      instances: *instances
    resource: huaweicloud_compute_instance
    count: <instances>
    arguments:
      name: <name>
      flavor_id: <flavor>
      image_id: <imageId>
      availability_zone: <availabilityZone>
      network: {$each: nics, uuid: <it.subnetId>, fixed_ip_v4: <it.ipAddress>}
      # A group whose condition is false is null.
      security_group_ids: "=compact([for group in <securityGroups> : group.id])"
      system_disk_type: <rootVolume.volumeType>
      system_disk_size: <rootVolume.size>
      data_disks: {$each: dataVolumes, type: <it.volumeType>, size: <it.size>}
      # The stack made them, so they go with it.
      delete_disks_on_termination: {$when: dataVolumes, $value: true}
      eip_id: <publicIP.id>
      eip_type: <publicIP.eip.ipType>
      bandwidth:
        share_type: <publicIP.eip.bandwidth.shareType>
        id: <publicIP.eip.bandwidth.id>
        size: <publicIP.eip.bandwidth.size>
        charge_mode: {$when: publicIP.eip.bandwidth.size, $value: <publicIP.eip.bandwidth.chargeMode>}
      scheduler_hints: {group: <serverGroupId>}
      tags: "={ for tag in <serverTags> : tag.key => tag.value }"
      key_pair: <sshKeyName>
      user_data: <userData>
    after:
      volume:
        resource: huaweicloud_compute_volume_attach
        each: mountedVolumes
        count: <instances>
        arguments: {instance_id: =<block.main>.id, volume_id: <it.volumeId>, device: <it.mountPath>}
      eip:
        data: huaweicloud_vpc_eip
        when: publicIP
        count: <instances>
        arguments: {public_ip: =<block.main>.public_ip}
    attributes:
      <<: *refs
      publicIps: {get: public_ip, list: true}
      privateIps: {get: access_ip_v4, list: true}
      floatingIpId: {block: eip, get: id}
      vip_port_id: network[0].port

  ECS.KeyPair:
    properties:
      name: *name
      publicKey: string!
      bucketName: {unsupported: "the provider cannot put a private key in a bucket; give publicKey"}
    resource: huaweicloud_kps_keypair
    arguments: {name: <name>, public_key: <publicKey>}
    attributes: *refs

  ECS.ServerGroup:
    properties:
      name: *name
      policies: {type: list, items: string, default: [anti-affinity]}
    resource: huaweicloud_compute_servergroup
    arguments: {name: <name>, policies: <policies>}
    attributes: *refs

  EVS.NonSharedVolume: &volume
    properties:
      name: *name
      description: string
      size: integer!
      volumeType: string!
      availabilityZone: string!
      backupId: string
      snapshotId: string
      imageRef: string
      passthrough: {type: boolean, rename: {"true": SCSI, "false": VBD}}
    resource: huaweicloud_evs_volume
    arguments: &volume_arguments
      name: <name>
      description: <description>
      size: <size>
      volume_type: <volumeType>
      availability_zone: <availabilityZone>
      backup_id: <backupId>
      snapshot_id: <snapshotId>
      image_id: <imageRef>
      device_type: <passthrough>
    attributes: {<<: *refs, volumeIDs: {get: id, list: true}}

  EVS.SharedVolume:
    <<: *volume
    arguments: {<<: *volume_arguments, multiattach: true}

  OBS.Bucket:
    properties:
      name:
        constraints: {min_length: 3, max_length: 63}
        # A bucket's name must be unique in the whole cloud.
        default: >-
          =format("aos-%.32s", sha1(jsonencode([<HuaweiCloud.DomainId>, <HuaweiCloud.Region>,
          <HuaweiCloud.StackName>, <element>])))
      acl: {default: private, constraints: {valid_values: [private, public-read, public-read-write]}}
      location: string
    resource: huaweicloud_obs_bucket
    arguments: {bucket: <name>, acl: <acl>, region: <location>}
    attributes: {refID: id, refName: bucket}

  SFS.FileSystem:
    properties:
      name: *name
      description: string
      size: integer!
      vpcId: string!
      accessLevel: {default: rw, constraints: {valid_values: [rw, ro]}}
      availabilityZone: string
    resource: huaweicloud_sfs_file_system
    arguments:
      name: <name>
      description: <description>
      size: <size>
      access_to: <vpcId>
      access_level: <accessLevel>
      availability_zone: <availabilityZone>
    attributes: {<<: *refs, export_location: export_location}

  # Containers

  CCE.Cluster:
    properties:
      name: *name
      description: string
      flavor: string!
      type: string
      version: string
      vpcId: string!
      subnetId: string!
      highwaySubnetId: string
      networkMode: {default: overlay_l2}
      containerNetworkCIDR: string
      kubeProxyMode: string
      multiAZ: boolean
      availabilityZone: string
      namespaces: {<<: *strings, literal: true}
      nodes: {type: any, unsupported: "a cluster has no nodes of its own; add a CCE.NodePool"}
    resource: huaweicloud_cce_cluster
    arguments:
      name: <name>
      description: <description>
      flavor_id: <flavor>
      cluster_type: <type>
      cluster_version: <version>
      vpc_id: <vpcId>
      subnet_id: <subnetId>
      highway_subnet_id: <highwaySubnetId>
      container_network_type: <networkMode>
      container_network_cidr: <containerNetworkCIDR>
      kube_proxy_mode: <kubeProxyMode>
      # Even false would conflict with extend_params.
      multi_az: {$if: [<multiAZ>, true]}
      extend_params: {cluster_az: <availabilityZone>}
    after:
      namespace:
        resource: huaweicloud_cce_namespace
        each: namespaces
        arguments: {cluster_id: =<block.main>.id, name: <it>}
    attributes: {<<: *refs, clusterId: id}

  CCE.NodePool:
    properties:
      name: *name
      clusterId: *cluster
      flavor: string!
      instances: {type: integer, default: 1}
      availabilityZone: string
      os: string
      rootVolume: {<<: *disk, default: {volumeType: SAS, size: 50}}
      dataVolumes: {type: list, items: *disk, default: [{volumeType: SAS, size: 100}]}
      labels: pairs
      sshKeyName: string
      nodePasswd: password
      publicKey: *public_key
      publicIp: {type: any, unsupported: "a pool's nodes cannot have EIPs; add a NAT.SNatRule"}
      preInstall: string
      postInstall: string
    one_of: [sshKeyName, nodePasswd]
    resource: huaweicloud_cce_node_pool
    arguments:
      name: <name>
      cluster_id: <clusterId>
      flavor_id: <flavor>
      initial_node_count: <instances>
      # Otherwise the provider ignores a change of the count.
      ignore_initial_node_count: false
      availability_zone: <availabilityZone>
      os: <os>
      root_volume: {volumetype: <rootVolume.volumeType>, size: <rootVolume.size>}
      data_volumes: {$each: dataVolumes, volumetype: <it.volumeType>, size: <it.size>}
      labels: <labels>
      key_pair: <sshKeyName>
      password: <nodePasswd>
      extend_params: {preinstall: <preInstall>, postinstall: <postInstall>}
    attributes: {<<: *refs, clusterId: cluster_id}

  CCE.Addon.AutoScaler:
    properties:
      clusterId: *cluster
      version: string
      scaleDownEnabled: boolean
      scaleDownUnneededTime: integer
      scaleDownUtilizationThreshold: float
      nodes:
        type: list
        items:
          type: map
          fields:
            az: string!
            flavor: string!
            os: string
            taints: {type: list, items: {type: map, fields: {key: string!, value: string!, effect: string!}}}
      sshKeyName: string
      nodePasswd: password
      publicKey: *public_key
    before:
      # The add-on scales node pools, so each kind of node gets an empty one.
      pool:
        resource: huaweicloud_cce_node_pool
        each: nodes
        arguments:
          name: '=format("scaled-%.12s", sha1(jsonencode([<element>, <it>])))'
          cluster_id: <clusterId>
          flavor_id: <it.flavor>
          availability_zone: <it.az>
          os: <it.os>
          taints: {$each: it.taints, key: <it.key>, value: <it.value>, effect: <it.effect>}
          key_pair: <sshKeyName>
          password: <nodePasswd>
          root_volume: {volumetype: SAS, size: 50}
          data_volumes: [{volumetype: SAS, size: 100}]
          scall_enable: true
          initial_node_count: 0
          min_node_count: 0
          max_node_count: 50
      template:
        data: huaweicloud_cce_addon_template
        when: version
        arguments: {cluster_id: <clusterId>, name: autoscaler, version: <version>}
    resource: huaweicloud_cce_addon
    arguments:
      cluster_id: <clusterId>
      template_name: autoscaler
      version: <version>
      values:
        basic_json: =jsonencode(jsondecode(<block.template>.spec).basic)
        flavor_json: =jsonencode(jsondecode(<block.template>.spec).parameters.flavor1)
        custom_json:
          $json:
            $merge:
              - =jsondecode(<block.template>.spec).parameters.custom
              - cluster_id: <clusterId>
                tenant_id: <HuaweiCloud.ProjectId>
                scaleDownEnabled: <scaleDownEnabled>
                scaleDownUnneededTime: <scaleDownUnneededTime>
                scaleDownUtilizationThreshold: <scaleDownUtilizationThreshold>
    attributes: {refID: id, refName: template_name, clusterId: cluster_id}

  CCE.HelmRelease:
    properties:
      name: *name
      clusterId: *cluster
      namespace: {default: default}
      chart: {type: map!, fields: {name: string!, version: string!}}
      values: map
    before:
      charts: {data: huaweicloud_cce_charts, shared: true}
    resource: huaweicloud_cce_release
    arguments:
      name: <name>
      cluster_id: <clusterId>
      namespace: <namespace>
      chart_id: >-
        =[for chart in <block.charts>.charts : chart.id
        if chart.name == tostring(<chart.name>) && chart.version == tostring(<chart.version>)][0]
      version: <chart.version>
      values_json: {$first: [$json: <values>, "{}"]}
    attributes: {<<: *refs, clusterId: cluster_id}

  CCE.Storage.EVS: &claim
    properties:
      <<: &claim_properties
        name: *name
        clusterId: *cluster
        namespace: {default: default}
        size: {type: integer, default: 10}
        k8sManifest: {type: any, unsupported: "the provider makes a claim from its name and size; give those"}
        volumeId: {unsupported: the provider's claims cannot import a volume}
        deleteVolume: {type: boolean, ignored: it is for an imported volume}
      diskType: {default: SAS}
      availabilityZone: string
    resource: huaweicloud_cce_pvc
    arguments: &claim_arguments
      name: <name>
      cluster_id: <clusterId>
      namespace: <namespace>
      storage: <size>Gi
      storage_class_name: csi-disk
      access_modes: [ReadWriteOnce]
      annotations: {everest.io/disk-volume-type: <diskType>}
      labels: {failure-domain.beta.kubernetes.io/zone: <availabilityZone>}
    attributes: {<<: *refs, clusterId: cluster_id, status: status}

  CCE.Storage.SFS:
    <<: *claim
    properties: *claim_properties
    arguments:
      <<: *claim_arguments
      storage_class_name: csi-nas
      access_modes: [ReadWriteMany]
      annotations: null
      labels: null

  CCE.Storage.OBS:
    <<: *claim
    properties: *claim_properties
    arguments:
      <<: *claim_arguments
      storage_class_name: csi-obs
      access_modes: [ReadWriteMany]
      annotations: {everest.io/obs-volume-type: STANDARD, csi.storage.k8s.io/fstype: obsfs}
      labels: null

  CCE.ConfigMap: &object
    properties:
      k8sManifest: manifest!
      name: string
      namespace: string
      clusterId:
        default: <HuaweiCloud.ClusterId>
        early: Kubernetes objects can be planned only once their cluster exists; deploy it first
    before:
      cluster:
        data: huaweicloud_cce_cluster
        shared: true
        when: clusterId
        arguments: {id: <clusterId>}
      kubernetes:
        provider: kubernetes
        shared: true
        arguments:
          # The public endpoint if there is one. A reserved name keeps the provider from trying localhost.
          host: >-
            =try([for endpoint in <block.cluster>.endpoints : endpoint.url if endpoint.type == "External"][0],
            tolist(<block.cluster>.endpoints)[0].url, "https://no-cluster.invalid")
          cluster_ca_certificate: =try(base64decode(<block.cluster>.certificate_clusters[0].certificate_authority_data), null)
          client_certificate: =try(base64decode(<block.cluster>.certificate_users[0].client_certificate_data), null)
          client_key: =try(base64decode(<block.cluster>.certificate_users[0].client_key_data), null)
    resource: kubernetes_manifest
    arguments: &object_arguments
      provider: kubernetes.<label.kubernetes>
      manifest:
        $merge:
          - metadata: {name: <element>, namespace: default}
          - <k8sManifest>
          - metadata: {name: <name>, namespace: <namespace>}
    attributes: &object_attributes
      refName: object.metadata.name
      namespace: object.metadata.namespace
      k8sManifest: {get: object, document: true}

  CCE.Secret: *object
  CCE.Ingress: *object
  CCE.Service:
    <<: *object
    attributes: {<<: *object_attributes, Service: {get: object.spec, document: true}}

  # An API server adds the labels of a job to its pods.
  CCE.Job:
    <<: *object
    arguments:
      <<: *object_arguments
      computed_fields: [metadata.annotations, metadata.labels, spec.template.metadata.labels]
      wait: {condition: [{type: Complete, status: "True"}]}

  CCE.Deployment: &workload
    <<: *object
    arguments: {<<: *object_arguments, wait: {rollout: true}}
  CCE.StatefulSet: *workload
  CCE.DaemonSet: *workload
  CCE.Pod: *object

  # Functions

  FGS.Function:
    properties:
      name: *name
      description: string
      app: {default: default}
      runtime: string!
      handler: {default: index.handler}
      memorySize: {type: integer, default: 128, constraints: {greater_or_equal: 128}}
      timeout: {type: integer, default: 3, constraints: {greater_or_equal: 3}}
      codeType: {default: inline, constraints: {valid_values: [inline, obs]}}
      code: string
      codeUrl: string
      dependencyPkg: {unsupported: the provider takes only the ids of registered dependencies}
      role: string
      environment: {type: map, fields: {variables: map}}
    resource: huaweicloud_fgs_function
    arguments:
      name: <name>
      description: <description>
      app: <app>
      runtime: <runtime>
      handler: <handler>
      memory_size: <memorySize>
      timeout: <timeout>
      code_type: <codeType>
      func_code: <code>
      code_url: <codeUrl>
      agency: <role>
      user_data: {$json: "={ for name, value in <environment.variables> : name => tostring(value) }"}
    attributes: {refID: urn, refName: name}

  FGS.TimerEventMap: &trigger
    properties:
      <<: &trigger_properties
        funcId: string!
        trigger_status: {constraints: {valid_values: [ACTIVE, DISABLED]}}
      name: *name
      schedule_type: {default: Rate, constraints: {valid_values: [Rate, Cron]}}
      schedule: string!
      user_event: {constraints: {max_length: 2048}}
    resource: huaweicloud_fgs_function_trigger
    arguments:
      <<: &trigger_arguments {function_urn: <funcId>, status: <trigger_status>}
      type: TIMER
      event_data:
        $json: {name: <name>, schedule_type: <schedule_type>, schedule: <schedule>, user_event: <user_event>}
    attributes: {refID: id}

  FGS.SmnEventMap:
    <<: *trigger
    properties:
      <<: *trigger_properties
      topicName: string!
      remark: {ignored: a trigger's subscription takes no remark}
    arguments:
      <<: *trigger_arguments
      type: SMN
      event_data: {$json: {topic_urn: "urn:smn:<HuaweiCloud.Region>:<HuaweiCloud.ProjectId>:<topicName>"}}

  FGS.ObsEventMap:
    <<: *trigger
    properties:
      <<: *trigger_properties
      name: *name
      bucketName: string!
      eventType: {type: list!, items: string}
      filter:
        type: map
        fields:
          object:
            type: map!
            fields:
              filterRules:
                type: list
                items:
                  type: map
                  fields: {name: {type: string!, constraints: {valid_values: [prefix, suffix]}}, value: string!}
    arguments:
      <<: *trigger_arguments
      type: OBS
      event_data:
        $json:
          $merge:
            - {name: <name>, bucket: <bucketName>, events: '=formatlist("s3:%s", <eventType>)'}
            - "={ for rule in <filter.object.filterRules> : rule.name => rule.value }"

  FGS.DisEventMap:
    <<: *trigger
    properties:
      <<: *trigger_properties
      streamName: string!
      shardIteratorType: {default: TRIM_HORIZON, constraints: {valid_values: [TRIM_HORIZON, LATEST]}}
      batchSize: {type: integer, default: 100, constraints: {in_range: [1, 10000]}}
      pollingInterval: &seconds {type: integer, default: 30, constraints: {in_range: [1, 60]}}
    arguments:
      <<: *trigger_arguments
      type: DIS
      event_data:
        $json:
          stream_name: <streamName>
          sharditerator_type: <shardIteratorType>
          batch_size: =tonumber(<batchSize>)
          polling_interval: =tonumber(<pollingInterval>)
          polling_unit: s

  FGS.DmsEventMap:
    <<: *trigger
    properties: {<<: *trigger_properties, queueId: string!, consumerGroupId: string!, pollingInterval: *seconds}
    arguments:
      <<: *trigger_arguments
      type: DMS
      event_data:
        $json:
          queue_id: <queueId>
          consumer_group_id: <consumerGroupId>
          polling_interval: =tonumber(<pollingInterval>)

  FGS.LtsEventMap:
    <<: *trigger
    properties:
      <<: *trigger_properties
      groupId: string!
      topicId: string!
      groupName: *implied
      topicName: *implied
    arguments:
      <<: *trigger_arguments
      type: LTS
      event_data: {$json: {log_group_id: <groupId>, log_topic_id: <topicId>}}

  FGS.CtsEventMap:
    <<: *trigger
    properties: {<<: *trigger_properties, name: *plain_name, operations: {type: list!, items: string}}
    arguments:
      <<: *trigger_arguments
      type: CTS
      event_data: {$json: {name: <name>, operations: <operations>}}

  FGS.ApigEventMap:
    <<: *trigger
    properties:
      <<: *trigger_properties
      name: *plain_name
      apigroup_id: string!
      env_id: {default: DEFAULT_ENVIRONMENT_RELEASE_ID}
      env_name: {default: RELEASE}
      sl_domain: string!
      auth: {default: IAM, constraints: {valid_values: [IAM, APP, NONE]}}
      protocol: {default: HTTPS, constraints: {valid_values: [HTTP, HTTPS]}}
      timeout: {type: integer, default: 5000}
    arguments:
      <<: *trigger_arguments
      type: APIG
      event_data:
        $json:
          name: <name>
          group_id: <apigroup_id>
          env_id: <env_id>
          env_name: <env_name>
          sl_domain: <sl_domain>
          path: /<name>
          auth: <auth>
          protocol: <protocol>
          req_method: ANY
          match_mode: SWA
          backend_type: FUNCTION
          type: 1
          func_info: {timeout: =tonumber(<timeout>)}

  # Messages and APIs

  SMN.Topic:
    properties: {name: *name, displayName: string}
    resource: huaweicloud_smn_topic
    arguments: {name: <name>, display_name: <displayName>}
    attributes: {refID: topic_urn, refName: name, topicUrn: topic_urn}

  SMN.Subscription:
    properties: {topicUrn: string!, protocol: string!, endpoint: string!, remark: string}
    resource: huaweicloud_smn_subscription
    arguments: {topic_urn: <topicUrn>, protocol: <protocol>, endpoint: <endpoint>, remark: <remark>}
    attributes: {refID: id}

  DIS.Stream:
    properties:
      streamName: *name
      instances: {type: integer, default: 1}
      resourceSpecCode: {ignored: streamType sets the kind of partition}
      dataSchema: string
      streamType: {constraints: {valid_values: [COMMON, ADVANCED]}}
      dataType: string
      dataDuration: integer
    resource: huaweicloud_dis_stream
    arguments:
      stream_name: <streamName>
      partition_count: <instances>
      data_schema: <dataSchema>
      stream_type: <streamType>
      data_type: <dataType>
      retention_period: <dataDuration>
    attributes: {refID: stream_id, refName: stream_name}

  APIG.ApiGroup:
    properties: {name: *plain_name, remark: string}
    resource: huaweicloud_api_gateway_group
    arguments: {name: <name>, description: <remark>}
    attributes: *refs

  APIG.API:
    properties:
      name: *plain_name
      remark: string
      groupId: string!
      type: {rename: {public: 1, private: 2}}
      authType: {default: IAM, constraints: {valid_values: [APP, IAM, NONE]}}
      reqProtocol: {constraints: {valid_values: [HTTP, HTTPS, BOTH]}}
      reqMethod: {default: GET}
      reqUri: string!
      # The provider cannot match by prefix.
      matchMode: {implied: true, literal: true, constraints: {equal: NORMAL}}
      cors: boolean
      backendType: {default: HTTP, constraints: {valid_values: [HTTP, FUNCTION, MOCK]}}
      backendApi:
        type: map
        fields:
          urlDomain: string!
          reqProtocol: {default: HTTP}
          reqMethod: {default: GET}
          reqUri: string!
          timeout: integer
          remark: {ignored: the provider's HTTP backend takes no description}
      funcInfo:
        type: map
        fields: {functionUrn: string!, version: {default: latest}, invocationType: {default: sync}, timeout: integer}
      mockInfo: {type: map, fields: {resultContent: string!}}
      strategyId: {unsupported: the provider cannot throttle an API of the shared gateway}
    one_of: [backendApi, funcInfo, mockInfo]
    resource: huaweicloud_api_gateway_api
    arguments:
      name: <name>
      description: <remark>
      group_id: <groupId>
      visibility: <type>
      auth_type: <authType>
      request_protocol: <reqProtocol>
      request_method: <reqMethod>
      request_uri: <reqUri>
      cors: <cors>
      backend_type: <backendType>
      http_backend:
        url_domain: <backendApi.urlDomain>
        protocol: <backendApi.reqProtocol>
        method: <backendApi.reqMethod>
        uri: <backendApi.reqUri>
        timeout: <backendApi.timeout>
      function_backend:
        function_urn: <funcInfo.functionUrn>
        version: <funcInfo.version>
        invocation_type: <funcInfo.invocationType>
        timeout: <funcInfo.timeout>
      mock_backend: {result_content: <mockInfo.resultContent>}
      # The provider requires one, which only the API's documentation shows.
      example_success_response: "{}"
    attributes: *refs

  # The provider throttles only on a dedicated gateway, which instanceId names.
  APIG.Throttle:
    properties:
      name: *plain_name
      remark: string
      instanceId: string!
      apiCallLimits: integer!
      appCallLimits: integer
      userCallLimits: integer
      timeInterval: integer!
      timeUnit: {type: string!, constraints: {valid_values: [SECOND, MINUTE, HOUR, DAY]}}
    resource: huaweicloud_apig_throttling_policy
    arguments:
      name: <name>
      description: <remark>
      instance_id: <instanceId>
      max_api_requests: <apiCallLimits>
      max_app_requests: <appCallLimits>
      max_user_requests: <userCallLimits>
      period: <timeInterval>
      period_unit: <timeUnit>
    attributes: *refs

  # Databases

  RDS.MySQL: &database
    properties:
      <<: &database_properties
        <<: &placement {name: *name, vpcId: string!, subnetId: string!, securityGroupId: string!}
        flavor: string!
        availabilityZone: string!
        slaveAvailabilityZone: string
        HA: {type: map, fields: {enable: boolean!, replicationMode: {default: async}}}
        dataStore: {type: map!, fields: {dbType: *implied, version: string!}}
        dbRootPassword: password!
        dbPort: *port
        volume: {type: map!, fields: {volumeType: string!, size: integer!}}
        backupStrategy: &backups
          type: map
          fields: {startTime: string!, endTime: string, keepDays: {type: integer, default: 7}}
        paramsGroupId: string
        timeZone: string
      # AOS's designer writes the name "unset" for none.
      dataBase:
        type: map
        fields:
          <<: &schema_fields
            characterSet: {default: utf8}
            collate: {ignored: a database gets the default of its character set}
          name: &name_or_none {type: string!, rename: {unset: ""}}
      dbUser: {type: map, fields: {name: *name_or_none, userPassword: password!}}
    resource: huaweicloud_rds_instance
    arguments: &database_arguments
      <<: &placement_arguments
        name: <name>
        vpc_id: <vpcId>
        subnet_id: <subnetId>
        security_group_id: <securityGroupId>
      flavor: <flavor>
      availability_zone:
        $if:
          - <HA.enable>
          - [<availabilityZone>, $first: [<slaveAvailabilityZone>, <availabilityZone>]]
          - [<availabilityZone>]
      ha_replication_mode: {$if: [<HA.enable>, <HA.replicationMode>]}
      db: &engine {type: MySQL, version: <dataStore.version>, password: <dbRootPassword>, port: <dbPort>}
      volume: {type: <volume.volumeType>, size: <volume.size>}
      backup_strategy: &backup_arguments
        start_time: {$first: [<backupStrategy.startTime>-<backupStrategy.endTime>, <backupStrategy.startTime>]}
        keep_days: <backupStrategy.keepDays>
      param_group_id: <paramsGroupId>
      time_zone: <timeZone>
    after:
      database:
        resource: huaweicloud_rds_mysql_database
        when: dataBase.name
        arguments:
          instance_id: =<block.main>.id
          <<: &schema_arguments {name: <dataBase.name>, character_set: <dataBase.characterSet>}
      user:
        resource: huaweicloud_rds_mysql_account
        when: dbUser.name
        arguments:
          instance_id: =<block.main>.id
          <<: &user_arguments {name: <dbUser.name>, password: <dbUser.userPassword>}
      grant:
        resource: huaweicloud_rds_mysql_database_privilege
        when: dbUser.name
        count: {$if: [<dataBase.name>, 1, 0]}
        arguments:
          instance_id: =<block.main>.id
          db_name: {$first: [=<block.database>.name, ""]}
          users: [name: =<block.user>.name]
    attributes:
      <<: *refs
      refIP: private_ips[0]
      refPort: db[0].port

  RDS.MySQL.DataBase:
    properties:
      instanceId: string!
      dataBase: {type: map!, fields: {<<: *schema_fields, name: string!}}
    resource: huaweicloud_rds_mysql_database
    arguments: {<<: *schema_arguments, instance_id: <instanceId>}
    attributes: *refs

  RDS.MySQL.User:
    properties:
      instanceId: string!
      dbUser:
        type: map!
        fields:
          name: string!
          userPassword: password!
          userDatabase: {type: list, items: {type: map, fields: {name: string!}}}
    resource: huaweicloud_rds_mysql_account
    arguments: {<<: *user_arguments, instance_id: <instanceId>}
    after:
      grant:
        resource: huaweicloud_rds_mysql_database_privilege
        each: dbUser.userDatabase
        arguments: {instance_id: <instanceId>, db_name: <it.name>, users: [name: =<block.main>.name]}
    attributes: *refs

  RDS.PostgreSQL:
    <<: *database
    properties: *database_properties
    after: null
    arguments:
      <<: *database_arguments
      db: {<<: *engine, type: PostgreSQL}

  DCS.Redis:
    properties:
      <<: *placement
      securityGroupId: string
      description: string
      engineVersion: {default: "5.0"}
      instanceMode: {default: single, rename: {single: single, ha: ha, cluster: cluster}}
      capacity: {type: float, default: 2}
      # Spelled as in AOS.
      availablityZone1: string!
      availablityZone2: string
      password: password
      maintainBegin: string
      maintainEnd: string
      instanceBackupPolicy:
        type: map
        fields:
          saveDays: integer
          backupType: string
          extendParam: {type: map!, fields: {beginAt: string!, backupAt: {type: list!, items: integer}, periodType: string}}
    before:
      flavors:
        data: huaweicloud_dcs_flavors
        arguments: {engine_version: <engineVersion>, cache_mode: <instanceMode>, capacity: <capacity>}
    resource: huaweicloud_dcs_instance
    arguments:
      <<: *placement_arguments
      description: <description>
      engine: Redis
      engine_version: <engineVersion>
      capacity: <capacity>
      flavor: =<block.flavors>.flavors[0].name
      availability_zones: [<availablityZone1>, <availablityZone2>]
      password: <password>
      maintain_begin: <maintainBegin>
      maintain_end: <maintainEnd>
      backup_policy:
        save_days: <instanceBackupPolicy.saveDays>
        backup_type: <instanceBackupPolicy.backupType>
        begin_at: <instanceBackupPolicy.extendParam.beginAt>
        backup_at: <instanceBackupPolicy.extendParam.backupAt>
        period_type: <instanceBackupPolicy.extendParam.periodType>
    attributes: {<<: *refs, refIP: private_ip, refPort: port}

  DDS.CommunityReplicaSetOrSingle:
    properties:
      <<: *placement
      mode: {default: ReplicaSet, constraints: {valid_values: [ReplicaSet]}}
      availabilityZone: string!
      dataStore: {type: map!, fields: {dbType: {default: DDS-Community}, version: string!, storageEngine: string}}
      flavor:
        type: map!
        fields:
          nodeOneset:
            type: map!
            fields:
              nodeType: {default: replica, constraints: {equal: replica}}
              # AOS counts replica sets, and the provider the nodes of one.
              num: {type: integer, implied: true, constraints: {equal: 1}}
              specCode: string!
              storage: {default: ULTRAHIGH}
              size: integer!
      dbRootPassword: password
      diskEncryptionId: string
      backupStrategy: *backups
    resource: huaweicloud_dds_instance
    arguments:
      <<: *placement_arguments
      mode: <mode>
      availability_zone: <availabilityZone>
      datastore: {type: <dataStore.dbType>, version: <dataStore.version>, storage_engine: <dataStore.storageEngine>}
      flavor:
        type: <flavor.nodeOneset.nodeType>
        num: 3
        spec_code: <flavor.nodeOneset.specCode>
        storage: <flavor.nodeOneset.storage>
        size: <flavor.nodeOneset.size>
      password: <dbRootPassword>
      disk_encryption_id: <diskEncryptionId>
      backup_strategy: *backup_arguments
    attributes: {<<: *refs, refPort: port}

  # It is also a policy.
  AntiDDos.Service:
    properties:
      <<: &protection
        trafficPos:
          type: integer
          default: 9
          constraints: {in_range: [1, 9]}
          rename: {1: 10, 2: 30, 3: 50, 4: 70, 5: 100, 6: 150, 7: 200, 8: 250, 9: 300}
        cleaningAccessPos: &no_setting {type: any, ignored: the provider sets only the threshold of traffic}
        httpRequestPos: *no_setting
        appType: *no_setting
        enableL7: *no_setting
      floatingIpId: list!
    resource: huaweicloud_antiddos_basic
    count: =length(flatten(<floatingIpId>))
    arguments: {eip_id: "=flatten(<floatingIpId>)[<index>]", traffic_threshold: <trafficPos>}

  # No equivalent

  AOS.StatelessApplication: &application
    unsupported: it describes an application that AOS itself ran; use CCE.Deployment or CCE.Job
  ServiceStage.Agent: *application
  ServiceStage.AppGroup: *application
  ServiceStage.ContainerComponent: *application
  ServiceStage.Job: *application
  ServiceStage.StatefulApplication: *application
  ServiceStage.StatelessApplication: *application

  # Not mapped

  APM.AutoScaler: &unmapped {unmapped: true}
  CCI.ConfigMap: *unmapped
  CCI.Deployment: *unmapped
  CCI.Ingress: *unmapped
  CCI.Job: *unmapped
  CCI.Namespace: *unmapped
  CCI.Secret: *unmapped
  CCI.Service: *unmapped
  CCI.StatefulSet: *unmapped
  CCI.Storage.EVS: *unmapped
  CCI.Storage.SFS: *unmapped
  CDN.Cache: *unmapped
  CDN.Domain: *unmapped
  CDN.Host: *unmapped
  CDN.Https: *unmapped
  CDN.PreheatJob: *unmapped
  CDN.Referer: *unmapped
  CDN.RefreshJob: *unmapped
  CDN.Source: *unmapped
  DBSS.Instance: *unmapped
  HSS.Instance: *unmapped
  IAM.Agency: *unmapped
  IAM.UserGroup: *unmapped
  MRS.Cluster: *unmapped
  SCM.Cert: *unmapped
  VPC.FirewallGroup: *unmapped
  VPC.FirewallPolicy.Egress: *unmapped
  VPC.FirewallPolicy.Ingress: *unmapped
  VPC.FirewallRule: *unmapped
  VPC.VIP: *unmapped

policies:
  AntiDDos.Service:
    targets: [idList, floatingIpId]
    properties: {<<: *protection, floatingIpId: list}
    resource: huaweicloud_antiddos_basic
    count: {$first: [=length(flatten(<floatingIpId>)), =length(<target>)]}
    arguments:
      eip_id: {$first: ["=flatten(<floatingIpId>)[<index>]", "=<target>[<index>]"]}
      traffic_threshold: <trafficPos>

  APM.PinPoint:
    unsupported: it made AOS inject a monitoring agent; add the agent to the workload's k8sManifest
