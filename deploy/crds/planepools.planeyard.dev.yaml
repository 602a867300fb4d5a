# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: planepools.planeyard.dev
  annotations:
    planeyard.dev/schema: d33af16df30cdff02ae9bc381eb8f87a
    planeyard.dev/release: 0.1.0
spec:
  group: planeyard.dev
  scope: Cluster
  names:
    kind: PlanePool
    listKind: PlanePoolList
    plural: planepools
    singular: planepool
    shortNames:
      - pool
      - pools
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: TYPE
          type: string
          jsonPath: .spec.template.type
        - name: SIZE
          type: integer
          jsonPath: .spec.size
        - name: AVAILABLE
          type: integer
          jsonPath: .status.available
        - name: READY
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].status
        - name: AGE
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Planes that are started ahead of need. A ControlPlane takes one by naming the pool in `spec.pool`.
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
              type: object
              properties:
                size:
                  type: integer
                  minimum: 0
                  maximum: 1000
                  format: int32
                  description: How many unclaimed planes to keep ready.
                template:
                  type: object
                  properties:
                    type:
                      type: string
                      enum:
                        - k8s
                        - karmada
                        - ocm
                        - vcluster
                    backend:
                      description: "`dedicated`, the default, gives the plane an etcd of its own. `shared` makes it a tenant of a DataStore. A change moves the plane, with its objects."
                      type: string
                      enum:
                        - shared
                        - dedicated
                    dataStore:
                      description: "The DataStore of a plane with `backend: shared`. When unset it is `default`, which is made on first use. A change moves the plane, with its objects."
                      type: string
                      maxLength: 47
                      pattern: ^[a-z0-9]([-a-z0-9]{0,45}[a-z0-9])?$
                    version:
                      description: The Kubernetes version. When unset, a new plane gets 1.34.3 and keeps it.
                      type: string
                      maxLength: 16
                      x-kubernetes-validations:
                        - rule: self.matches('^v?(1[.]29|1[.]30|1[.]31|1[.]32|1[.]33|1[.]34|1[.]35|1[.]36)([.](0|[1-9][0-9]?))?$')
                          message: must be a Kubernetes version from 1.29 to 1.36, such as "1.34.3" or "1.33"
                    workloads:
                      description: Runs the scheduler and all controllers, so that Deployments and Jobs make pods. When unset, it is on only for a plane with nodes.
                      type: boolean
                    nodes:
                      description: "For `type: k8s`."
                      type: object
                      properties:
                        simulated:
                          description: Nodes on which pods become Ready, though nothing runs. They turn on `workloads`.
                          type: object
                          properties:
                            count:
                              type: integer
                              minimum: 0
                              maximum: 5000
                              format: int32
                              description: How many. When it is lowered, the last ones are drained.
                            capacity:
                              description: "Of each node, by resource. It starts from `cpu: 8`, `memory: 32Gi`, `ephemeral-storage: 100Gi` and `pods: 110`."
                              type: object
                              additionalProperties:
                                anyOf:
                                  - type: integer
                                  - type: string
                                x-kubernetes-int-or-string: true
                                pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            labels:
                              description: For each node.
                              type: object
                              additionalProperties:
                                type: string
                            taints:
                              description: For each node.
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                    maxLength: 316
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                  value:
                                    type: string
                                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                  effect:
                                    type: string
                                    enum:
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                required:
                                  - key
                                  - effect
                            zones:
                              description: Values of `topology.kubernetes.io/zone`, which the nodes take in turn.
                              type: array
                              items:
                                type: string
                                minLength: 1
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            metrics:
                              description: False leaves `metrics.k8s.io` to a metrics-server of your own.
                              type: boolean
                          required:
                            - count
                        workers:
                          description: Lets machines join with `kubeadm join`, even if it is `{}`. It turns on `workloads`.
                          type: object
                          properties:
                            listenAddress:
                              description: "On the local host: an address of this machine on which the API server listens in place of loopback, so that a VM can join."
                              type: string
                              maxLength: 45
                            kubelet:
                              description: A node reads it when it joins, and in `kubeadm upgrade node`.
                              type: object
                              properties:
                                config:
                                  description: Fields of a KubeletConfiguration, laid over planeyard's.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                            kubeProxy:
                              type: object
                              properties:
                                enabled:
                                  description: True when unset. False removes what planeyard made, and nothing of yours.
                                  type: boolean
                                image:
                                  description: Replaces the default image.
                                  type: string
                                  maxLength: 512
                                  pattern: ^[a-zA-Z0-9[][^\s]*$
                                config:
                                  description: Fields of a KubeProxyConfiguration, laid over planeyard's.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                            coreDNS:
                              type: object
                              properties:
                                enabled:
                                  description: True when unset. False removes what planeyard made, and nothing of yours.
                                  type: boolean
                                image:
                                  description: Replaces the default image.
                                  type: string
                                  maxLength: 512
                                  pattern: ^[a-zA-Z0-9[][^\s]*$
                                config:
                                  description: A whole Corefile. The pods' probes need `health` and `ready` in it.
                                  type: string
                                  minLength: 1
                                replicas:
                                  description: Two when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 2147483647
                                  format: int32
                            konnectivity:
                              description: A tunnel from the nodes, for a host that cannot reach them. There is none when unset.
                              type: object
                              properties:
                                enabled:
                                  description: True when unset. False removes what planeyard made, and nothing of yours.
                                  type: boolean
                                image:
                                  description: Of the server, which runs beside each API server.
                                  type: string
                                  maxLength: 512
                                  pattern: ^[a-zA-Z0-9[][^\s]*$
                                agentImage:
                                  description: Of the agents, one on each node.
                                  type: string
                                  maxLength: 512
                                  pattern: ^[a-zA-Z0-9[][^\s]*$
                                config:
                                  type: object
                                  properties:
                                    serverArgs:
                                      description: Flags to add or override, named without dashes.
                                      type: object
                                      additionalProperties:
                                        type: string
                                    agentArgs:
                                      description: The same for the agents.
                                      type: object
                                      additionalProperties:
                                        type: string
                                    hostNetwork:
                                      description: Runs the agents on their nodes' network.
                                      type: boolean
                    network:
                      description: For a plane with `nodes.workers`. It cannot change while there are nodes.
                      type: object
                      properties:
                        serviceCIDRs:
                          description: "`10.96.0.0/12` when unset. For dual-stack, give one range of each family."
                          minItems: 1
                          maxItems: 2
                          type: array
                          items:
                            type: string
                            maxLength: 49
                        podCIDRs:
                          description: Each node gets a /24 or a /64 of it. `10.244.0.0/16` when unset. For dual-stack, give one range of each family.
                          minItems: 1
                          maxItems: 2
                          type: array
                          items:
                            type: string
                            maxLength: 49
                        dnsDomain:
                          description: "`cluster.local` when unset."
                          type: string
                          maxLength: 200
                          pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$
                    karmada:
                      description: "For `type: karmada`."
                      type: object
                      properties:
                        version:
                          description: From v1.13 on. When unset, a new plane gets v1.18.2 and keeps it.
                          type: string
                          pattern: ^v?[0-9]+\.[0-9]+\.[0-9]+(-[a-z]+\.[0-9]+)?$
                        descheduler:
                          type: boolean
                        search:
                          type: boolean
                        failover:
                          description: Moves workloads off a member that is not Ready. It sets the gate, the flags and the ClusterTaintPolicy that this takes.
                          type: boolean
                        estimators:
                          description: Runs a scheduler estimator for each member, which counts how many replicas fit on its nodes.
                          type: boolean
                        components:
                          description: Karmada's own programs.
                          type: object
                          properties:
                            controllerManager:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            scheduler:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            webhook:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            aggregatedApiServer:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            metricsAdapter:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            descheduler:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            search:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                        - rule: "!self.?components.?descheduler.hasValue() || self.?descheduler.orValue(false)"
                          fieldPath: .components.descheduler
                          message: it runs only if spec.karmada.descheduler is true; set that, or remove this
                        - rule: "!self.?components.?search.hasValue() || self.?search.orValue(false)"
                          fieldPath: .components.search
                          message: it runs only if spec.karmada.search is true; set that, or remove this
                    ocm:
                      description: "For `type: ocm`. The ClusterManager kind has more settings."
                      type: object
                      properties:
                        version:
                          description: v1.3.1 when unset.
                          type: string
                          maxLength: 16
                          x-kubernetes-validations:
                            - rule: self.matches('^v?1[.]([3-9]|[1-9][0-9])[.][0-9]+$')
                              message: must be a release of OCM from v1.3.0 on
                        featureGates:
                          description: The hub's gates, each true or false.
                          type: object
                          additionalProperties:
                            type: boolean
                          maxProperties: 32
                          x-kubernetes-validations:
                            - rule: self.all(gate, gate in ["DefaultClusterSet","ResourceCleanup","V1beta1CSRAPICompatibility","ManagedClusterAutoApproval","ClusterProfile","NilExecutorValidating","ManifestWorkReplicaSet","CloudEventsDrivers","CleanUpCompletedManifestWork","AddonManagement","PlacementDebugServer"])
                              message: "may hold only these gates: DefaultClusterSet, ResourceCleanup, V1beta1CSRAPICompatibility, ManagedClusterAutoApproval, ClusterProfile, NilExecutorValidating, ManifestWorkReplicaSet, CloudEventsDrivers, CleanUpCompletedManifestWork, AddonManagement, PlacementDebugServer"
                        components:
                          description: OCM's own programs.
                          type: object
                          properties:
                            registrationController:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            placementController:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            addonManagerController:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            workController:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            registrationWebhook:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            workWebhook:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            addonWebhook:
                              type: object
                              properties:
                                replicas:
                                  description: One when unset.
                                  type: integer
                                  minimum: 1
                                  maximum: 9
                                  format: int32
                                featureGates:
                                  type: object
                                  additionalProperties:
                                    type: boolean
                                  maxProperties: 256
                                  x-kubernetes-validations:
                                    - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                      message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                                  description: Feature gates to turn on or off.
                                extraArgs:
                                  description: Flags to add or override, named without dashes. A list repeats the flag.
                                  type: object
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                  maxProperties: 256
                                omitArgs:
                                  description: Default flags to leave out.
                                  type: array
                                  items:
                                    type: string
                                files:
                                  description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                                  type: object
                                  additionalProperties:
                                    type: object
                                    properties:
                                      text:
                                        type: string
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                  x-kubernetes-map-type: atomic
                                env:
                                  description: Environment variables. A change of a value restarts the component.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        pattern: ^[A-Za-z_]\w*$
                                      value:
                                        type: string
                                      valueFrom:
                                        type: object
                                        properties:
                                          configMapKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                          secretKeyRef:
                                            type: object
                                            properties:
                                              namespace:
                                                description: The plane's own when unset.
                                                type: string
                                                pattern: ^[a-z0-9][-a-z0-9]*$
                                              name:
                                                type: string
                                                pattern: ^[a-z0-9][-.a-z0-9]*$
                                              key:
                                                type: string
                                                minLength: 1
                                            required:
                                              - name
                                              - key
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                                imagePullPolicy:
                                  type: string
                                  enum:
                                    - Always
                                    - IfNotPresent
                                    - Never
                                imagePullSecrets:
                                  description: Secrets in the plane's namespace.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                    required:
                                      - name
                                resources:
                                  description: The container's resources. They replace the default requests.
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
                                nodeSelector:
                                  type: object
                                  additionalProperties:
                                    type: string
                                affinity:
                                  description: A pod's `affinity`.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                        enum:
                                          - Exists
                                          - Equal
                                      value:
                                        type: string
                                      effect:
                                        type: string
                                        enum:
                                          - ""
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                      tolerationSeconds:
                                        type: integer
                                topologySpreadConstraints:
                                  description: They replace the default, which spreads replicas over nodes where it can.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                labels:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                annotations:
                                  description: For the workload and its pods.
                                  type: object
                                  additionalProperties:
                                    type: string
                                extraVolumes:
                                  description: A pod's `volumes`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                extraVolumeMounts:
                                  description: A container's `volumeMounts`.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                sidecars:
                                  description: More `containers` for its pods.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                        - rule: "!self.?components.?addonManagerController.hasValue() || self.?featureGates[?'AddonManagement'].orValue(true)"
                          fieldPath: .components.addonManagerController
                          message: it runs only with the gate AddonManagement; turn that on, or remove this
                        - rule: "!self.?components.?workController.hasValue() || self.?featureGates[?'ManifestWorkReplicaSet'].orValue(false) || self.?featureGates[?'CleanUpCompletedManifestWork'].orValue(false)"
                          fieldPath: .components.workController
                          message: it runs only with the gate ManifestWorkReplicaSet or CleanUpCompletedManifestWork; turn that on, or remove this
                    vcluster:
                      description: "For `type: vcluster`."
                      type: object
                      properties:
                        dnsImage:
                          description: Replaces the image of the vcluster's CoreDNS.
                          type: string
                          maxLength: 512
                          pattern: ^[a-zA-Z0-9[][^\s]*$
                        rewriteHosts:
                          description: Gives pods with a subdomain, such as a StatefulSet's, their full host name, through an init container. When unset it is on, except in a plane that is older than this field.
                          type: boolean
                        hostsImage:
                          description: Replaces that init container's image. It needs Alpine's `sh` and `sed`.
                          type: string
                          maxLength: 512
                          pattern: ^[a-zA-Z0-9[][^\s]*$
                          x-kubernetes-validations:
                            - rule: self.startsWith('docker.io/') || !self.matches('^[^/]*[.:][^/]*/[^/]*$')
                              message: must have a folder after its registry, as in registry.example/library/alpine:3.20, or vcluster puts one in
                      x-kubernetes-validations:
                        - rule: "!has(self.hostsImage) || self.?rewriteHosts.orValue(true)"
                          fieldPath: .hostsImage
                          message: is not used while spec.vcluster.rewriteHosts is false; remove one of them
                    certSANs:
                      description: More names and addresses for the API server's certificate.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        maxLength: 253
                        pattern: ^((\*\.)?[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*|[0-9a-fA-F.]*:[0-9a-fA-F:.]+)$
                    certificates:
                      type: object
                      properties:
                        keyAlgorithm:
                          description: ECDSA-P256 when unset.
                          type: string
                          enum:
                            - ECDSA-P256
                            - RSA-2048
                            - RSA-3072
                            - RSA-4096
                        lifetime:
                          description: Of each certificate, which is renewed after two thirds of it. 8760h, a year, when unset.
                          type: string
                          maxLength: 16
                          x-kubernetes-validations:
                            - rule: self.matches('^([0-9]{1,6}[hms])+$') && duration(self) >= duration('1m') && duration(self) <= duration('87600h')
                              message: must be a time from 1m to 87600h, in hours, minutes and seconds, such as 1h30m
                        generation:
                          description: Raise it to have every certificate but the CAs reissued now.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        caGeneration:
                          description: Raise it to have the CAs replaced, in stages.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        caOverlap:
                          description: How long a CA rotation waits in each of the two stages that trust both CAs, for clients outside the plane. 0s when unset.
                          type: string
                          maxLength: 16
                          x-kubernetes-validations:
                            - rule: self.matches('^([0-9]{1,6}[hms])+$') && duration(self) >= duration('0s') && duration(self) <= duration('8760h')
                              message: must be a time from 0s to 8760h, in hours, minutes and seconds, such as 1h30m
                    exposure:
                      type: object
                      properties:
                        type:
                          type: string
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                            - Ingress
                            - TLSRoute
                            - Route
                        hostname:
                          description: "The name that users dial, or for NodePort and LoadBalancer an IP address. Without it: a node's address, the load balancer's, or the Route's own host."
                          type: string
                          maxLength: 253
                          pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?(\.[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$|^(([0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}|([0-9a-fA-F]{1,4}:){1,7}:|([0-9a-fA-F]{1,4}:){1,6}:[0-9a-fA-F]{1,4}|([0-9a-fA-F]{1,4}:){1,5}(:[0-9a-fA-F]{1,4}){1,2}|([0-9a-fA-F]{1,4}:){1,4}(:[0-9a-fA-F]{1,4}){1,3}|([0-9a-fA-F]{1,4}:){1,3}(:[0-9a-fA-F]{1,4}){1,4}|([0-9a-fA-F]{1,4}:){1,2}(:[0-9a-fA-F]{1,4}){1,5}|[0-9a-fA-F]{1,4}:((:[0-9a-fA-F]{1,4}){1,6})|:((:[0-9a-fA-F]{1,4}){1,7}|:))$
                        port:
                          description: The port on which the ingress controller or gateway listens. 443 when unset.
                          type: integer
                          minimum: 1
                          maximum: 65535
                          format: int32
                        ipFamilies:
                          description: "Of the Service. Kubeconfigs get an address of the first. When unset: the host's first family for ClusterIP, and all that it has for NodePort and LoadBalancer."
                          minItems: 1
                          maxItems: 2
                          type: array
                          items:
                            type: string
                            enum:
                              - IPv4
                              - IPv6
                        nodePort:
                          description: A fixed node port.
                          type: integer
                          minimum: 1
                          maximum: 65535
                          format: int32
                        loadBalancerClass:
                          type: string
                        ingressClassName:
                          description: The cluster's default class when unset.
                          type: string
                        gateway:
                          description: A Gateway with a TLS listener in Passthrough mode.
                          type: object
                          properties:
                            name:
                              type: string
                            namespace:
                              type: string
                            sectionName:
                              type: string
                          required:
                            - name
                        annotations:
                          description: For the Ingress, TLSRoute or Route if there is one, else for the Service.
                          type: object
                          additionalProperties:
                            type: string
                      required:
                        - type
                      x-kubernetes-validations:
                        - rule: '!has(self.hostname) || self.type in ["NodePort","LoadBalancer","Ingress","TLSRoute","Route"]'
                          fieldPath: .hostname
                          message: applies only to type NodePort, LoadBalancer, Ingress, TLSRoute, Route; remove it or change the type
                        - rule: '!has(self.port) || self.type in ["Ingress","TLSRoute","Route"]'
                          fieldPath: .port
                          message: applies only to type Ingress, TLSRoute, Route; remove it or change the type
                        - rule: '!has(self.nodePort) || self.type in ["NodePort","LoadBalancer"]'
                          fieldPath: .nodePort
                          message: applies only to type NodePort, LoadBalancer; remove it or change the type
                        - rule: '!has(self.loadBalancerClass) || self.type in ["LoadBalancer"]'
                          fieldPath: .loadBalancerClass
                          message: applies only to type LoadBalancer; remove it or change the type
                        - rule: '!has(self.ingressClassName) || self.type in ["Ingress"]'
                          fieldPath: .ingressClassName
                          message: applies only to type Ingress; remove it or change the type
                        - rule: '!has(self.gateway) || self.type in ["TLSRoute"]'
                          fieldPath: .gateway
                          message: applies only to type TLSRoute; remove it or change the type
                        - rule: "!has(self.hostname) || !self.hostname.contains(':') || self.type in ['NodePort', 'LoadBalancer']"
                          fieldPath: .hostname
                          message: must be a DNS name, since the controller tells planes apart by it
                        - rule: "!has(self.ipFamilies) || size(self.ipFamilies) < 2 || self.ipFamilies[0] != self.ipFamilies[1]"
                          fieldPath: .ipFamilies
                          message: names a family twice; remove one
                        - rule: has(self.hostname) || self.type != 'Ingress'
                          fieldPath: .hostname
                          message: is required for type Ingress
                        - rule: has(self.hostname) || self.type != 'TLSRoute'
                          fieldPath: .hostname
                          message: is required for type TLSRoute
                        - rule: has(self.gateway) || self.type != 'TLSRoute'
                          fieldPath: .gateway
                          message: is required for type TLSRoute
                      description: "How the API is reached from outside the hosting cluster. When unset: NodePort, or KubeFlex's Ingress or Route where ConfigMap `kubeflex-config` exists."
                    components:
                      type: object
                      properties:
                        etcd:
                          description: The plane's own etcd.
                          type: object
                          properties:
                            extraArgs:
                              description: Flags to add or override, named without dashes. A list repeats the flag.
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                              maxProperties: 256
                            omitArgs:
                              description: Default flags to leave out.
                              type: array
                              items:
                                type: string
                            files:
                              description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                              type: object
                              additionalProperties:
                                type: object
                                properties:
                                  text:
                                    type: string
                                  configMapKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                                  secretKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                              x-kubernetes-map-type: atomic
                            env:
                              description: Environment variables. A change of a value restarts the component.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    pattern: ^[A-Za-z_]\w*$
                                  value:
                                    type: string
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                required:
                                  - name
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                                - name
                            imagePullPolicy:
                              type: string
                              enum:
                                - Always
                                - IfNotPresent
                                - Never
                            imagePullSecrets:
                              description: Secrets in the plane's namespace.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                required:
                                  - name
                            resources:
                              description: The container's resources. They replace the default requests.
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
                            nodeSelector:
                              type: object
                              additionalProperties:
                                type: string
                            affinity:
                              description: A pod's `affinity`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            tolerations:
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                    enum:
                                      - Exists
                                      - Equal
                                  value:
                                    type: string
                                  effect:
                                    type: string
                                    enum:
                                      - ""
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                  tolerationSeconds:
                                    type: integer
                            topologySpreadConstraints:
                              description: They replace the default, which spreads replicas over nodes where it can.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            priorityClassName:
                              type: string
                            labels:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            extraVolumes:
                              description: A pod's `volumes`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            extraVolumeMounts:
                              description: A container's `volumeMounts`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            sidecars:
                              description: More `containers` for its pods.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            replicas:
                              description: The number of members. One when unset.
                              type: integer
                              minimum: -2147483648
                              maximum: 2147483647
                              format: int32
                              x-kubernetes-validations:
                                - rule: self in [1, 3, 5]
                                  message: must be 1, 3 or 5, so that there is a majority
                            featureGates:
                              description: Feature gates to turn on or off, from etcd 3.6.
                              type: object
                              additionalProperties:
                                type: boolean
                              maxProperties: 256
                              x-kubernetes-validations:
                                - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                  message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                            image:
                              description: Replaces the default image.
                              type: string
                              maxLength: 512
                              pattern: ^[a-zA-Z0-9[][^\s]*$
                            storage:
                              description: Each member's claim.
                              type: object
                              properties:
                                size:
                                  description: 8Gi when unset. It can be raised, if the class allows volume expansion.
                                  type: string
                                  maxLength: 16
                                  pattern: ^[0-9]+(\.[0-9]+)?[MGT]i?$
                                storageClassName:
                                  description: The cluster's default class when unset.
                                  type: string
                                  maxLength: 253
                            quota:
                              description: The most that etcd may store, history included; 2Gi when unset. A change restarts it.
                              type: string
                              maxLength: 16
                              x-kubernetes-validations:
                                - rule: self.matches('^[1-9][0-9]{0,5}(Mi|Gi)$')
                                  message: must be a whole number of Mi or Gi, such as 4Gi
                        apiServer:
                          type: object
                          properties:
                            replicas:
                              description: One when unset.
                              type: integer
                              minimum: 1
                              maximum: 9
                              format: int32
                            featureGates:
                              type: object
                              additionalProperties:
                                type: boolean
                              maxProperties: 256
                              x-kubernetes-validations:
                                - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                  message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                              description: Feature gates to turn on or off.
                            extraArgs:
                              description: Flags to add or override, named without dashes. A list repeats the flag.
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                              maxProperties: 256
                            omitArgs:
                              description: Default flags to leave out.
                              type: array
                              items:
                                type: string
                            files:
                              description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                              type: object
                              additionalProperties:
                                type: object
                                properties:
                                  text:
                                    type: string
                                  configMapKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                                  secretKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                              x-kubernetes-map-type: atomic
                            env:
                              description: Environment variables. A change of a value restarts the component.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    pattern: ^[A-Za-z_]\w*$
                                  value:
                                    type: string
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                required:
                                  - name
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                                - name
                            imagePullPolicy:
                              type: string
                              enum:
                                - Always
                                - IfNotPresent
                                - Never
                            imagePullSecrets:
                              description: Secrets in the plane's namespace.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                required:
                                  - name
                            resources:
                              description: The container's resources. They replace the default requests.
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
                            nodeSelector:
                              type: object
                              additionalProperties:
                                type: string
                            affinity:
                              description: A pod's `affinity`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            tolerations:
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                    enum:
                                      - Exists
                                      - Equal
                                  value:
                                    type: string
                                  effect:
                                    type: string
                                    enum:
                                      - ""
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                  tolerationSeconds:
                                    type: integer
                            topologySpreadConstraints:
                              description: They replace the default, which spreads replicas over nodes where it can.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            priorityClassName:
                              type: string
                            labels:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            extraVolumes:
                              description: A pod's `volumes`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            extraVolumeMounts:
                              description: A container's `volumeMounts`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            sidecars:
                              description: More `containers` for its pods.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            image:
                              description: Replaces the default image.
                              type: string
                              maxLength: 512
                              pattern: ^[a-zA-Z0-9[][^\s]*$
                        controllerManager:
                          type: object
                          properties:
                            replicas:
                              description: One when unset.
                              type: integer
                              minimum: 1
                              maximum: 9
                              format: int32
                            featureGates:
                              type: object
                              additionalProperties:
                                type: boolean
                              maxProperties: 256
                              x-kubernetes-validations:
                                - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                  message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                              description: Feature gates to turn on or off.
                            extraArgs:
                              description: Flags to add or override, named without dashes. A list repeats the flag.
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                              maxProperties: 256
                            omitArgs:
                              description: Default flags to leave out.
                              type: array
                              items:
                                type: string
                            files:
                              description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                              type: object
                              additionalProperties:
                                type: object
                                properties:
                                  text:
                                    type: string
                                  configMapKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                                  secretKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                              x-kubernetes-map-type: atomic
                            env:
                              description: Environment variables. A change of a value restarts the component.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    pattern: ^[A-Za-z_]\w*$
                                  value:
                                    type: string
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                required:
                                  - name
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                                - name
                            imagePullPolicy:
                              type: string
                              enum:
                                - Always
                                - IfNotPresent
                                - Never
                            imagePullSecrets:
                              description: Secrets in the plane's namespace.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                required:
                                  - name
                            resources:
                              description: The container's resources. They replace the default requests.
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
                            nodeSelector:
                              type: object
                              additionalProperties:
                                type: string
                            affinity:
                              description: A pod's `affinity`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            tolerations:
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                    enum:
                                      - Exists
                                      - Equal
                                  value:
                                    type: string
                                  effect:
                                    type: string
                                    enum:
                                      - ""
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                  tolerationSeconds:
                                    type: integer
                            topologySpreadConstraints:
                              description: They replace the default, which spreads replicas over nodes where it can.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            priorityClassName:
                              type: string
                            labels:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            extraVolumes:
                              description: A pod's `volumes`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            extraVolumeMounts:
                              description: A container's `volumeMounts`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            sidecars:
                              description: More `containers` for its pods.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            image:
                              description: Replaces the default image.
                              type: string
                              maxLength: 512
                              pattern: ^[a-zA-Z0-9[][^\s]*$
                        scheduler:
                          type: object
                          properties:
                            replicas:
                              description: One when unset.
                              type: integer
                              minimum: 1
                              maximum: 9
                              format: int32
                            featureGates:
                              type: object
                              additionalProperties:
                                type: boolean
                              maxProperties: 256
                              x-kubernetes-validations:
                                - rule: self.all(name, name.matches('^[A-Za-z0-9]+$'))
                                  message: each key must be the name of one feature gate, such as MutatingAdmissionPolicy
                              description: Feature gates to turn on or off.
                            extraArgs:
                              description: Flags to add or override, named without dashes. A list repeats the flag.
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                              maxProperties: 256
                            omitArgs:
                              description: Default flags to leave out.
                              type: array
                              items:
                                type: string
                            files:
                              description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                              type: object
                              additionalProperties:
                                type: object
                                properties:
                                  text:
                                    type: string
                                  configMapKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                                  secretKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                              x-kubernetes-map-type: atomic
                            env:
                              description: Environment variables. A change of a value restarts the component.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    pattern: ^[A-Za-z_]\w*$
                                  value:
                                    type: string
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                required:
                                  - name
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                                - name
                            imagePullPolicy:
                              type: string
                              enum:
                                - Always
                                - IfNotPresent
                                - Never
                            imagePullSecrets:
                              description: Secrets in the plane's namespace.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                required:
                                  - name
                            resources:
                              description: The container's resources. They replace the default requests.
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
                            nodeSelector:
                              type: object
                              additionalProperties:
                                type: string
                            affinity:
                              description: A pod's `affinity`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            tolerations:
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                    enum:
                                      - Exists
                                      - Equal
                                  value:
                                    type: string
                                  effect:
                                    type: string
                                    enum:
                                      - ""
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                  tolerationSeconds:
                                    type: integer
                            topologySpreadConstraints:
                              description: They replace the default, which spreads replicas over nodes where it can.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            priorityClassName:
                              type: string
                            labels:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            extraVolumes:
                              description: A pod's `volumes`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            extraVolumeMounts:
                              description: A container's `volumeMounts`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            sidecars:
                              description: More `containers` for its pods.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            image:
                              description: Replaces the default image.
                              type: string
                              maxLength: 512
                              pattern: ^[a-zA-Z0-9[][^\s]*$
                        syncer:
                          description: vcluster's own program.
                          type: object
                          properties:
                            extraArgs:
                              description: Flags to add or override, named without dashes. A list repeats the flag.
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                              maxProperties: 256
                            omitArgs:
                              description: Default flags to leave out.
                              type: array
                              items:
                                type: string
                            files:
                              description: Files by name, which a flag names as `file:NAME`. A change of content restarts the component.
                              type: object
                              additionalProperties:
                                type: object
                                properties:
                                  text:
                                    type: string
                                  configMapKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                                  secretKeyRef:
                                    type: object
                                    properties:
                                      namespace:
                                        description: The plane's own when unset.
                                        type: string
                                        pattern: ^[a-z0-9][-a-z0-9]*$
                                      name:
                                        type: string
                                        pattern: ^[a-z0-9][-.a-z0-9]*$
                                      key:
                                        type: string
                                        minLength: 1
                                    required:
                                      - name
                                      - key
                              x-kubernetes-map-type: atomic
                            env:
                              description: Environment variables. A change of a value restarts the component.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    pattern: ^[A-Za-z_]\w*$
                                  value:
                                    type: string
                                  valueFrom:
                                    type: object
                                    properties:
                                      configMapKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                      secretKeyRef:
                                        type: object
                                        properties:
                                          namespace:
                                            description: The plane's own when unset.
                                            type: string
                                            pattern: ^[a-z0-9][-a-z0-9]*$
                                          name:
                                            type: string
                                            pattern: ^[a-z0-9][-.a-z0-9]*$
                                          key:
                                            type: string
                                            minLength: 1
                                        required:
                                          - name
                                          - key
                                required:
                                  - name
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                                - name
                            imagePullPolicy:
                              type: string
                              enum:
                                - Always
                                - IfNotPresent
                                - Never
                            imagePullSecrets:
                              description: Secrets in the plane's namespace.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                required:
                                  - name
                            resources:
                              description: The container's resources. They replace the default requests.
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
                            nodeSelector:
                              type: object
                              additionalProperties:
                                type: string
                            affinity:
                              description: A pod's `affinity`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            tolerations:
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                    enum:
                                      - Exists
                                      - Equal
                                  value:
                                    type: string
                                  effect:
                                    type: string
                                    enum:
                                      - ""
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                  tolerationSeconds:
                                    type: integer
                            topologySpreadConstraints:
                              description: They replace the default, which spreads replicas over nodes where it can.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            priorityClassName:
                              type: string
                            labels:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            extraVolumes:
                              description: A pod's `volumes`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            extraVolumeMounts:
                              description: A container's `volumeMounts`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            sidecars:
                              description: More `containers` for its pods.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            image:
                              description: Replaces the default image.
                              type: string
                              maxLength: 512
                              pattern: ^[a-zA-Z0-9[][^\s]*$
                        simulator:
                          description: The pod of the program behind `nodes.simulated`. Its image needs Node 20.19 or later at `/usr/local/bin/node`.
                          type: object
                          properties:
                            imagePullPolicy:
                              type: string
                              enum:
                                - Always
                                - IfNotPresent
                                - Never
                            imagePullSecrets:
                              description: Secrets in the plane's namespace.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                required:
                                  - name
                            resources:
                              description: The container's resources. They replace the default requests.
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
                            nodeSelector:
                              type: object
                              additionalProperties:
                                type: string
                            affinity:
                              description: A pod's `affinity`.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            tolerations:
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                    enum:
                                      - Exists
                                      - Equal
                                  value:
                                    type: string
                                  effect:
                                    type: string
                                    enum:
                                      - ""
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                  tolerationSeconds:
                                    type: integer
                            topologySpreadConstraints:
                              description: They replace the default, which spreads replicas over nodes where it can.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            priorityClassName:
                              type: string
                            labels:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            annotations:
                              description: For the workload and its pods.
                              type: object
                              additionalProperties:
                                type: string
                            image:
                              description: Replaces the default image.
                              type: string
                              maxLength: 512
                              pattern: ^[a-zA-Z0-9[][^\s]*$
                  required:
                    - type
                  x-kubernetes-validations:
                    - rule: "!has(self.exposure) || !(has(self.exposure.hostname) || has(self.exposure.nodePort))"
                      fieldPath: .exposure
                      message: planes cannot share a hostname or a nodePort; set that on each plane once it is claimed
                  description: These fields of a ControlPlane's spec. A change replaces the unclaimed planes.
              required:
                - size
                - template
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
                  description: "`Ready`, `Synced`, `Stalled` when a person must act, and warnings."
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
                available:
                  description: How many planes can be claimed now.
                  type: integer
                  minimum: -2147483648
                  maximum: 2147483647
                  format: int32
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,45}[a-z0-9])?$')
              message: must be 1 to 47 lower-case letters, digits and dashes, start with a letter and end with a letter or digit
              fieldPath: .metadata.name
