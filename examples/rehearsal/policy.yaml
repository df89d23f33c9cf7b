# A pull request against hub.yaml: payments leave the US.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {name: eu-and-us, namespace: pay}
spec:
  placement:
    clusterAffinity:
      fieldSelector:
        matchExpressions:
        - {key: region, operator: In, values: [eu-west]}
    replicaScheduling:
      replicaDivisionPreference: Weighted
      replicaSchedulingType: Divided
  propagateDeps: true
  resourceSelectors:
  - {apiVersion: apps/v1, kind: Deployment, name: api, namespace: pay}
