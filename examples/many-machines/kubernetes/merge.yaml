# Joins the partitions once the Job in sweep.yaml has ended. This Job completes only if the sweep passed.
#
#     kubectl logs --follow job/sweep-merge
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep-merge
spec:
  backoffLimit: 2
  podFailurePolicy:
    rules:
      # Runs failed, or a partition is missing. A retry would say the same.
      - action: FailJob
        onExitCodes:
          operator: In
          values: [1, 2]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: merge
          image: YOUR_IMAGE
          command:
            - sh
            - -c
            - exec simulate merge "$RESULTS"/parts/* --out "$RESULTS/report"
          env:
            - { name: RESULTS, value: /results }
          resources:
            requests: { cpu: "1", memory: 256Mi }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: sweep-results }
