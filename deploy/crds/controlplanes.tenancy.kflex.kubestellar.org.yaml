# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: controlplanes.tenancy.kflex.kubestellar.org
  annotations:
    planeyard.dev/schema: eda977e6b154b65d9a33b220462a5244
    planeyard.dev/release: 0.1.0
spec:
  group: tenancy.kflex.kubestellar.org
  scope: Cluster
  names:
    kind: ControlPlane
    listKind: ControlPlaneList
    plural: controlplanes
    singular: controlplane
    shortNames:
      - cp
      - cps
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: SYNCED
          type: string
          jsonPath: .status.conditions[?(@.type=='Synced')].status
        - name: READY
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].status
        - name: TYPE
          type: string
          jsonPath: .spec.type
        - name: AGE
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: REASON
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].reason
        - name: URL
          type: string
          jsonPath: .status.url
          priority: 1
        - name: MESSAGE
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A control plane, with its objects in the namespace `<name>-system`.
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
                type:
                  type: string
                  enum:
                    - k8s
                    - karmada
                    - ocm
                    - vcluster
                    - host
                    - external
                    - k3s
                  description: What kind of control plane this is.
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
                sleep:
                  description: While true, no component runs. Data, address and credentials stay.
                  type: boolean
                sleepAfter:
                  description: "The plane goes idle after this long with no request: nothing runs until the next one, which wakes it. Setting or removing it restarts the API server."
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,6}[hms])+$') && duration(self) >= duration('1s') && duration(self) <= duration('8760h')
                      message: must be a time from 1s to 8760h, in hours, minutes and seconds, such as 1h30m
                restart:
                  description: A time for a component's name, or for `all`. Each later time restarts it once.
                  type: object
                  additionalProperties:
                    type: string
                    format: date-time
                backup:
                  description: Where backups go, and when they are taken.
                  type: object
                  properties:
                    to:
                      description: "`s3://BUCKET/PREFIX` or a folder. When unset, a folder of the plane's own in the operator's."
                      type: string
                      maxLength: 512
                      x-kubernetes-validations:
                        - rule: self.matches('^(s3://[a-z0-9][-a-z0-9._]*(/.*)?|/.*)$')
                          message: must be s3://BUCKET/PREFIX, or the absolute path of a folder where the operator runs
                    s3:
                      type: object
                      properties:
                        endpoint:
                          description: Of a server other than Amazon's.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@?# ]+/?$')
                              message: must be a URL with no user or path, such as https://s3.example.com
                        region:
                          description: When unset, S3 is asked for the bucket's.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9][-a-z0-9]*$
                        secretRef:
                          description: Has `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. When unset, the operator's own AWS identity is used.
                          type: object
                          properties:
                            namespace:
                              description: The plane's own when unset.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9][-a-z0-9]*$
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9][-.a-z0-9]*$
                          required:
                            - name
                    recipients:
                      description: age public keys. Backups are encrypted so that the secret key of any one opens them.
                      minItems: 1
                      maxItems: 16
                      type: array
                      items:
                        type: string
                        maxLength: 2048
                        x-kubernetes-validations:
                          - rule: self.startsWith('age1')
                            message: must be an age public key, which starts with age1
                    schedule:
                      description: Five cron fields, a word such as `@daily`, or an interval such as `@every 6h`.
                      type: string
                      maxLength: 100
                      x-kubernetes-validations:
                        - rule: self.lowerAscii().matches('^(([*]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[1-9][0-9]?)?(,([*]|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[1-9][0-9]?)?)* +([*]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?(,([*]|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?)* +([*]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[1-9][0-9]?)?(,([*]|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[1-9][0-9]?)?)* +([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(/[1-9][0-9]?)?(,([*]|(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(/[1-9][0-9]?)?)* +([*]|([0-7]|sun|mon|tue|wed|thu|fri|sat)(-([0-7]|sun|mon|tue|wed|thu|fri|sat))?)(/[1-9][0-9]?)?(,([*]|([0-7]|sun|mon|tue|wed|thu|fri|sat)(-([0-7]|sun|mon|tue|wed|thu|fri|sat))?)(/[1-9][0-9]?)?)*|@(hourly|daily|midnight|weekly|monthly|yearly|annually)|@every ([1-9][0-9]{0,4}[hms])+)$')
                          message: must be five cron fields such as "30 2 * * *", a word such as @daily, or an interval such as "@every 6h"
                    timeZone:
                      description: Of the schedule. UTC when unset.
                      type: string
                      minLength: 1
                      maxLength: 64
                    keep:
                      description: "How many to keep of each kind: scheduled, requested and before an upgrade. 7 when unset."
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                      format: int32
                    generation:
                      description: Raise it to have a backup taken now.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      format: int32
                  x-kubernetes-validations:
                    - rule: "!has(self.s3) || (has(self.to) && self.to.startsWith('s3://'))"
                      fieldPath: .s3
                      message: applies only when `to` is an s3:// URL; remove it
                    - rule: "!has(self.timeZone) || (has(self.schedule))"
                      fieldPath: .timeZone
                      message: applies only to a schedule; remove it
                restore:
                  description: Replaces the plane's data, or gives a new plane its data.
                  type: object
                  properties:
                    generation:
                      default: 1
                      description: Each is carried out once. Raise it to restore again.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                      format: int32
                    from:
                      description: "`s3://BUCKET/KEY`, a file where the operator runs, a name that `planeyard backups` lists, or `latest`. With no `from`, `cloneOf` or `undo`, `planeyard restore` brings the data."
                      type: string
                      maxLength: 768
                      x-kubernetes-validations:
                        - rule: self.matches('^(s3://[a-z0-9][-a-z0-9._]*/.+|/.+|[^/.][^/]*)$')
                          message: must be s3://BUCKET/KEY, an absolute path, latest, or a name that planeyard backups lists
                    cloneOf:
                      description: "For a new plane: another of its kind and namespace, whose objects it gets under its own CAs and identity."
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9][-.a-z0-9]*$
                    undo:
                      description: Brings back the data that the last restore replaced.
                      type: boolean
                    s3:
                      description: That of `spec.backup` when unset.
                      type: object
                      properties:
                        endpoint:
                          description: Of a server other than Amazon's.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^https?://[^/@?# ]+/?$')
                              message: must be a URL with no user or path, such as https://s3.example.com
                        region:
                          description: When unset, S3 is asked for the bucket's.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9][-a-z0-9]*$
                        secretRef:
                          description: Has `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. When unset, the operator's own AWS identity is used.
                          type: object
                          properties:
                            namespace:
                              description: The plane's own when unset.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9][-a-z0-9]*$
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9][-.a-z0-9]*$
                          required:
                            - name
                    identitySecretRef:
                      description: Has the age secret key under `identity`.
                      type: object
                      properties:
                        namespace:
                          description: The plane's own when unset.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9][-a-z0-9]*$
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9][-.a-z0-9]*$
                      required:
                        - name
                  x-kubernetes-validations:
                    - rule: "!has(self.undo) || (!self.undo || (!has(self.from) && !has(self.cloneOf)))"
                      fieldPath: .undo
                      message: cannot go with `from` or `cloneOf`; remove one
                    - rule: "!has(self.cloneOf) || (!has(self.from))"
                      fieldPath: .cloneOf
                      message: cannot go with `from`; remove one
                    - rule: "!has(self.s3) || (has(self.from) && self.from.startsWith('s3://'))"
                      fieldPath: .s3
                      message: applies only when `from` is an s3:// URL; remove it
                    - rule: "!has(self.identitySecretRef) || (has(self.from))"
                      fieldPath: .identitySecretRef
                      message: applies only with `from`; remove it
                    - rule: "self.generation > oldSelf.generation || (has(self.from) ? self.from : has(self.cloneOf) ? self.cloneOf : has(self.undo) && self.undo ? '/' : '') == (has(oldSelf.from) ? oldSelf.from : has(oldSelf.cloneOf) ? oldSelf.cloneOf : has(oldSelf.undo) && oldSelf.undo ? '/' : '')"
                      fieldPath: .generation
                      message: must be raised when the source changes, since each generation is carried out once
                requests:
                  description: What commands ask for, so that they use up no generation of a manifest's. Leave it out of yours.
                  type: object
                  properties:
                    backup:
                      description: The number that `status.backup.generation` is to reach.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      format: int32
                    certificates:
                      description: The number that `status.rotation.generation` is to reach.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      format: int32
                    ca:
                      description: The number that `status.rotation.caGeneration` is to reach.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                      format: int32
                    restore:
                      description: Its generation is the number for `status.restore.generation`.
                      type: object
                      properties:
                        generation:
                          default: 1
                          description: Each is carried out once. Raise it to restore again.
                          type: integer
                          minimum: 1
                          maximum: 2147483647
                          format: int32
                        from:
                          description: "`s3://BUCKET/KEY`, a file where the operator runs, a name that `planeyard backups` lists, or `latest`. With no `from`, `cloneOf` or `undo`, `planeyard restore` brings the data."
                          type: string
                          maxLength: 768
                          x-kubernetes-validations:
                            - rule: self.matches('^(s3://[a-z0-9][-a-z0-9._]*/.+|/.+|[^/.][^/]*)$')
                              message: must be s3://BUCKET/KEY, an absolute path, latest, or a name that planeyard backups lists
                        cloneOf:
                          description: "For a new plane: another of its kind and namespace, whose objects it gets under its own CAs and identity."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9][-.a-z0-9]*$
                        undo:
                          description: Brings back the data that the last restore replaced.
                          type: boolean
                        s3:
                          description: That of `spec.backup` when unset.
                          type: object
                          properties:
                            endpoint:
                              description: Of a server other than Amazon's.
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches('^https?://[^/@?# ]+/?$')
                                  message: must be a URL with no user or path, such as https://s3.example.com
                            region:
                              description: When unset, S3 is asked for the bucket's.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9][-a-z0-9]*$
                            secretRef:
                              description: Has `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. When unset, the operator's own AWS identity is used.
                              type: object
                              properties:
                                namespace:
                                  description: The plane's own when unset.
                                  type: string
                                  maxLength: 63
                                  pattern: ^[a-z0-9][-a-z0-9]*$
                                name:
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9][-.a-z0-9]*$
                              required:
                                - name
                        identitySecretRef:
                          description: Has the age secret key under `identity`.
                          type: object
                          properties:
                            namespace:
                              description: The plane's own when unset.
                              type: string
                              maxLength: 63
                              pattern: ^[a-z0-9][-a-z0-9]*$
                            name:
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9][-.a-z0-9]*$
                          required:
                            - name
                      x-kubernetes-validations:
                        - rule: "!has(self.undo) || (!self.undo || (!has(self.from) && !has(self.cloneOf)))"
                          fieldPath: .undo
                          message: cannot go with `from` or `cloneOf`; remove one
                        - rule: "!has(self.cloneOf) || (!has(self.from))"
                          fieldPath: .cloneOf
                          message: cannot go with `from`; remove one
                        - rule: "!has(self.s3) || (has(self.from) && self.from.startsWith('s3://'))"
                          fieldPath: .s3
                          message: applies only when `from` is an s3:// URL; remove it
                        - rule: "!has(self.identitySecretRef) || (has(self.from))"
                          fieldPath: .identitySecretRef
                          message: applies only with `from`; remove it
                        - rule: "self.generation > oldSelf.generation || (has(self.from) ? self.from : has(self.cloneOf) ? self.cloneOf : has(self.undo) && self.undo ? '/' : '') == (has(oldSelf.from) ? oldSelf.from : has(oldSelf.cloneOf) ? oldSelf.cloneOf : has(oldSelf.undo) && oldSelf.undo ? '/' : '')"
                          fieldPath: .generation
                          message: must be raised when the source changes, since each generation is carried out once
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
                dataRetention:
                  description: "`Retain` keeps the namespace, root keys and data when the plane is deleted, and the next plane of this name reuses them. `Delete` when unset."
                  type: string
                  enum:
                    - Delete
                    - Retain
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
                bootstrapSecretRef:
                  description: "For `type: external`: an admin kubeconfig of the cluster. The Secret is deleted once it has been used."
                  type: object
                  properties:
                    namespace:
                      type: string
                    name:
                      type: string
                    inClusterKey:
                      type: string
                  required:
                    - namespace
                    - name
                    - inClusterKey
                tokenExpirationSeconds:
                  default: 31536000
                  description: "For the types `host` and `external`: the life of each token, which is renewed after two thirds of it. Kubernetes grants from 600 to 2^32."
                  type: integer
                  format: int64
                pool:
                  description: A PlanePool to take the plane from, whose template this spec must agree with. If it is empty, a new plane is started.
                  type: string
                  maxLength: 47
                  pattern: ^[a-z]([-a-z0-9]{0,45}[a-z0-9])?$
                migrateTo:
                  description: For a `k8s` plane that KubeFlex made. `etcd` moves it out of its database, and `postgresql` returns it to the database as the migration left it. Removing the field afterwards changes nothing.
                  type: string
                  enum:
                    - etcd
                    - postgresql
                ttl:
                  description: The plane is deleted this long after its creation. It can be changed until then.
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,6}[hms])+$') && duration(self) >= duration('1s') && duration(self) <= duration('87600h')
                      message: must be a time from 1s to 87600h, in hours, minutes and seconds, such as 1h30m
                postCreateHook:
                  description: A hook that goes before those of `postCreateHooks`.
                  type: string
                postCreateHookVars:
                  description: The variables of `postCreateHook`.
                  type: object
                  additionalProperties:
                    type: string
                postCreateHooks:
                  description: The hooks to apply once the plane answers. An empty or repeated name is skipped.
                  type: array
                  items:
                    type: object
                    properties:
                      hookName:
                        type: string
                      vars:
                        description: They outrank `globalVars` and the hook's defaults.
                        type: object
                        additionalProperties:
                          type: string
                      dependsOn:
                        description: Other hooks of the plane, whose objects must be ready before this one's are applied.
                        type: array
                        items:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    required:
                      - hookName
                globalVars:
                  description: Variables for every hook. They outrank the hook's defaults.
                  type: object
                  additionalProperties:
                    type: string
                waitForPostCreateHooks:
                  default: false
                  description: Whether Ready waits for the hooks' objects to be ready, and not only to be applied.
                  type: boolean
                hookRetries:
                  description: By hook. Any new value applies that hook again, and runs its Jobs anew.
                  type: object
                  additionalProperties:
                    type: string
              required:
                - type
              x-kubernetes-validations:
                - rule: "!has(self.migrateTo) || self.type == 'k8s'"
                  fieldPath: .migrateTo
                  message: applies only to type k8s; remove it
                - rule: "!has(self.nodes) || self.type == 'k8s'"
                  fieldPath: .nodes
                  message: applies only to type k8s; remove it
                - rule: "!self.?components.?simulator.hasValue() || self.?nodes.?simulated.hasValue()"
                  fieldPath: .components.simulator
                  message: no simulator runs without spec.nodes.simulated; set that, or remove this
                - rule: "!has(self.karmada) || self.type == 'karmada'"
                  fieldPath: .karmada
                  message: applies only to type karmada; remove it
                - rule: "!has(self.ocm) || self.type == 'ocm'"
                  fieldPath: .ocm
                  message: applies only to type ocm; remove it
                - rule: "!has(self.vcluster) || self.type == 'vcluster'"
                  fieldPath: .vcluster
                  message: applies only to type vcluster; remove it
                - rule: "!self.?components.?syncer.hasValue() || self.type == 'vcluster'"
                  fieldPath: .components.syncer
                  message: applies only to type vcluster; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.dataStore))"
                  fieldPath: .dataStore
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.version))"
                  fieldPath: .version
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.certSANs))"
                  fieldPath: .certSANs
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.certificates))"
                  fieldPath: .certificates
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.sleep))"
                  fieldPath: .sleep
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.sleepAfter))"
                  fieldPath: .sleepAfter
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.restart))"
                  fieldPath: .restart
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.backup))"
                  fieldPath: .backup
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.restore))"
                  fieldPath: .restore
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.requests))"
                  fieldPath: .requests
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.pool))"
                  fieldPath: .pool
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.exposure))"
                  fieldPath: .exposure
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.dataRetention))"
                  fieldPath: .dataRetention
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!(self.type in ['host', 'external'] && has(self.components))"
                  fieldPath: .components
                  message: does not apply to a cluster that planeyard does not run; remove it
                - rule: "!has(self.dataStore) || self.?backend.orValue('') == 'shared'"
                  fieldPath: .dataStore
                  message: "only a plane with backend: shared uses a DataStore; set that, or remove this"
                - rule: "!(self.?backend.orValue('') == 'shared' && self.?components.?etcd.hasValue())"
                  fieldPath: .components.etcd
                  message: "a plane with backend: shared has no etcd of its own; remove this, as planeyard move does, and set it on its DataStore instead"
                - rule: "!self.?workloads.orValue(false) || self.type == 'k8s'"
                  fieldPath: .workloads
                  message: applies only to type k8s; remove it
                - rule: "!has(self.sleepAfter) || self.type != 'vcluster'"
                  fieldPath: .sleepAfter
                  message: does not apply to a vcluster, whose pods would be stopped with it; remove it, or use spec.sleep
                - rule: '(has(self.type) ? self.type : "k8s") == (has(oldSelf.type) ? oldSelf.type : "k8s")'
                  fieldPath: .type
                  message: cannot be changed after creation; keep the old value, or create a new object
                - rule: '(has(self.pool) ? self.pool : "") == (has(oldSelf.pool) ? oldSelf.pool : "")'
                  fieldPath: .pool
                  message: cannot be changed after creation; keep the old value, or create a new object
                - rule: '(has(self.certificates) && has(self.certificates.keyAlgorithm) ? self.certificates.keyAlgorithm : "ECDSA-P256") == (has(oldSelf.certificates) && has(oldSelf.certificates.keyAlgorithm) ? oldSelf.certificates.keyAlgorithm : "ECDSA-P256")'
                  fieldPath: .certificates.keyAlgorithm
                  message: cannot be changed after creation; keep the old value, or create a new object
                - fieldPath: .components.etcd.storage.storageClassName
                  message: cannot be changed after creation; keep the old value, or create a new object
                  rule: "(self.?backend.orValue('') == 'shared') != (oldSelf.?backend.orValue('') == 'shared') || (has(self.components) && has(self.components.etcd) && has(self.components.etcd.storage) && has(self.components.etcd.storage.storageClassName) ? self.components.etcd.storage.storageClassName : \"-\") == (has(oldSelf.components) && has(oldSelf.components.etcd) && has(oldSelf.components.etcd.storage) && has(oldSelf.components.etcd.storage.storageClassName) ? oldSelf.components.etcd.storage.storageClassName : \"-\")"
                - rule: "!self.?components.?scheduler.hasValue() || self.?workloads.orValue(self.?nodes.?simulated.hasValue() || self.?nodes.?workers.hasValue())"
                  fieldPath: .components.scheduler
                  message: no scheduler runs unless spec.workloads is true; set that, or remove this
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
                certificateExpiry:
                  description: When the first of its certificates expires.
                  type: string
                  format: date-time
                certificateRenewal:
                  description: When the first of its certificates is to be renewed.
                  type: string
                  format: date-time
                caExpiry:
                  description: When the first of its CAs expires.
                  type: string
                  format: date-time
                rotation:
                  type: object
                  properties:
                    generation:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                      description: The generation that every certificate has reached.
                    caGeneration:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                      description: That of the CAs, or of the rotation under way.
                    stage:
                      description: Set while the CAs are rotated.
                      type: string
                      enum:
                        - TrustingBoth
                        - Reissuing
                        - DroppingOld
                  required:
                    - generation
                    - caGeneration
                backup:
                  description: Of the backups that the operator takes.
                  type: object
                  properties:
                    generation:
                      description: Of the last request that was tried. It counts those of commands too.
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    lastSuccess:
                      type: object
                      properties:
                        time:
                          type: string
                          format: date-time
                        occasion:
                          type: string
                          enum:
                            - scheduled
                            - requested
                            - upgrade
                        location:
                          type: string
                        revision:
                          type: integer
                          format: int64
                        keys:
                          type: integer
                          format: int64
                        bytes:
                          type: integer
                          format: int64
                      required:
                        - time
                        - occasion
                        - location
                        - revision
                        - keys
                        - bytes
                    lastFailure:
                      type: object
                      properties:
                        time:
                          type: string
                          format: date-time
                        message:
                          type: string
                      required:
                        - time
                        - message
                    failures:
                      description: Since the last success.
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    scheduledAfter:
                      description: When the schedule was set or last served.
                      type: string
                      format: date-time
                    nextTime:
                      type: string
                      format: date-time
                backupList:
                  description: What was in its backup location after the last backup, or when `planeyard backups` last asked.
                  type: object
                  properties:
                    location:
                      type: string
                    listedAt:
                      type: string
                      format: date-time
                    request:
                      description: The value of the annotation `planeyard.dev/list-backups` that it answers.
                      type: string
                    after:
                      description: The time of the operator's last backup before it.
                      type: string
                      format: date-time
                    problem:
                      description: Why the location could not be read.
                      type: string
                    total:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    items:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                          time:
                            type: string
                            format: date-time
                          bytes:
                            type: integer
                            format: int64
                          reason:
                            type: string
                            description: Why it was taken, such as `scheduled`, `requested`, `upgrade` or `manual`.
                          versions:
                            description: Those that wrote its data, by product.
                            type: object
                            additionalProperties:
                              type: string
                          encrypted:
                            type: boolean
                          earlierPlane:
                            description: It is of another plane that had this name.
                            type: boolean
                          problem:
                            description: Why its header cannot be read.
                            type: string
                        required:
                          - name
                          - bytes
                          - reason
                      description: The newest 500, newest first.
                  required:
                    - location
                    - listedAt
                    - total
                    - items
                restore:
                  description: The last restore.
                  type: object
                  properties:
                    generation:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    phase:
                      type: string
                      enum:
                        - Filling
                        - Switching
                        - Done
                        - Failed
                    since:
                      type: string
                      format: date-time
                    source:
                      type: string
                    latest:
                      description: The backup that the source `latest` stood for.
                      type: string
                    message:
                      description: Why it failed.
                      type: string
                    staging:
                      description: Where the data goes while it is filling.
                      type: object
                      properties:
                        prefix:
                          type: string
                        secret:
                          type: string
                        room:
                          type: integer
                          format: int64
                      required:
                        - prefix
                        - secret
                    replaced:
                      description: The data that the last restore replaced, which `spec.restore.undo` brings back.
                      type: object
                      properties:
                        time:
                          type: string
                          format: date-time
                          description: When it was replaced.
                        versions:
                          type: object
                          additionalProperties:
                            type: string
                          description: Those that wrote it.
                        kept:
                          type: string
                          enum:
                            - InStore
                            - MovingToBackup
                            - InBackup
                            - SetAside
                            - Lost
                        location:
                          description: Of the backup, or of the files that were set aside.
                          type: string
                        message:
                          type: string
                      required:
                        - time
                        - versions
                        - kept
                        - message
                  required:
                    - generation
                    - phase
                    - since
                store:
                  description: How to reach the plane's keys in etcd.
                  type: object
                  properties:
                    prefix:
                      type: string
                    servers:
                      type: array
                      items:
                        type: string
                    namespace:
                      type: string
                    credentialsSecret:
                      type: string
                    rootsSecret:
                      type: string
                  required:
                    - prefix
                    - servers
                    - namespace
                    - credentialsSecret
                    - rootsSecret
                firstStart:
                  description: How long its first start took.
                  type: object
                  properties:
                    began:
                      type: string
                      format: date-time
                    readyAfter:
                      description: By part, the milliseconds until it was ready.
                      type: object
                      additionalProperties:
                        type: integer
                        format: int64
                    done:
                      type: boolean
                  required:
                    - began
                usage:
                  description: Of the plane's own etcd, when it last answered.
                  type: object
                  properties:
                    percent:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                      description: The fullest member's part of the quota, rounded down to a multiple of 5.
                    quota:
                      type: string
                  required:
                    - percent
                    - quota
                apiServerService:
                  description: The API server's Service. Its namespace is given if it is not that of `secretRef`.
                  type: object
                  properties:
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                    - name
                url:
                  description: The address of the API, as in its kubeconfig.
                  type: string
                secretRef:
                  description: "The Secret with the admin kubeconfig: `key` for use from outside the host, `inClusterKey` for its pods."
                  type: object
                  properties:
                    namespace:
                      type: string
                    name:
                      type: string
                    key:
                      type: string
                    inClusterKey:
                      type: string
                  required:
                    - namespace
                    - name
                    - inClusterKey
                versions:
                  description: The versions that really run, by program.
                  type: object
                  additionalProperties:
                    type: string
                nodes:
                  description: The worker nodes, when the API last answered.
                  type: object
                  properties:
                    workers:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    ready:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    versions:
                      type: object
                      additionalProperties:
                        type: integer
                        minimum: -2147483648
                        maximum: 2147483647
                        format: int32
                      description: How many, by the version of their kubelets.
                  required:
                    - workers
                    - ready
                    - versions
                postCreateHooks:
                  description: The hooks that are done.
                  type: object
                  additionalProperties:
                    type: boolean
                postCreateHookCompleted:
                  description: Whether every hook is done.
                  type: boolean
                hooks:
                  description: Each hook with its state.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                      state:
                        type: string
                        enum:
                          - Pending
                          - Applied
                          - Ready
                          - Failed
                      message:
                        description: What it waits for, or why it failed.
                        type: string
                      retry:
                        description: The value in `spec.hookRetries` that it was applied for.
                        type: string
                      done:
                        description: Without `reapply` or a retry, it is not applied again.
                        type: boolean
                      reapply:
                        type: boolean
                      warning:
                        description: Where it wrote out a variable that was not set.
                        type: string
                      objects:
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
                            digest:
                              type: string
                              description: Of what was applied.
                            borrowed:
                              description: It existed before the hook, so it is never removed.
                              type: boolean
                            dropped:
                              description: The hook no longer has it. It stays until the plane goes.
                              type: boolean
                            heldTtl:
                              description: A Job's TTL, which it gets once its ending is recorded here.
                              type: integer
                            expires:
                              description: A Job that its TTL removes when it has finished.
                              type: boolean
                            succeeded:
                              description: A Job or pod that has run to its end.
                              type: boolean
                            failure:
                              type: string
                            warning:
                              description: A fault in it that the API server passed over, such as an unknown field.
                              type: string
                          required:
                            - target
                            - apiVersion
                            - kind
                            - name
                            - digest
                    required:
                      - name
                      - state
          required:
            - spec
          x-kubernetes-validations:
            - rule: oldSelf.hasValue() || self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?$')
              optionalOldSelf: true
              message: must be 1 to 56 lower-case letters, digits and dashes, with no dash at either end
              fieldPath: .metadata.name
            - rule: oldSelf.hasValue() || !has(self.spec.pool) || self.metadata.name.matches('^[a-z]')
              optionalOldSelf: true
              message: must start with a letter in a plane from a pool, since it becomes the name of a Service
              fieldPath: .metadata.name
            - rule: oldSelf.hasValue() || self.spec.type != 'karmada' || !self.metadata.name.matches('^karmada-(webhook|aggregated-apiserver|metrics-adapter|search)$')
              optionalOldSelf: true
              message: must not be the name of one of a Karmada hub's own Services
              fieldPath: .metadata.name
            - rule: oldSelf.hasValue() || self.spec.type != 'ocm' || !self.metadata.name.matches('^cluster-manager-(registration|work|addon)-webhook$')
              optionalOldSelf: true
              message: must not be the name of one of an OCM hub's own Services
              fieldPath: .metadata.name
            - rule: oldSelf.hasValue() || !(self.metadata.name in ["kube","kubeflex","planeyard","planeyard-local"])
              optionalOldSelf: true
              message: must not be one of kube, kubeflex, planeyard, planeyard-local, whose namespace or context belongs to the host
              fieldPath: .metadata.name
