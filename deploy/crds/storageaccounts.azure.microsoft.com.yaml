# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: storageaccounts.azure.microsoft.com
  annotations:
    planeyard.dev/schema: 3aa4a5619672eed6f9f45b92d87e9940
    planeyard.dev/release: 0.1.0
spec:
  group: azure.microsoft.com
  scope: Namespaced
  names:
    kind: StorageAccount
    listKind: StorageAccountList
    plural: storageaccounts
    singular: storageaccount
    shortNames:
      - sacct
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
          description: A storage account, whose keys go to a Secret. Its name must be unique in all of Azure.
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
                resourceGroup:
                  type: string
                  minLength: 1
                  maxLength: 90
                  pattern: ^[-\w.()]*[-\w()]$
                  description: The resource group that holds it.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed after creation; keep the old value, or create a new object
                location:
                  description: The region. `AZURE_LOCATION_DEFAULT` by default.
                  type: string
                  minLength: 1
                sku:
                  type: object
                  properties:
                    name:
                      description: "`Standard_LRS` by default."
                      type: string
                      enum:
                        - Standard_LRS
                        - Standard_GRS
                        - Standard_RAGRS
                        - Standard_ZRS
                        - Standard_GZRS
                        - Standard_RAGZRS
                        - Premium_LRS
                        - Premium_ZRS
                kind:
                  description: "`StorageV2` by default."
                  type: string
                  enum:
                    - Storage
                    - StorageV2
                    - BlobStorage
                    - BlockBlobStorage
                    - FileStorage
                accessTier:
                  description: "`Hot` by default."
                  type: string
                  enum:
                    - Hot
                    - Cool
                supportsHttpsTrafficOnly:
                  description: True by default.
                  type: boolean
                allowBlobPublicAccess:
                  description: Lets containers have an `accessLevel` other than `None`, which Azure forbids on a new account.
                  type: boolean
                dataLakeEnabled:
                  description: A hierarchical namespace. Azure fixes it at creation.
                  type: boolean
                networkRule:
                  description: Who may connect.
                  type: object
                  properties:
                    bypass:
                      description: "What passes despite the rules: `AzureServices`, the default, or `None`."
                      type: string
                    defaultAction:
                      description: For traffic that no rule matches. `Deny` by default.
                      type: string
                      enum:
                        - Allow
                        - Deny
                        - allow
                        - deny
                    ipRules:
                      type: array
                      items:
                        type: object
                        properties:
                          ipAddressOrRange:
                            type: string
                        required:
                          - ipAddressOrRange
                    virtualNetworkRules:
                      type: array
                      items:
                        type: object
                        properties:
                          subnetId:
                            type: string
                        required:
                          - subnetId
              required:
                - resourceGroup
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
            output:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              maxProperties: 0
              description: Must be empty. Clients written in Go send it so; the keys are in the account's Secret.
            additionalResources:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              maxProperties: 0
              description: Must be empty. Clients written in Go send it so; the keys are in the account's Secret.
          required:
            - spec
          x-kubernetes-validations:
            - rule: oldSelf.hasValue() || (size(self.metadata.name) >= 3 && size(self.metadata.name) <= 24 && self.metadata.name.matches(r'^[a-z0-9]+$'))
              optionalOldSelf: true
              fieldPath: .metadata.name
              message: Azure takes 3 to 24 lower-case letters and digits; choose another name
