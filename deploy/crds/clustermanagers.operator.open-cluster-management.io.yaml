# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustermanagers.operator.open-cluster-management.io
  annotations:
    planeyard.dev/schema: dff22f2552d07a484cf6deae7c996c75
    planeyard.dev/release: 0.1.0
spec:
  group: operator.open-cluster-management.io
  scope: Cluster
  names:
    kind: ClusterManager
    listKind: ClusterManagerList
    plural: clustermanagers
    singular: clustermanager
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: MODE
          type: string
          jsonPath: .spec.deployOption.mode
        - name: READY
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].status
        - name: AGE
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: MESSAGE
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: Makes the host, or another cluster, an Open Cluster Management hub.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 253
                generateName:
                  type: string
                  maxLength: 253
            spec:
              default: {}
              type: object
              properties:
                deployOption:
                  default:
                    mode: Default
                  type: object
                  properties:
                    mode:
                      default: Default
                      description: "`Default` makes the host a hub. `Detached`, or `Hosted`, runs the programs here for another cluster."
                      type: string
                      enum:
                        - Default
                        - Detached
                        - Hosted
                    default:
                      type: object
                      properties:
                        registrationWebhookConfiguration:
                          type: object
                          properties:
                            bindConfiguration:
                              description: The pod's own ports. A process gets free ones. Without this, it serves no metrics.
                              type: object
                              properties:
                                port:
                                  default: 9443
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                healthProbePort:
                                  default: 8000
                                  description: With 0, a pod is ready when its own port is open.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                metricsPort:
                                  default: 8080
                                  description: 0 turns metrics off.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                hostNetwork:
                                  type: boolean
                        workWebhookConfiguration:
                          type: object
                          properties:
                            bindConfiguration:
                              description: The pod's own ports. A process gets free ones. Without this, it serves no metrics.
                              type: object
                              properties:
                                port:
                                  default: 9443
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                healthProbePort:
                                  default: 8000
                                  description: With 0, a pod is ready when its own port is open.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                metricsPort:
                                  default: 8080
                                  description: 0 turns metrics off.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                hostNetwork:
                                  type: boolean
                        addonWebhookConfiguration:
                          type: object
                          properties:
                            bindConfiguration:
                              description: The pod's own ports. A process gets free ones. Without this, it serves no metrics.
                              type: object
                              properties:
                                port:
                                  default: 9443
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                healthProbePort:
                                  default: 8000
                                  description: With 0, a pod is ready when its own port is open.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                metricsPort:
                                  default: 8080
                                  description: 0 turns metrics off.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                hostNetwork:
                                  type: boolean
                    hosted:
                      type: object
                      properties:
                        registrationWebhookConfiguration:
                          type: object
                          properties:
                            address:
                              description: A name or an IPv4 address at which the hub's API server reaches it. Its Service's DNS name when unset.
                              type: string
                              pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$
                            port:
                              default: 443
                              description: At that address, or else of its Service.
                              type: integer
                              minimum: -2147483648
                              maximum: 65535
                              format: int32
                            bindConfiguration:
                              description: The pod's own ports. A process gets free ones. Without this, it serves no metrics.
                              type: object
                              properties:
                                port:
                                  default: 9443
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                healthProbePort:
                                  default: 8000
                                  description: With 0, a pod is ready when its own port is open.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                metricsPort:
                                  default: 8080
                                  description: 0 turns metrics off.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                hostNetwork:
                                  type: boolean
                        workWebhookConfiguration:
                          type: object
                          properties:
                            address:
                              description: A name or an IPv4 address at which the hub's API server reaches it. Its Service's DNS name when unset.
                              type: string
                              pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$
                            port:
                              default: 443
                              description: At that address, or else of its Service.
                              type: integer
                              minimum: -2147483648
                              maximum: 65535
                              format: int32
                            bindConfiguration:
                              description: The pod's own ports. A process gets free ones. Without this, it serves no metrics.
                              type: object
                              properties:
                                port:
                                  default: 9443
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                healthProbePort:
                                  default: 8000
                                  description: With 0, a pod is ready when its own port is open.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                metricsPort:
                                  default: 8080
                                  description: 0 turns metrics off.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                hostNetwork:
                                  type: boolean
                        addonWebhookConfiguration:
                          type: object
                          properties:
                            address:
                              description: A name or an IPv4 address at which the hub's API server reaches it. Its Service's DNS name when unset.
                              type: string
                              pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$
                            port:
                              default: 443
                              description: At that address, or else of its Service.
                              type: integer
                              minimum: -2147483648
                              maximum: 65535
                              format: int32
                            bindConfiguration:
                              description: The pod's own ports. A process gets free ones. Without this, it serves no metrics.
                              type: object
                              properties:
                                port:
                                  default: 9443
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                healthProbePort:
                                  default: 8000
                                  description: With 0, a pod is ready when its own port is open.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                metricsPort:
                                  default: 8080
                                  description: 0 turns metrics off.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                hostNetwork:
                                  type: boolean
                    detached:
                      description: The earlier name of `hosted`.
                      type: object
                      properties:
                        registrationWebhookConfiguration:
                          type: object
                          properties:
                            address:
                              description: A name or an IPv4 address at which the hub's API server reaches it. Its Service's DNS name when unset.
                              type: string
                              pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$
                            port:
                              default: 443
                              description: At that address, or else of its Service.
                              type: integer
                              minimum: -2147483648
                              maximum: 65535
                              format: int32
                            bindConfiguration:
                              description: The pod's own ports. A process gets free ones. Without this, it serves no metrics.
                              type: object
                              properties:
                                port:
                                  default: 9443
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                healthProbePort:
                                  default: 8000
                                  description: With 0, a pod is ready when its own port is open.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                metricsPort:
                                  default: 8080
                                  description: 0 turns metrics off.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                hostNetwork:
                                  type: boolean
                        workWebhookConfiguration:
                          type: object
                          properties:
                            address:
                              description: A name or an IPv4 address at which the hub's API server reaches it. Its Service's DNS name when unset.
                              type: string
                              pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$
                            port:
                              default: 443
                              description: At that address, or else of its Service.
                              type: integer
                              minimum: -2147483648
                              maximum: 65535
                              format: int32
                            bindConfiguration:
                              description: The pod's own ports. A process gets free ones. Without this, it serves no metrics.
                              type: object
                              properties:
                                port:
                                  default: 9443
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                healthProbePort:
                                  default: 8000
                                  description: With 0, a pod is ready when its own port is open.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                metricsPort:
                                  default: 8080
                                  description: 0 turns metrics off.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                hostNetwork:
                                  type: boolean
                        addonWebhookConfiguration:
                          type: object
                          properties:
                            address:
                              description: A name or an IPv4 address at which the hub's API server reaches it. Its Service's DNS name when unset.
                              type: string
                              pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$
                            port:
                              default: 443
                              description: At that address, or else of its Service.
                              type: integer
                              minimum: -2147483648
                              maximum: 65535
                              format: int32
                            bindConfiguration:
                              description: The pod's own ports. A process gets free ones. Without this, it serves no metrics.
                              type: object
                              properties:
                                port:
                                  default: 9443
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                healthProbePort:
                                  default: 8000
                                  description: With 0, a pod is ready when its own port is open.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                metricsPort:
                                  default: 8080
                                  description: 0 turns metrics off.
                                  type: integer
                                  minimum: -2147483648
                                  maximum: 65535
                                  format: int32
                                hostNetwork:
                                  type: boolean
                    replicas:
                      description: Of each program, on pods. When unset, as OCM's operator would choose.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                      format: int32
                    syncLabels:
                      description: Copies the resource's labels to what is made for it. When unset, as OCM's operator was told.
                      type: boolean
                    kubeconfigSecretRef:
                      description: Where an admin kubeconfig of the hub is, in place of `external-hub-kubeconfig` in the namespace of the resource's name.
                      type: object
                      properties:
                        namespace:
                          type: string
                          minLength: 1
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        key:
                          default: kubeconfig
                          type: string
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                      required:
                        - namespace
                        - name
                    deletionGracePeriod:
                      description: How long a deletion waits for a cluster that cannot be used, before it leaves that cluster as it is. 5m when unset.
                      type: string
                      maxLength: 32
                      pattern: ^([0-9]+(s|m|h))+$
                  x-kubernetes-validations:
                    - rule: "!has(self.kubeconfigSecretRef) || self.mode in ['Detached', 'Hosted', 'SingletonHosted']"
                      fieldPath: .kubeconfigSecretRef
                      message: applies only to a Detached or Hosted mode; remove it
                    - rule: "!has(self.deletionGracePeriod) || self.mode in ['Detached', 'Hosted', 'SingletonHosted']"
                      fieldPath: .deletionGracePeriod
                      message: applies only to a Detached or Hosted mode; remove it
                    - rule: (self.mode in ['Detached', 'Hosted', 'SingletonHosted']) == (oldSelf.mode in ['Detached', 'Hosted', 'SingletonHosted'])
                      fieldPath: .mode
                      message: cannot be changed between the host and another cluster, which would abandon the first; create a new object
                    - rule: '(has(self.kubeconfigSecretRef) && has(self.kubeconfigSecretRef.__namespace__) ? self.kubeconfigSecretRef.__namespace__ : "") == (has(oldSelf.kubeconfigSecretRef) && has(oldSelf.kubeconfigSecretRef.__namespace__) ? oldSelf.kubeconfigSecretRef.__namespace__ : "")'
                      fieldPath: .kubeconfigSecretRef.namespace
                      message: cannot be changed after creation; keep the old value, or create a new object
                    - rule: '(has(self.kubeconfigSecretRef) && has(self.kubeconfigSecretRef.name) ? self.kubeconfigSecretRef.name : "") == (has(oldSelf.kubeconfigSecretRef) && has(oldSelf.kubeconfigSecretRef.name) ? oldSelf.kubeconfigSecretRef.name : "")'
                      fieldPath: .kubeconfigSecretRef.name
                      message: cannot be changed after creation; keep the old value, or create a new object
                    - rule: '(has(self.kubeconfigSecretRef) && has(self.kubeconfigSecretRef.key) ? self.kubeconfigSecretRef.key : "") == (has(oldSelf.kubeconfigSecretRef) && has(oldSelf.kubeconfigSecretRef.key) ? oldSelf.kubeconfigSecretRef.key : "")'
                      fieldPath: .kubeconfigSecretRef.key
                      message: cannot be changed after creation; keep the old value, or create a new object
                    - rule: "!has(self.detached) || self.mode in ['Detached', 'Hosted', 'SingletonHosted']"
                      fieldPath: .detached
                      message: applies only to a Detached or Hosted mode; remove it
                    - rule: "!(has(self.hosted) && has(self.detached))"
                      fieldPath: .detached
                      message: is another name for hosted; keep one of the two
                registrationImagePullSpec:
                  description: Replaces the image of `registration`.
                  type: string
                workImagePullSpec:
                  description: Replaces the image of `work`.
                  type: string
                nodePlacement:
                  type: object
                  properties:
                    nodeSelector:
                      type: object
                      additionalProperties:
                        type: string
                    tolerations:
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                          value:
                            type: string
                          effect:
                            type: string
                          tolerationSeconds:
                            type: integer
                            format: int64
                resourceRequirement:
                  type: object
                  properties:
                    type:
                      default: Default
                      type: string
                      enum:
                        - Default
                        - BestEffort
                        - ResourceRequirement
                    resourceRequirements:
                      description: Used with the type ResourceRequirement.
                      type: object
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        limits:
                          type: object
                          additionalProperties:
                            anyOf:
                              - type: integer
                              - type: string
                            x-kubernetes-int-or-string: true
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        claims:
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                              - name
                placementImagePullSpec:
                  description: Replaces the image of `placement`.
                  type: string
                addOnManagerImagePullSpec:
                  description: Replaces the image of `addon`.
                  type: string
                registrationConfiguration:
                  type: object
                  properties:
                    featureGates:
                      description: An unknown one is named in the condition `ValidFeatureGates`.
                      type: array
                      items:
                        type: object
                        properties:
                          feature:
                            type: string
                          mode:
                            default: Disable
                            type: string
                            enum:
                              - Enable
                              - Disable
                        required:
                          - feature
                    autoApproveUsers:
                      description: Users whose clusters are accepted and approved automatically, with the gate ManagedClusterAutoApproval.
                      type: array
                      items:
                        type: string
                    registrationDrivers:
                      type: array
                      items:
                        type: object
                        properties:
                          authType:
                            default: csr
                            description: Only `csr` is served.
                            type: string
                            enum:
                              - csr
                              - awsirsa
                              - grpc
                          csr:
                            type: object
                            properties:
                              autoApprovedIdentities:
                                description: They replace `autoApproveUsers`.
                                type: array
                                items:
                                  type: string
                          awsirsa:
                            description: Not served, and named in the condition `Unsupported`.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          grpc:
                            description: Not served, and named in the condition `Unsupported`.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    importerConfiguration:
                      description: Not served, and named in the condition `Unsupported`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                workConfiguration:
                  type: object
                  properties:
                    featureGates:
                      description: An unknown one is named in the condition `ValidFeatureGates`.
                      type: array
                      items:
                        type: object
                        properties:
                          feature:
                            type: string
                          mode:
                            default: Disable
                            type: string
                            enum:
                              - Enable
                              - Disable
                        required:
                          - feature
                    workDriver:
                      default: kube
                      description: Only `kube` is served.
                      type: string
                      enum:
                        - kube
                        - mqtt
                        - grpc
                addOnManagerConfiguration:
                  type: object
                  properties:
                    featureGates:
                      description: An unknown one is named in the condition `ValidFeatureGates`.
                      type: array
                      items:
                        type: object
                        properties:
                          feature:
                            type: string
                          mode:
                            default: Disable
                            type: string
                            enum:
                              - Enable
                              - Disable
                        required:
                          - feature
                placementConfiguration:
                  type: object
                  properties:
                    featureGates:
                      description: An unknown one is named in the condition `ValidFeatureGates`.
                      type: array
                      items:
                        type: object
                        properties:
                          feature:
                            type: string
                          mode:
                            default: Disable
                            type: string
                            enum:
                              - Enable
                              - Disable
                        required:
                          - feature
                serverConfiguration:
                  description: Not served, and named in the condition `Unsupported`.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                id:
                  description: Random and never changed. Data folders, ports and key prefixes are derived from it.
                  type: string
                observedGeneration:
                  description: The generation of the spec that this status describes.
                  type: integer
                  format: int64
                conditions:
                  description: "`Ready`, `Synced` and `Stalled`, upstream's conditions, and warnings."
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                        format: int64
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                      lastUpdateTime:
                        description: When anything in the condition last changed.
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                parts:
                  description: The graph of parts, each with its state.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                      state:
                        type: string
                        enum:
                          - Ready
                          - Waiting
                          - Retrying
                          - Stalled
                          - Blocked
                          - Planned
                      reason:
                        type: string
                      message:
                        description: What the part waits for, or why it failed.
                        type: string
                      needs:
                        description: The parts that it depends on.
                        type: array
                        items:
                          type: string
                      condition:
                        description: The condition that it counts towards, if that is not `Ready`.
                        type: string
                    required:
                      - name
                      - state
                record:
                  description: A mirror of the operator's state, which is in a Secret. Editing it has no effect.
                  type: object
                  properties:
                    formatVersion:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    inventory:
                      description: What was made. It drives pruning and deletion.
                      type: array
                      items:
                        type: object
                        properties:
                          target:
                            type: string
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          namespace:
                            type: string
                          name:
                            type: string
                          holdsData:
                            type: boolean
                          part:
                            type: string
                          depth:
                            type: integer
                            minimum: -2147483648
                            maximum: 2147483647
                            format: int32
                        required:
                          - target
                          - kind
                          - name
                          - part
                          - depth
                    facts:
                      description: What was decided once and must not change.
                      type: object
                      additionalProperties:
                        type: string
                  required:
                    - formatVersion
                generations:
                  description: The generation of each Deployment.
                  type: array
                  items:
                    type: object
                    properties:
                      group:
                        type: string
                      version:
                        type: string
                      resource:
                        type: string
                      namespace:
                        type: string
                      name:
                        type: string
                      lastGeneration:
                        type: integer
                        format: int64
                    required:
                      - group
                      - version
                      - resource
                      - name
                      - lastGeneration
                relatedResources:
                  description: The objects that it uses, in either cluster.
                  type: array
                  items:
                    type: object
                    properties:
                      group:
                        type: string
                      version:
                        type: string
                      resource:
                        type: string
                      namespace:
                        type: string
                      name:
                        type: string
                    required:
                      - group
                      - version
                      - resource
                      - name
                versions:
                  description: The version of OCM that runs.
                  type: object
                  additionalProperties:
                    type: string
          x-kubernetes-validations:
            - rule: oldSelf.hasValue() || size(self.metadata.name) <= 38
              optionalOldSelf: true
              fieldPath: .metadata.name
              message: must have at most 38 characters
