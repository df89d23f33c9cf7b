apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: a, labels: {release: 1.10, spot: true}}
spec: {apiEndpoint: "https://hub.invalid:6443"}
status: {resourceSummary: {allocatable: {cpu: 10}, allocated: {cpu: 5}}}
---
apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata: {name: web-deployment, namespace: shop}
spec:
  resource: {apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
  replicas: 3
  replicaRequirements: {resourceRequest: {cpu: 1}}
  clusters: [{name: a, replicas: 3}]
  placement: {clusterAffinity: {labelSelector: {matchLabels: {release: 1.10}}}}
