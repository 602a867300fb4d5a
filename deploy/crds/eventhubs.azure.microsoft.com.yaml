# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: eventhubs.azure.microsoft.com
  annotations:
    planeyard.dev/schema: b2af718c194587a918dce56c66ebcb02
    planeyard.dev/release: 0.1.0
spec:
  group: azure.microsoft.com
  scope: Namespaced
  names:
    kind: Eventhub
    listKind: EventhubList
    plural: eventhubs
    singular: eventhub
    shortNames:
      - eh
    categories:
      - azure
  versions:
    - name: v1alpha1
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
          description: An event hub, with a rule whose keys go to a Secret.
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
                  description: Required by the API. Azure uses the parent's region.
                resourceGroup:
                  type: string
                  minLength: 1
                  maxLength: 90
                  pattern: ^[-\w.()]*[-\w()]$
                  description: The resource group that holds it.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed after creation; keep the old value, or create a new object
                namespace:
                  type: string
                  minLength: 6
                  maxLength: 50
                  pattern: ^[a-zA-Z][-a-zA-Z0-9]*[a-zA-Z0-9]$
                  description: The Event Hubs namespace that holds it.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed after creation; keep the old value, or create a new object
                authorizationRule:
                  description: The rule of this hub whose keys go to the Secret.
                  type: object
                  properties:
                    name:
                      description: "`RootManageSharedAccessKey` by default."
                      type: string
                      minLength: 1
                      maxLength: 50
                      pattern: ^[a-zA-Z0-9]([-._a-zA-Z0-9]*[a-zA-Z0-9])?$
                    rights:
                      description: "`Listen` and `Send` by default."
                      type: array
                      items:
                        type: string
                        enum:
                          - Listen
                          - Send
                          - Manage
                secretName:
                  description: Replaces the hub's name in the Secret's.
                  type: string
                  maxLength: 200
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                keyVaultToStoreSecrets:
                  description: A Key Vault for the credentials, in place of a Secret. Its URL must be in `--allow-urls`.
                  type: string
                  minLength: 3
                  maxLength: 24
                  pattern: ^[a-zA-Z](-?[a-zA-Z0-9])+$
                properties:
                  type: object
                  properties:
                    messageRetentionInDays:
                      type: integer
                      minimum: 1
                      maximum: 7
                      format: int32
                    partitionCount:
                      type: integer
                      minimum: 1
                      maximum: 32
                      format: int32
                    captureDescription:
                      description: Archives events as Avro, skipping empty archives.
                      type: object
                      properties:
                        enabled:
                          type: boolean
                        sizeLimitInBytes:
                          type: integer
                          minimum: 10485760
                          maximum: 524288000
                          format: int32
                        intervalInSeconds:
                          type: integer
                          minimum: 60
                          maximum: 900
                          format: int32
                        destination:
                          type: object
                          properties:
                            name:
                              type: string
                              enum:
                                - EventHubArchive.AzureBlockBlob
                                - EventHubArchive.AzureDataLake
                            archiveNameFormat:
                              type: string
                            blobContainer:
                              type: string
                            storageAccount:
                              type: object
                              properties:
                                resourceGroup:
                                  description: The hub's by default.
                                  type: string
                                  minLength: 1
                                  maxLength: 90
                                  pattern: ^[-\w.()]*[-\w()]$
                                accountName:
                                  type: string
                                  minLength: 3
                                  maxLength: 24
                                  pattern: ^[a-z0-9]+$
                      required:
                        - enabled
              required:
                - location
                - resourceGroup
                - namespace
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
            - rule: oldSelf.hasValue() || (size(self.metadata.name) >= 1 && size(self.metadata.name) <= 256 && self.metadata.name.matches(r'^[a-zA-Z0-9]([-._a-zA-Z0-9]*[a-zA-Z0-9])?$'))
              optionalOldSelf: true
              fieldPath: .metadata.name
              message: Azure takes 1 to 256 letters, digits, dots, hyphens and underscores, with a letter or digit at each end; choose another name
