# Written by "npm run generate". Do not edit.
apiVersion: v2
name: planeyard
description: Kubernetes control planes on demand, as pods in a cluster or as processes on a laptop
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
