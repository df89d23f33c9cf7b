# An invented Karmada hub, in the shape that this prints, with most bookkeeping trimmed:
#   kubectl get clusters,propagationpolicies,clusterpropagationpolicies,resourcebindings,deployments -A -o yaml
apiVersion: v1
items:
- apiVersion: cluster.karmada.io/v1alpha1
  kind: Cluster
  metadata:
    labels: {env: prod}
    name: ap-1
  spec: {region: ap-south, syncMode: Push}
  status:
    apiEnablements:
    - groupVersion: apps/v1
      resources:
      - {kind: Deployment, name: deployments}
    conditions:
    - {reason: ClusterReady, status: "True", type: Ready}
    resourceSummary:
      allocatable: {cpu: "40", memory: 160Gi, pods: "550"}
      allocated: {cpu: "24", memory: 62Gi, pods: "32"}
- apiVersion: cluster.karmada.io/v1alpha1
  kind: Cluster
  metadata:
    labels: {env: prod}
    name: ap-2
  spec: {region: ap-south, syncMode: Push}
  status:
    apiEnablements:
    - groupVersion: apps/v1
      resources:
      - {kind: Deployment, name: deployments}
    conditions:
    - {reason: ClusterReady, status: "True", type: Ready}
    resourceSummary:
      allocatable: {cpu: "40", memory: 160Gi, pods: "550"}
      allocated: {cpu: "24", memory: 62Gi, pods: "32"}
- apiVersion: cluster.karmada.io/v1alpha1
  kind: Cluster
  metadata:
    labels: {env: prod}
    name: eu-1
  spec: {region: eu-west, syncMode: Push}
  status:
    apiEnablements:
    - groupVersion: apps/v1
      resources:
      - {kind: Deployment, name: deployments}
    conditions:
    - {reason: ClusterReady, status: "True", type: Ready}
    resourceSummary:
      allocatable: {cpu: "64", memory: 256Gi, pods: "880"}
      allocated: {cpu: "54", memory: 130Gi, pods: "57"}
- apiVersion: cluster.karmada.io/v1alpha1
  kind: Cluster
  metadata:
    labels: {env: prod}
    name: eu-2
  spec: {region: eu-west, syncMode: Push}
  status:
    apiEnablements:
    - groupVersion: apps/v1
      resources:
      - {kind: Deployment, name: deployments}
    conditions:
    - {reason: ClusterReady, status: "True", type: Ready}
    resourceSummary:
      allocatable: {cpu: "64", memory: 256Gi, pods: "880"}
      allocated: {cpu: "38", memory: 94Gi, pods: "45"}
- apiVersion: cluster.karmada.io/v1alpha1
  kind: Cluster
  metadata:
    labels: {env: prod}
    name: us-1
  spec: {region: us-east, syncMode: Push}
  status:
    apiEnablements:
    - groupVersion: apps/v1
      resources:
      - {kind: Deployment, name: deployments}
    conditions:
    - {reason: ClusterReady, status: "True", type: Ready}
    resourceSummary:
      allocatable: {cpu: "48", memory: 192Gi, pods: "660"}
      allocated: {cpu: "44", memory: 110Gi, pods: "54"}
- apiVersion: cluster.karmada.io/v1alpha1
  kind: Cluster
  metadata:
    labels: {env: prod}
    name: us-2
  spec: {region: us-east, syncMode: Push}
  status:
    apiEnablements:
    - groupVersion: apps/v1
      resources:
      - {kind: Deployment, name: deployments}
    conditions:
    - {reason: ClusterReady, status: "True", type: Ready}
    resourceSummary:
      allocatable: {cpu: "48", memory: 192Gi, pods: "660"}
      allocated: {cpu: "44", memory: 110Gi, pods: "54"}
- apiVersion: policy.karmada.io/v1alpha1
  kind: PropagationPolicy
  metadata: {name: eu-and-us, namespace: pay}
  spec:
    placement:
      clusterAffinity:
        fieldSelector:
          matchExpressions:
          - {key: region, operator: In, values: [eu-west, us-east]}
      replicaScheduling:
        replicaDivisionPreference: Weighted
        replicaSchedulingType: Divided
    propagateDeps: true
    resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: api, namespace: pay}
