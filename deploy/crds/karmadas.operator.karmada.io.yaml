# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: karmadas.operator.karmada.io
  annotations:
    planeyard.dev/schema: bde2652e7d418a9ae1e36d1406906e68
    planeyard.dev/release: 0.1.0
spec:
  group: operator.karmada.io
  scope: Namespaced
  names:
    kind: Karmada
    listKind: KarmadaList
    plural: karmadas
    singular: karmada
    categories:
      - karmada-io
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: READY
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: AGE
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: URL
          type: string
          jsonPath: .status.url
          priority: 1
        - name: MESSAGE
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A Karmada control plane, with its objects in the same namespace.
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
                hostCluster:
                  type: object
                  properties:
                    apiEndpoint:
                      description: An `https://` URL that replaces the server in the Secret's kubeconfig.
                      type: string
                    secretRef:
                      description: Runs the instance on another cluster, whose kubeconfig is in the key `kubeconfig`.
                      type: object
                      properties:
                        namespace:
                          description: The resource's own when unset.
                          type: string
                          maxLength: 63
                        name:
                          type: string
                          maxLength: 253
                    networking:
                      type: object
                      properties:
                        dnsDomain:
                          description: The host's own when unset.
                          type: string
                privateRegistry:
                  description: Replaces the registry of every image of this instance.
                  type: object
                  properties:
                    registry:
                      type: string
                  required:
                    - registry
                components:
                  type: object
                  properties:
                    etcd:
                      description: A local one when unset.
                      type: object
                      properties:
                        local:
                          type: object
                          properties:
                            imageRepository:
                              type: string
                            imageTag:
                              type: string
                            replicas:
                              description: The number of members. One when unset.
                              type: integer
                              minimum: 0
                              maximum: 2147483647
                              format: int32
                            podDisruptionBudgetConfig:
                              description: "When unset, a replicated component gets `maxUnavailable: 1`."
                              type: object
                              properties:
                                minAvailable:
                                  anyOf:
                                    - type: integer
                                    - type: string
                                  x-kubernetes-int-or-string: true
                                maxUnavailable:
                                  anyOf:
                                    - type: integer
                                    - type: string
                                  x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                                - rule: has(self.minAvailable) || has(self.maxUnavailable)
                                  message: either minAvailable or maxUnavailable must be set
                                - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                                  message: minAvailable and maxUnavailable are mutually exclusive
                            imagePullPolicy:
                              type: string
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
                              default: system-node-critical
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
                            quota:
                              description: The most that etcd may store, history included; 2Gi when unset. A change restarts it.
                              type: string
                              maxLength: 16
                              x-kubernetes-validations:
                                - rule: self.matches('^[1-9][0-9]{0,5}(Mi|Gi)$')
                                  message: must be a whole number of Mi or Gi, such as 4Gi
                            serverCertSANs:
                              type: array
                              items:
                                type: string
                            peerCertSANs:
                              type: array
                              items:
                                type: string
                            volumeData:
                              type: object
                              properties:
                                emptyDir:
                                  description: The data is lost with the pod, so the pod is never replaced for an update.
                                  type: object
                                  properties:
                                    medium:
                                      type: string
                                    sizeLimit:
                                      anyOf:
                                        - type: integer
                                        - type: string
                                      x-kubernetes-int-or-string: true
                                      pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                hostPath:
                                  description: Needs the operator's `--allow-host-paths`. etcd then runs as root.
                                  type: object
                                  properties:
                                    path:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                    - path
                                volumeClaim:
                                  description: It comes before the other two.
                                  type: object
                                  properties:
                                    metadata:
                                      type: object
                                      properties:
                                        name:
                                          description: The start of the claims' names. `etcd-data` when unset.
                                          type: string
                                        namespace:
                                          description: The claims are always in the resource's own.
                                          type: string
                                        labels:
                                          type: object
                                          additionalProperties:
                                            type: string
                                        annotations:
                                          type: object
                                          additionalProperties:
                                            type: string
                                        finalizers:
                                          type: array
                                          items:
                                            type: string
                                    spec:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                      description: A PersistentVolumeClaim's `spec`.
                                  required:
                                    - spec
                              x-kubernetes-validations:
                                - rule: has(self.volumeClaim) || !(has(self.emptyDir) && has(self.hostPath))
                                  message: set either emptyDir or hostPath, not both
                              description: A claim of 8Gi from the default class when unset.
                        external:
                          description: It comes before `local`.
                          type: object
                          properties:
                            endpoints:
                              type: array
                              items:
                                type: string
                            secretRef:
                              type: object
                              properties:
                                namespace:
                                  description: The resource's own when unset.
                                  type: string
                                  maxLength: 63
                                name:
                                  type: string
                                  maxLength: 253
                              x-kubernetes-validations:
                                - rule: has(self.name) && self.name != ''
                                  fieldPath: .name
                                  message: "is required: name the Secret"
                              description: With the keys `ca.crt`, `tls.crt` and `tls.key`.
                          required:
                            - endpoints
                            - secretRef
                    karmadaAPIServer:
                      type: object
                      properties:
                        imageRepository:
                          type: string
                        imageTag:
                          type: string
                        replicas:
                          description: One when unset; two for the metrics adapter on pods.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        podDisruptionBudgetConfig:
                          description: "When unset, a replicated component gets `maxUnavailable: 1`."
                          type: object
                          properties:
                            minAvailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: has(self.minAvailable) || has(self.maxUnavailable)
                              message: either minAvailable or maxUnavailable must be set
                            - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                              message: minAvailable and maxUnavailable are mutually exclusive
                        imagePullPolicy:
                          type: string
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
                          default: system-node-critical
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
                        extraArgs:
                          description: Flags to add or override, named without dashes.
                          type: object
                          additionalProperties:
                            type: string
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
                        featureGates:
                          description: Feature gates to turn on or off.
                          type: object
                          additionalProperties:
                            type: boolean
                        serviceSubnet:
                          description: 10.96.0.0/12 when unset.
                          type: string
                        serviceType:
                          default: ClusterIP
                          type: string
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                        serviceAnnotations:
                          type: object
                          additionalProperties:
                            type: string
                        loadBalancerClass:
                          type: string
                        certSANs:
                          type: array
                          items:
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
                        sidecarContainers:
                          description: A pod's `containers`.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    karmadaAggregatedAPIServer:
                      type: object
                      properties:
                        imageRepository:
                          type: string
                        imageTag:
                          type: string
                        replicas:
                          description: One when unset; two for the metrics adapter on pods.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        podDisruptionBudgetConfig:
                          description: "When unset, a replicated component gets `maxUnavailable: 1`."
                          type: object
                          properties:
                            minAvailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: has(self.minAvailable) || has(self.maxUnavailable)
                              message: either minAvailable or maxUnavailable must be set
                            - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                              message: minAvailable and maxUnavailable are mutually exclusive
                        imagePullPolicy:
                          type: string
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
                          default: system-node-critical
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
                        extraArgs:
                          description: Flags to add or override, named without dashes.
                          type: object
                          additionalProperties:
                            type: string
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
                        featureGates:
                          description: Feature gates to turn on or off.
                          type: object
                          additionalProperties:
                            type: boolean
                        certSANs:
                          type: array
                          items:
                            type: string
                    kubeControllerManager:
                      type: object
                      properties:
                        imageRepository:
                          type: string
                        imageTag:
                          type: string
                        replicas:
                          description: One when unset; two for the metrics adapter on pods.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        podDisruptionBudgetConfig:
                          description: "When unset, a replicated component gets `maxUnavailable: 1`."
                          type: object
                          properties:
                            minAvailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: has(self.minAvailable) || has(self.maxUnavailable)
                              message: either minAvailable or maxUnavailable must be set
                            - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                              message: minAvailable and maxUnavailable are mutually exclusive
                        imagePullPolicy:
                          type: string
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
                          default: system-node-critical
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
                        extraArgs:
                          description: Flags to add or override, named without dashes.
                          type: object
                          additionalProperties:
                            type: string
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
                        featureGates:
                          description: Feature gates to turn on or off.
                          type: object
                          additionalProperties:
                            type: boolean
                        controllers:
                          description: "`*` stands for Karmada's usual set, `name` adds one and `-name` takes one away."
                          type: array
                          items:
                            type: string
                    karmadaControllerManager:
                      type: object
                      properties:
                        imageRepository:
                          type: string
                        imageTag:
                          type: string
                        replicas:
                          description: One when unset; two for the metrics adapter on pods.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        podDisruptionBudgetConfig:
                          description: "When unset, a replicated component gets `maxUnavailable: 1`."
                          type: object
                          properties:
                            minAvailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: has(self.minAvailable) || has(self.maxUnavailable)
                              message: either minAvailable or maxUnavailable must be set
                            - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                              message: minAvailable and maxUnavailable are mutually exclusive
                        imagePullPolicy:
                          type: string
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
                          default: system-node-critical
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
                        extraArgs:
                          description: Flags to add or override, named without dashes.
                          type: object
                          additionalProperties:
                            type: string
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
                        featureGates:
                          description: Feature gates to turn on or off.
                          type: object
                          additionalProperties:
                            type: boolean
                        controllers:
                          description: Its `--controllers`.
                          type: array
                          items:
                            type: string
                    karmadaScheduler:
                      type: object
                      properties:
                        imageRepository:
                          type: string
                        imageTag:
                          type: string
                        replicas:
                          description: One when unset; two for the metrics adapter on pods.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        podDisruptionBudgetConfig:
                          description: "When unset, a replicated component gets `maxUnavailable: 1`."
                          type: object
                          properties:
                            minAvailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: has(self.minAvailable) || has(self.maxUnavailable)
                              message: either minAvailable or maxUnavailable must be set
                            - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                              message: minAvailable and maxUnavailable are mutually exclusive
                        imagePullPolicy:
                          type: string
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
                          default: system-node-critical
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
                        extraArgs:
                          description: Flags to add or override, named without dashes.
                          type: object
                          additionalProperties:
                            type: string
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
                        featureGates:
                          description: Feature gates to turn on or off.
                          type: object
                          additionalProperties:
                            type: boolean
                    karmadaWebhook:
                      type: object
                      properties:
                        imageRepository:
                          type: string
                        imageTag:
                          type: string
                        replicas:
                          description: One when unset; two for the metrics adapter on pods.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        podDisruptionBudgetConfig:
                          description: "When unset, a replicated component gets `maxUnavailable: 1`."
                          type: object
                          properties:
                            minAvailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: has(self.minAvailable) || has(self.maxUnavailable)
                              message: either minAvailable or maxUnavailable must be set
                            - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                              message: minAvailable and maxUnavailable are mutually exclusive
                        imagePullPolicy:
                          type: string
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
                          default: system-node-critical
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
                        extraArgs:
                          description: Flags to add or override, named without dashes.
                          type: object
                          additionalProperties:
                            type: string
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
                    karmadaMetricsAdapter:
                      type: object
                      properties:
                        imageRepository:
                          type: string
                        imageTag:
                          type: string
                        replicas:
                          description: One when unset; two for the metrics adapter on pods.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        podDisruptionBudgetConfig:
                          description: "When unset, a replicated component gets `maxUnavailable: 1`."
                          type: object
                          properties:
                            minAvailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: has(self.minAvailable) || has(self.maxUnavailable)
                              message: either minAvailable or maxUnavailable must be set
                            - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                              message: minAvailable and maxUnavailable are mutually exclusive
                        imagePullPolicy:
                          type: string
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
                          default: system-node-critical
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
                        extraArgs:
                          description: Flags to add or override, named without dashes.
                          type: object
                          additionalProperties:
                            type: string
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
                    karmadaDescheduler:
                      description: Runs when present, even as `{}`.
                      type: object
                      properties:
                        imageRepository:
                          type: string
                        imageTag:
                          type: string
                        replicas:
                          description: One when unset; two for the metrics adapter on pods.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        podDisruptionBudgetConfig:
                          description: "When unset, a replicated component gets `maxUnavailable: 1`."
                          type: object
                          properties:
                            minAvailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: has(self.minAvailable) || has(self.maxUnavailable)
                              message: either minAvailable or maxUnavailable must be set
                            - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                              message: minAvailable and maxUnavailable are mutually exclusive
                        imagePullPolicy:
                          type: string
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
                          default: system-node-critical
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
                        extraArgs:
                          description: Flags to add or override, named without dashes.
                          type: object
                          additionalProperties:
                            type: string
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
                    karmadaSearch:
                      description: Runs when present, even as `{}`.
                      type: object
                      properties:
                        imageRepository:
                          type: string
                        imageTag:
                          type: string
                        replicas:
                          description: One when unset; two for the metrics adapter on pods.
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                          format: int32
                        podDisruptionBudgetConfig:
                          description: "When unset, a replicated component gets `maxUnavailable: 1`."
                          type: object
                          properties:
                            minAvailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                                - type: integer
                                - type: string
                              x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                            - rule: has(self.minAvailable) || has(self.maxUnavailable)
                              message: either minAvailable or maxUnavailable must be set
                            - rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
                              message: minAvailable and maxUnavailable are mutually exclusive
                        imagePullPolicy:
                          type: string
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
                          default: system-node-critical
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
                        extraArgs:
                          description: Flags to add or override, named without dashes.
                          type: object
                          additionalProperties:
                            type: string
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
                featureGates:
                  description: For the aggregated API server, controller manager, scheduler, descheduler and webhook. A component's own come first.
                  type: object
                  additionalProperties:
                    type: boolean
                failover:
                  description: Moves workloads off a member that is not Ready. It sets the gate, the flags and the ClusterTaintPolicy that this takes.
                  type: boolean
                estimators:
                  description: Runs a scheduler estimator for each member, which counts how many replicas fit on its nodes.
                  type: boolean
                crdTarball:
                  type: object
                  properties:
                    httpSource:
                      type: object
                      properties:
                        url:
                          type: string
                          x-kubernetes-validations:
                            - rule: isURL(self)
                              message: must be a URL, such as https://example.com/a
                        proxy:
                          type: object
                          properties:
                            proxyURL:
                              type: string
                              x-kubernetes-validations:
                                - rule: isURL(self)
                                  message: must be a URL, such as https://example.com/a
                          required:
                            - proxyURL
                      required:
                        - url
                    crdDownloadPolicy:
                      default: IfNotPresent
                      description: "`Always` downloads again for each change of the spec."
                      type: string
                      enum:
                        - Always
                        - IfNotPresent
                    configMapRef:
                      description: A ConfigMap beside the resource, with the tarball in its `binaryData`.
                      type: object
                      properties:
                        name:
                          type: string
                        key:
                          default: crds.tar.gz
                          type: string
                      required:
                        - name
                    sha256:
                      description: A tarball with another checksum is refused.
                      type: string
                      pattern: ^[0-9a-fA-F]{64}$
                  x-kubernetes-validations:
                    - rule: "!(has(self.httpSource) && has(self.configMapRef))"
                      message: set either httpSource or configMapRef, not both
                  description: When unset, the release of the components' version.
                customCertificate:
                  type: object
                  properties:
                    apiServerCACert:
                      type: object
                      properties:
                        namespace:
                          description: The resource's own when unset.
                          type: string
                          maxLength: 63
                        name:
                          type: string
                          maxLength: 253
                      x-kubernetes-validations:
                        - rule: has(self.name) && self.name != ''
                          fieldPath: .name
                          message: "is required: name the Secret"
                      description: The cluster CA, in the keys `tls.crt` and `tls.key`. It is read once, at creation.
                    leafCertValidityDays:
                      description: 365 when unset. A certificate is renewed at two thirds of its life.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                      format: int32
                certificates:
                  type: object
                  properties:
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
                suspend:
                  description: While true, nothing is changed, renewed or removed.
                  type: boolean
                dataRetention:
                  description: "`Retain` keeps etcd's claims and the root keys on deletion, for the next instance of this name. `Delete` when unset."
                  type: string
                  enum:
                    - Delete
                    - Retain
              x-kubernetes-validations:
                - rule: self.?hostCluster.?secretRef.?name.orValue('') == '' || self.?components.?karmadaAPIServer.?serviceType.orValue('ClusterIP') != 'ClusterIP'
                  fieldPath: .components.karmadaAPIServer.serviceType
                  message: must be NodePort or LoadBalancer on a remote host, as a ClusterIP cannot be reached from here
                - rule: '(has(self.hostCluster) && has(self.hostCluster.secretRef) && has(self.hostCluster.secretRef.name) ? self.hostCluster.secretRef.name : "") == (has(oldSelf.hostCluster) && has(oldSelf.hostCluster.secretRef) && has(oldSelf.hostCluster.secretRef.name) ? oldSelf.hostCluster.secretRef.name : "")'
                  fieldPath: .hostCluster.secretRef.name
                  message: cannot be changed after creation; keep the old value, or create a new object
                - rule: '(has(self.hostCluster) && has(self.hostCluster.secretRef) && has(self.hostCluster.secretRef.__namespace__) ? self.hostCluster.secretRef.__namespace__ : "") == (has(oldSelf.hostCluster) && has(oldSelf.hostCluster.secretRef) && has(oldSelf.hostCluster.secretRef.__namespace__) ? oldSelf.hostCluster.secretRef.__namespace__ : "")'
                  fieldPath: .hostCluster.secretRef.namespace
                  message: cannot be changed after creation; keep the old value, or create a new object
                - rule: "!(has(self.certificates) && has(self.certificates.lifetime) && has(self.customCertificate) && has(self.customCertificate.leafCertValidityDays))"
                  fieldPath: .certificates.lifetime
                  message: says the same as customCertificate.leafCertValidityDays; remove one
                - rule: self.?certificates.?caGeneration.orValue(0) == 0 || self.?customCertificate.?apiServerCACert.?name.orValue('') == ''
                  fieldPath: .certificates.caGeneration
                  message: would replace the CA that you brought in customCertificate.apiServerCACert; remove it
                - rule: self.?requests.?ca.orValue(0) == 0 || self.?customCertificate.?apiServerCACert.?name.orValue('') == ''
                  fieldPath: .requests.ca
                  message: would replace the CA that you brought in customCertificate.apiServerCACert; remove it
                - rule: "!(self.?sleep.orValue(false) && self.?components.?etcd.?local.?volumeData.?emptyDir.hasValue())"
                  fieldPath: .sleep
                  message: an etcd with an emptyDir would lose its data when it is stopped; remove this
                - rule: (has(self.components) && has(self.components.etcd) && has(self.components.etcd.external)) == (has(oldSelf.components) && has(oldSelf.components.etcd) && has(oldSelf.components.etcd.external))
                  fieldPath: .components.etcd.external
                  message: cannot be changed after creation; keep the old value, or create a new object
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
                  description: The Secret with the admin kubeconfig, in the key `karmada.config`.
                  type: object
                  properties:
                    namespace:
                      description: The resource's own when unset.
                      type: string
                      maxLength: 63
                    name:
                      type: string
                      maxLength: 253
                karmadaVersion:
                  description: The tag of the controller manager's image.
                  type: string
                kubernetesVersion:
                  description: As the API server gives it.
                  type: string
          x-kubernetes-validations:
            - rule: "oldSelf.hasValue() || (self.metadata.name.matches('^[-a-z0-9]*$') && size(self.metadata.name) <= (self.metadata.name.contains('karmada') ? 42 : 34))"
              optionalOldSelf: true
              fieldPath: .metadata.name
              message: must hold no dot, and be at most 34 characters long, or 42 if it contains "karmada"
