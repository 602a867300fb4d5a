# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: datastores.planeyard.dev
  annotations:
    planeyard.dev/schema: dc92a74bbde5f3c9a2c37b2d8b556bce
    planeyard.dev/release: 0.1.0
spec:
  group: planeyard.dev
  scope: Cluster
  names:
    kind: DataStore
    listKind: DataStoreList
    plural: datastores
    singular: datastore
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: READY
          type: string
          jsonPath: .status.conditions[?(@.type=='Ready')].status
        - name: TENANTS
          type: integer
          jsonPath: .status.tenants
        - name: USED%
          type: integer
          jsonPath: .status.usage.percent
        - name: QUOTA
          type: string
          jsonPath: .status.usage.quota
        - name: VERSION
          type: string
          jsonPath: .status.versions.etcd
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
          description: "An etcd that planes with `backend: shared` use, each with its own user and key prefix."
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
                etcd:
                  description: The etcd that planeyard runs, unless `external` is set.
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
                external:
                  description: An etcd that you run, with authentication on.
                  type: object
                  properties:
                    endpoints:
                      minItems: 1
                      maxItems: 9
                      type: array
                      items:
                        type: string
                        maxLength: 300
                        x-kubernetes-validations:
                          - rule: self.matches('^https://[^/@?#, ]+:[0-9]+$') && isURL(self)
                            message: must be https://HOST:PORT, since etcd knows a tenant by its certificate
                      description: One URL for each member. The operator and the API servers must both reach them.
                    clientSecretRef:
                      type: object
                      properties:
                        namespace:
                          type: string
                          minLength: 1
                          maxLength: 63
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                      required:
                        - namespace
                        - name
                      description: A Secret with `ca.crt`, the CA of etcd's serving certificate, and `tls.crt` and `tls.key` of a user with etcd's root role.
                    signerSecretRef:
                      type: object
                      properties:
                        namespace:
                          type: string
                          minLength: 1
                          maxLength: 63
                        name:
                          type: string
                          minLength: 1
                          maxLength: 253
                      required:
                        - namespace
                        - name
                      description: A Secret with `tls.crt` and `tls.key` of a CA that etcd trusts for clients. It signs the tenants' certificates.
                  required:
                    - endpoints
                    - clientSecretRef
                    - signerSecretRef
                quota:
                  description: The most that all tenants may store together; 2Gi when unset. For an external etcd before 3.6, which does not report it, give its `--quota-backend-bytes`.
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches('^[1-9][0-9]{0,5}(Mi|Gi)$')
                      message: must be a whole number of Mi or Gi, such as 4Gi
                reset:
                  description: Each later time starts an etcd that has lost its data, or cannot read it, empty beside its files. One that works is left alone.
                  type: string
                  format: date-time
              x-kubernetes-validations:
                - rule: "!(has(self.reset) && has(self.external))"
                  fieldPath: .reset
                  message: planeyard runs no etcd for an external store; remove this, and empty that etcd yourself
                - rule: "!(has(self.etcd) && has(self.external))"
                  fieldPath: .etcd
                  message: planeyard runs no etcd for an external store; remove this, or spec.external
                - rule: has(self.external) == has(oldSelf.external)
                  fieldPath: .external
                  message: cannot be changed after creation; keep the old value, or create a new object
                - rule: '(has(self.etcd) && has(self.etcd.storage) && has(self.etcd.storage.storageClassName) ? self.etcd.storage.storageClassName : "-") == (has(oldSelf.etcd) && has(oldSelf.etcd.storage) && has(oldSelf.etcd.storage.storageClassName) ? oldSelf.etcd.storage.storageClassName : "-")'
                  fieldPath: .etcd.storage.storageClassName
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
                versions:
                  description: The version that etcd reports; the oldest, if its members differ.
                  type: object
                  additionalProperties:
                    type: string
                tenants:
                  description: How many planes have data here, deleted ones that retain it included.
                  type: integer
                  minimum: -2147483648
                  maximum: 2147483647
                  format: int32
                usage:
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
                reset:
                  description: What has become of the last `spec.reset`.
                  type: object
                  properties:
                    time:
                      type: string
                      format: date-time
                      description: The value of `spec.reset` that was last processed.
                    phase:
                      type: string
                      enum:
                        - Stopping
                        - Done
                        - Refused
                    message:
                      type: string
                  required:
                    - time
                    - phase
                    - message
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,45}[a-z0-9])?$')
              message: must be 1 to 47 lower-case letters, digits and dashes, with no dash at either end
              fieldPath: .metadata.name
            - rule: self.metadata.name != 'system' && !self.metadata.name.endsWith('-system')
              message: must not end in the word system, as the store's namespace could then be a plane's
              fieldPath: .metadata.name
