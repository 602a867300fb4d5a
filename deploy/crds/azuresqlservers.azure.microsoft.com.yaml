# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuresqlservers.azure.microsoft.com
  annotations:
    planeyard.dev/schema: c4069622d084db176cb8c3d302c86718
    planeyard.dev/release: 0.1.0
spec:
  group: azure.microsoft.com
  scope: Namespaced
  names:
    kind: AzureSqlServer
    listKind: AzureSqlServerList
    plural: azuresqlservers
    singular: azuresqlserver
    shortNames:
      - asqls
    categories:
      - azure
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Provisioned
          type: string
          jsonPath: .status.provisioned
        - name: Message
          type: string
          jsonPath: .status.message
      schema:
        openAPIV3Schema:
          type: object
          description: An Azure SQL server, with a generated administrator's login. Its name must be unique in all of Azure.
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
                location:
                  type: string
                  minLength: 1
                  description: The region, such as `westus2`.
                resourceGroup:
                  type: string
                  minLength: 1
                  maxLength: 90
                  pattern: ^[-\w.()]*[-\w()]$
                  description: The resource group that holds it.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed after creation; keep the old value, or create a new object
                subscriptionId:
                  type: string
                  maxLength: 36
                  pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                  description: In place of `AZURE_SUBSCRIPTION_ID`.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed after creation; keep the old value, or create a new object
                keyVaultToStoreSecrets:
                  description: A Key Vault for the credentials, in place of a Secret. Its URL must be in `--allow-urls`.
                  type: string
                  minLength: 3
                  maxLength: 24
                  pattern: ^[a-zA-Z](-?[a-zA-Z0-9])+$
              required:
                - location
                - resourceGroup
              x-kubernetes-validations:
                - rule: has(self.subscriptionId) == has(oldSelf.subscriptionId)
                  message: cannot be added or removed after creation; leave it as it was, or create a new object
                  fieldPath: .subscriptionId
            status:
              type: object
              properties:
                provisioning:
                  description: A create or an update is under way, or waits for its turn.
                  type: boolean
                provisioned:
                  description: Azure has finished applying this spec.
                  type: boolean
                failedProvisioning:
                  description: Azure refused this spec for good. Nothing is sent until it changes.
                  type: boolean
                state:
                  description: "`Waiting`, `Creating`, `Updating`, `Succeeded`, `Failed` or `Deleting`."
                  type: string
                message:
                  description: "`successfully provisioned`, or what is awaited or wrong."
                  type: string
                resourceId:
                  description: The resource's ID in Azure.
                  type: string
                pollingUrl:
                  description: The running operation.
                  type: string
                pollingUrlKind:
                  description: "`CreateOrUpdate` or `Delete`."
                  type: string
                specHash:
                  description: A digest of the spec and the labels that this status describes.
                  type: string
                containsUpdate:
                  description: The work under way changes a resource that exists.
                  type: boolean
                requested:
                  description: When work on this spec began.
                  type: string
                  format: date-time
                completed:
                  description: When it ended.
                  type: string
                  format: date-time
                flattenedSecrets:
                  description: Only kinds that planeyard does not serve set it.
                  type: boolean
                output:
                  description: Only kinds that planeyard does not serve set it.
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
                  description: The operator's memory. Do not edit it.
                  type: object
                  properties:
                    formatVersion:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    claimed:
                      description: Azure may hold this resource, so deletion must ask it.
                      type: boolean
                    sentAt:
                      description: When a create was sent whose resource has not been seen yet.
                      type: string
                      format: date-time
                    sentFor:
                      description: The `specHash` of the last write to Azure.
                      type: string
                    running:
                      description: What the operation at `pollingUrl` applies.
                      type: object
                      properties:
                        piece:
                          type: string
                        digest:
                          type: string
                      required:
                        - piece
                        - digest
                    applied:
                      description: A digest of what Azure last took, for the resource and each of its sub-resources.
                      type: object
                      additionalProperties:
                        type: string
                    tags:
                      description: The tags that came from labels.
                      type: array
                      items:
                        type: string
                    managed:
                      description: The settings that the spec has held, which are reset when it drops them.
                      type: array
                      items:
                        type: string
                    secret:
                      description: Where the credentials are.
                      type: object
                      properties:
                        name:
                          type: string
                        vault:
                          type: string
                      required:
                        - name
                  required:
                    - formatVersion
          required:
            - spec
          x-kubernetes-validations:
            - rule: oldSelf.hasValue() || (size(self.metadata.name) >= 1 && size(self.metadata.name) <= 63 && self.metadata.name.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'))
              optionalOldSelf: true
              fieldPath: .metadata.name
              message: Azure takes 1 to 63 lower-case letters, digits and inner hyphens; choose another name
    - name: v1alpha1
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Provisioned
          type: string
          jsonPath: .status.provisioned
        - name: Message
          type: string
          jsonPath: .status.message
      schema:
        openAPIV3Schema:
          type: object
          description: An Azure SQL server, with a generated administrator's login. Its name must be unique in all of Azure.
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
                location:
                  type: string
                  minLength: 1
                  description: The region, such as `westus2`.
                resourcegroup:
                  type: string
                  minLength: 1
                  maxLength: 90
                  pattern: ^[-\w.()]*[-\w()]$
                  description: The resource group that holds it.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed after creation; keep the old value, or create a new object
                subscriptionId:
                  type: string
                  maxLength: 36
                  pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                  description: In place of `AZURE_SUBSCRIPTION_ID`.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed after creation; keep the old value, or create a new object
                keyVaultToStoreSecrets:
                  description: A Key Vault for the credentials, in place of a Secret. Its URL must be in `--allow-urls`.
                  type: string
                  minLength: 3
                  maxLength: 24
                  pattern: ^[a-zA-Z](-?[a-zA-Z0-9])+$
              required:
                - location
                - resourcegroup
              x-kubernetes-validations:
                - rule: has(self.subscriptionId) == has(oldSelf.subscriptionId)
                  message: cannot be added or removed after creation; leave it as it was, or create a new object
                  fieldPath: .subscriptionId
            status:
              type: object
              properties:
                provisioning:
                  description: A create or an update is under way, or waits for its turn.
                  type: boolean
                provisioned:
                  description: Azure has finished applying this spec.
                  type: boolean
                failedProvisioning:
                  description: Azure refused this spec for good. Nothing is sent until it changes.
                  type: boolean
                state:
                  description: "`Waiting`, `Creating`, `Updating`, `Succeeded`, `Failed` or `Deleting`."
                  type: string
                message:
                  description: "`successfully provisioned`, or what is awaited or wrong."
                  type: string
                resourceId:
                  description: The resource's ID in Azure.
                  type: string
                pollingUrl:
                  description: The running operation.
                  type: string
                pollingUrlKind:
                  description: "`CreateOrUpdate` or `Delete`."
                  type: string
                specHash:
                  description: A digest of the spec and the labels that this status describes.
                  type: string
                containsUpdate:
                  description: The work under way changes a resource that exists.
                  type: boolean
                requested:
                  description: When work on this spec began.
                  type: string
                  format: date-time
                completed:
                  description: When it ended.
                  type: string
                  format: date-time
                flattenedSecrets:
                  description: Only kinds that planeyard does not serve set it.
                  type: boolean
                output:
                  description: Only kinds that planeyard does not serve set it.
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
                  description: The operator's memory. Do not edit it.
                  type: object
                  properties:
                    formatVersion:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                      format: int32
                    claimed:
                      description: Azure may hold this resource, so deletion must ask it.
                      type: boolean
                    sentAt:
                      description: When a create was sent whose resource has not been seen yet.
                      type: string
                      format: date-time
                    sentFor:
                      description: The `specHash` of the last write to Azure.
                      type: string
                    running:
                      description: What the operation at `pollingUrl` applies.
                      type: object
                      properties:
                        piece:
                          type: string
                        digest:
                          type: string
                      required:
                        - piece
                        - digest
                    applied:
                      description: A digest of what Azure last took, for the resource and each of its sub-resources.
                      type: object
                      additionalProperties:
                        type: string
                    tags:
                      description: The tags that came from labels.
                      type: array
                      items:
                        type: string
                    managed:
                      description: The settings that the spec has held, which are reset when it drops them.
                      type: array
                      items:
                        type: string
                    secret:
                      description: Where the credentials are.
                      type: object
                      properties:
                        name:
                          type: string
                        vault:
                          type: string
                      required:
                        - name
                  required:
                    - formatVersion
          required:
            - spec
          x-kubernetes-validations:
            - rule: oldSelf.hasValue() || (size(self.metadata.name) >= 1 && size(self.metadata.name) <= 63 && self.metadata.name.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'))
              optionalOldSelf: true
              fieldPath: .metadata.name
              message: Azure takes 1 to 63 lower-case letters, digits and inner hyphens; choose another name
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          namespace: planeyard-system
          name: planeyard
          port: 443
          path: /convert
      conversionReviewVersions:
        - v1