- apiVersion: policy.karmada.io/v1alpha1
  kind: PropagationPolicy
  metadata: {name: by-free-room, namespace: shop}
  spec:
    placement:
      clusterAffinity:
        labelSelector:
          matchLabels: {env: prod}
      replicaScheduling:
        replicaDivisionPreference: Weighted
        replicaSchedulingType: Divided
        weightPreference: {dynamicWeight: AvailableReplicas}
    resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: web, namespace: shop}
    - {apiVersion: apps/v1, kind: Deployment, name: search, namespace: shop}
- apiVersion: work.karmada.io/v1alpha2
  kind: ResourceBinding
  metadata: {name: api-deployment, namespace: pay}
  spec:
    clusters:
    - {name: eu-1, replicas: 2}
    - {name: eu-2, replicas: 2}
    - {name: us-1, replicas: 2}
    - {name: us-2, replicas: 2}
    placement:
      clusterAffinity:
        fieldSelector:
          matchExpressions:
          - {key: region, operator: In, values: [eu-west, us-east]}
      replicaScheduling:
        replicaDivisionPreference: Weighted
        replicaSchedulingType: Divided
    replicaRequirements:
      resourceRequest: {cpu: "1", memory: 2Gi}
    replicas: 8
    resource: {apiVersion: apps/v1, kind: Deployment, name: api, namespace: pay}
- apiVersion: work.karmada.io/v1alpha2
  kind: ResourceBinding
  metadata: {name: search-deployment, namespace: shop}
  spec:
    clusters:
    - {name: ap-1, replicas: 1}
    - {name: ap-2, replicas: 1}
    - {name: eu-1, replicas: 4}
    - {name: eu-2, replicas: 2}
    - {name: us-1, replicas: 2}
    - {name: us-2, replicas: 2}
    placement:
      clusterAffinity:
        labelSelector:
          matchLabels: {env: prod}
      replicaScheduling:
        replicaDivisionPreference: Weighted
        replicaSchedulingType: Divided
        weightPreference: {dynamicWeight: AvailableReplicas}
    replicaRequirements:
      resourceRequest: {cpu: "4", memory: 8Gi}
    replicas: 12
    resource: {apiVersion: apps/v1, kind: Deployment, name: search, namespace: shop}
- apiVersion: work.karmada.io/v1alpha2
  kind: ResourceBinding
  metadata: {name: web-deployment, namespace: shop}
  spec:
    clusters:
    - {name: ap-1, replicas: 3}
    - {name: ap-2, replicas: 3}
    - {name: eu-1, replicas: 7}
    - {name: eu-2, replicas: 5}
    - {name: us-1, replicas: 6}
    - {name: us-2, replicas: 6}
    placement:
      clusterAffinity:
        labelSelector:
          matchLabels: {env: prod}
      replicaScheduling:
        replicaDivisionPreference: Weighted
        replicaSchedulingType: Divided
        weightPreference: {dynamicWeight: AvailableReplicas}
    replicaRequirements:
      resourceRequest: {cpu: "2", memory: 4Gi}
    replicas: 30
    resource: {apiVersion: apps/v1, kind: Deployment, name: web, namespace: shop}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api, namespace: pay}
  spec:
    replicas: 8
    selector:
      matchLabels: {app: api}
    template:
      metadata:
        labels: {app: api}
      spec:
        containers:
        - image: pay/api:1.0
          name: api
          resources:
            requests: {cpu: "1", memory: 2Gi}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: search, namespace: shop}
  spec:
    replicas: 12
    selector:
      matchLabels: {app: search}
    template:
      metadata:
        labels: {app: search}
      spec:
        containers:
        - image: shop/search:1.0
          name: search
          resources:
            requests: {cpu: "4", memory: 8Gi}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop}
  spec:
    replicas: 30
    selector:
      matchLabels: {app: web}
    template:
      metadata:
        labels: {app: web}
      spec:
        containers:
        - image: shop/web:1.0
          name: web
          resources:
            requests: {cpu: "2", memory: 4Gi}
kind: List
metadata:
  resourceVersion: ""
