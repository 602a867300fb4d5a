# An event hub that archives to blob storage. The account's and the namespace's names must be free in all of Azure.
apiVersion: azure.microsoft.com/v1alpha1
kind: ResourceGroup
metadata:
  name: events
spec:
  location: westus2
---
apiVersion: azure.microsoft.com/v1alpha1
kind: StorageAccount
metadata:
  name: eventsarchive
spec:
  resourceGroup: events
---
apiVersion: azure.microsoft.com/v1alpha2
kind: BlobContainer
metadata:
  name: orders
spec:
  location: westus2
  resourceGroup: events
  accountName: eventsarchive
---
apiVersion: azure.microsoft.com/v1alpha1
kind: EventhubNamespace
metadata:
  name: events-sample
spec:
  location: westus2
  resourceGroup: events
---
apiVersion: azure.microsoft.com/v1alpha1
kind: Eventhub
metadata:
  name: orders
spec:
  location: westus2
  resourceGroup: events
  namespace: events-sample
  properties:
    partitionCount: 2
    captureDescription:
      enabled: true
      destination:
        blobContainer: orders
        storageAccount:
          accountName: eventsarchive
---
apiVersion: azure.microsoft.com/v1alpha1
kind: ConsumerGroup
metadata:
  name: billing
spec:
  resourceGroup: events
  namespace: events-sample
  eventHub: orders
