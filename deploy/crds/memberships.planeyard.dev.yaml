# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memberships.planeyard.dev
  annotations:
    planeyard.dev/schema: be2af94816d33b34477849d99c3f2d9b
    planeyard.dev/release: 0.1.0
spec:
  group: planeyard.dev
  scope: Cluster
  names:
    kind: Membership
    listKind: MembershipList
    plural: memberships
    singular: membership
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: HUB
          type: string
          jsonPath: .spec.hub.name
        - name: MEMBER
          type: string
          jsonPath: .spec.member.name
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
          description: Makes clusters members of a Karmada or OCM hub, and keeps them joined.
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
                hub:
                  type: object
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: cannot be changed after creation; keep the old value, or create a new object
                    kind:
                      description: ControlPlane when unset.
                      type: string
                      enum:
                        - ControlPlane
                        - Karmada
                        - ClusterManager
                    namespace:
                      description: Of a Karmada.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    server:
                      description: Where the member's agents reach the hub, if not at the address that it has for them.
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: isURL(self) && url(self).getScheme() == 'https'
                          message: must be an address such as https://HOST:PORT
                  required:
                    - name
                  x-kubernetes-validations:
                    - rule: '(has(self.kind) ? self.kind : "ControlPlane") == (has(oldSelf.kind) ? oldSelf.kind : "ControlPlane")'
                      fieldPath: .kind
                      message: cannot be changed after creation; keep the old value, or create a new object
                    - rule: '(has(self.__namespace__) ? self.__namespace__ : "") == (has(oldSelf.__namespace__) ? oldSelf.__namespace__ : "")'
                      fieldPath: .namespace
                      message: cannot be changed after creation; keep the old value, or create a new object
                    - rule: has(self.__namespace__) == (has(self.kind) && self.kind == 'Karmada')
                      fieldPath: .namespace
                      message: is needed for kind Karmada, and for no other
                  description: A Karmada or OCM hub of this host.
                member:
                  type: object
                  properties:
                    name:
                      description: A ControlPlane of this host. An adopted one will do.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    selector:
                      description: Every ControlPlane with these labels, now and later, but for the hub. Each gets a Membership of its own.
                      type: object
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                        matchExpressions:
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                                maxLength: 316
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                minItems: 1
                                type: array
                                items:
                                  type: string
                                  maxLength: 63
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                            required:
                              - key
                              - operator
                            x-kubernetes-validations:
                              - rule: has(self.values) == (self.operator in ['In', 'NotIn'])
                                fieldPath: .values
                                message: is needed for In and NotIn, and for no other
                    kubeconfigSecretRef:
                      description: Any cluster, by a cluster-admin's kubeconfig with everything embedded.
                      type: object
                      properties:
                        namespace:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        key:
                          description: "`kubeconfig` when unset."
                          type: string
                          minLength: 1
                      required:
                        - namespace
                        - name
                    server:
                      description: Where the hub or its agents reach the member, if not as in its kubeconfig.
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: isURL(self) && url(self).getScheme() == 'https'
                          message: must be an address such as https://HOST:PORT
                  x-kubernetes-validations:
                    - rule: "[has(self.name), has(self.selector), has(self.kubeconfigSecretRef)].exists_one(it, it)"
                      message: needs exactly one of name, selector and kubeconfigSecretRef
                    - rule: '(has(self.name) ? self.name : "") == (has(oldSelf.name) ? oldSelf.name : "")'
                      fieldPath: .name
                      message: cannot be changed after creation; keep the old value, or create a new object
                    - rule: has(self.selector) == has(oldSelf.selector)
                      fieldPath: .selector
                      message: cannot be added or removed; create a new Membership
                    - rule: "!(has(self.selector) && has(self.server))"
                      fieldPath: .server
                      message: would be the address of every member; remove it
                clusterName:
                  description: "The member's name in the hub. When unset: the plane's, or else this Membership's."
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                mode:
                  description: "Karmada: `Push`, the default, or `Pull`, with karmada-agent. OCM: agents run in the host (`Detached`) or in the member (`Default`)."
                  type: string
                  enum:
                    - Push
                    - Pull
                    - Detached
                    - Default
                labels:
                  description: For the member's Cluster or ManagedCluster.
                  type: object
                  additionalProperties:
                    type: string
                    maxLength: 63
                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                region:
                  description: Karmada only.
                  type: string
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                zones:
                  description: Karmada only.
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 63
                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                taints:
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
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      effect:
                        type: string
                        enum:
                          - NoSchedule
                          - NoExecute
                          - NoSelect
                          - PreferNoSelect
                          - NoSelectIfNew
                        description: The first two are Karmada's, and the others OCM's.
                    required:
                      - key
                      - effect
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - key
                    - effect
                onRemoval:
                  description: What happens to the workloads on the member when this, the hub, or the ControlPlane of an adopted member is deleted. `Delete` when unset.
                  type: string
                  enum:
                    - Delete
                    - Keep
                deletionGracePeriod:
                  description: How long a removal waits for a side that does not answer. With `0s` the member is not waited for. `5m` when unset.
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,6}[hms])+$') && duration(self) >= duration('0s') && duration(self) <= duration('8760h')
                      message: must be a time from 0s to 8760h, in hours, minutes and seconds, such as 1h30m
              required:
                - hub
                - member
              x-kubernetes-validations:
                - rule: '(has(self.clusterName) ? self.clusterName : "") == (has(oldSelf.clusterName) ? oldSelf.clusterName : "")'
                  fieldPath: .clusterName
                  message: cannot be changed after creation; keep the old value, or create a new object
                - rule: '(has(self.mode) ? self.mode : "") == (has(oldSelf.mode) ? oldSelf.mode : "")'
                  fieldPath: .mode
                  message: cannot be changed after creation; keep the old value, or create a new object
                - rule: "!(has(self.member.selector) && has(self.clusterName))"
                  fieldPath: .clusterName
                  message: would be the name of every member; remove it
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
                members:
                  description: "With a selector: the planes that it has chosen."
                  type: array
                  items:
                    type: string
          required:
            - spec
