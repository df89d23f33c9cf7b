package main

import (
	"bytes"
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
)

// answeredVersion stands for the version that a write made, which fleetsim tells only by the watch.
const answeredVersion = "answered"

// mergePatch has the fields of a ResourceBinding that the scheduler may write.
type mergePatch struct {
	Metadata struct {
		Annotations     json.RawMessage `json:"annotations"`
		ResourceVersion string          `json:"resourceVersion"`
	} `json:"metadata"`
	Spec struct {
		Clusters json.RawMessage `json:"clusters"`
	} `json:"spec"`
	Status json.RawMessage `json:"status"`
}

// beginWrite turns the scheduler's merge patch into a write for fleetsim's hub.
func (w *workload) beginWrite(text []byte) write {
	var patch mergePatch
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&patch); err != nil {
		fatal("the scheduler patched a field of a binding that the adapter does not store: %v", err)
	}
	next := write{Demand: w.demand.Name, Memo: w.stored, Acknowledge: []string{}}
	next.Memo.Annotations = merged(w.stored.Annotations, patch.Metadata.Annotations)
	next.Memo.Status = merged(w.stored.Status, patch.Status)
	if version := patch.Metadata.ResourceVersion; version == w.binding.ResourceVersion {
		next.Version = w.demand.Version
	} else if version == answeredVersion {
		fatal("the scheduler sent the resourceVersion of a patch's answer, which the adapter cannot check")
	} else if version != "" {
		next.Version = "outdated"
	}
	if patch.Spec.Clusters != nil {
		var clusters []workv1alpha2.TargetCluster
		must(json.Unmarshal(patch.Spec.Clusters, &clusters))
		next.Assign, w.awaitsResult = map[string]int32{}, true
		for _, cluster := range clusters {
			next.Assign[cluster.Name] += cluster.Replicas
		}
	}
	status := &next.Memo.Status
	if status.LastScheduledTime != nil && !util.RescheduleRequired(w.rebalancedAt, status.LastScheduledTime) {
		next.Memo.Rebalances = w.rebalances
	}
	// Graceful eviction waits until the scheduler has observed the binding's latest generation.
	if status.SchedulerObservedGeneration == w.generation && !w.awaitsResult {
		next.Memo.ObservedSpec = w.checksum
		for _, task := range w.binding.Spec.GracefulEvictionTasks {
			next.Acknowledge = append(next.Acknowledge, task.FromCluster)
		}
	}
	return next
}

func (w *workload) endWrite(sent write, isStored bool) {
	if isStored {
		w.stored = sent.Memo
	} else if sent.Assign != nil {
		w.awaitsResult = false
	}
}

// after is the API server's answer to a patch that it has stored.
func (w *workload) after(sent write) *workv1alpha2.ResourceBinding {
	binding := w.binding.DeepCopy()
	binding.Annotations, binding.Status, binding.ResourceVersion = sent.Memo.Annotations, sent.Memo.Status, answeredVersion
	if sent.Assign != nil {
		binding.Spec.Clusters, binding.Generation = nil, binding.Generation+1
		for name, replicas := range sent.Assign {
			binding.Spec.Clusters = append(binding.Spec.Clusters, workv1alpha2.TargetCluster{Name: name, Replicas: replicas})
		}
		sortByName(binding.Spec.Clusters)
	}
	return binding
}

func merged[T any](value T, patch json.RawMessage) T {
	if patch == nil {
		return value
	}
	text := marshal(value)
	if string(text) == "null" {
		text = []byte("{}")
	}
	text, err := jsonpatch.MergePatch(text, patch)
	must(err)
	var result T
	must(json.Unmarshal(text, &result))
	return result
}
