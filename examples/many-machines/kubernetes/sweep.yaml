# A sweep as an Indexed Job, for Kubernetes 1.33 or later. It needs:
#   - in place of YOUR_IMAGE, an image with `sh`, `simulate`, and your scenarios in its working directory
#   - an empty ReadWriteMany claim named sweep-results
#
#     kubectl apply -f sweep.yaml
#     kubectl get job sweep --watch       # until it is Complete or Failed
#     kubectl apply -f merge.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # An evicted pod starts again without using up a retry.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # Bad input is bad in every partition, every time.
      - action: FailJob
        onExitCodes:
          operator: In
          values: [2]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: sweep
          image: YOUR_IMAGE
          command:
            - sh
            - -c
            - |
              k=$((JOB_COMPLETION_INDEX + 1))
              simulate sweep "$SCENARIO" --seeds "$SEEDS" --jobs 1 --partition "$k/$PARTITIONS" --out "$RESULTS/parts/$k"
              status=$?
              # Status 1 says that runs failed, which a retry would only repeat. The merge gives the verdict.
              exit $((status == 1 ? 0 : status))
          env:
            - { name: SCENARIO, value: scenarios/chaos/everything.toml }
            - { name: SEEDS, value: "10000" }
            - { name: PARTITIONS, value: "4" } # the same as `completions`
            - { name: RESULTS, value: /results }
          resources:
            requests: { cpu: "1", memory: 256Mi }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: sweep-results }
