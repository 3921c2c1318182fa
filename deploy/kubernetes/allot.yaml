# allot as a second scheduler. Build and push the image first: see docs/kubernetes.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: allot
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes, pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction, events]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # WaitForFirstConsumer: a claim's selected node, and a local volume's claimRef.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch, patch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes, storageclasses, volumeattachments]
    verbs: [list, watch]
  - apiGroups: [scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: allot
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: allot}
subjects:
  - {kind: ServiceAccount, name: allot, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: allot
  namespace: kube-system
rules:
  # patch is for the annotation that keeps the last valid policy.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [allot]
    verbs: [list, watch, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [allot]
    verbs: [get, update]
  # RBAC cannot restrict create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: allot
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: allot}
subjects:
  - {kind: ServiceAccount, name: allot, namespace: kube-system}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: allot
  namespace: kube-system
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: allot}
  template:
    metadata:
      labels: {app.kubernetes.io/name: allot}
    spec:
      serviceAccountName: allot
      priorityClassName: system-cluster-critical
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: allot}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: allot
          image: registry.invalid/allot
          args: [kubernetes, --namespace=kube-system]
          env:
            - {name: XDG_RUNTIME_DIR, value: /run/allot}  # for the socket of `allot status`
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          livenessProbe:
            exec:
              command: [allot, status]
            periodSeconds: 30
            timeoutSeconds: 15
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: runtime, mountPath: /run/allot}
      volumes:
        - name: runtime
          emptyDir: {}
