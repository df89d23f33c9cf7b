package main

import (
	"encoding/json"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	namespace        = "fleet"
	appliedPlacement = util.PolicyPlacementAnnotation
)

// memo is the part of a ResourceBinding that only the scheduler writes. fleetsim's hub stores it with the demand.
type memo struct {
	Annotations map[string]string                  `json:"annotations"`
	Status      workv1alpha2.ResourceBindingStatus `json:"status"`
	// ObservedSpec is the checksum of the spec that had the observed generation, so that generations survive a restart.
	ObservedSpec uint32 `json:"observed_spec"`
	// Rebalances counts those that have been served.
	Rebalances int `json:"rebalances"`
}

// workload is one demand, and what an API server would know of its ResourceBinding.
type workload struct {
	demand *demand
	// binding is what the scheduler was last shown.
	binding *workv1alpha2.ResourceBinding
	// first stands in for the demand's memo until it has one. stored is the hub's, which the demand shows late.
	first, stored memo
	generation    int64
	checksum      uint32
	rebalances    int
	rebalancedAt  *metav1.Time
	// awaitsResult is whether a result has been written, and the generation that it makes has not been shown yet.
	awaitsResult bool
}

// wholeSecond is the present time as an API server stores it.
func wholeSecond() time.Time {
	return time.Now().Truncate(time.Second)
}

func bindingMeta(name string, generation int64) metav1.ObjectMeta {
	labels := map[string]string{policyv1alpha1.PropagationPolicyPermanentIDLabel: name}
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Generation: generation, Labels: labels}
}

func newWorkload(d *demand) *workload {
	w := &workload{}
	if placed := d.OwnKeys.Placed; d.Memo != nil {
		w.first = *d.Memo
	} else if placed != nil {
		// It ran before the story began, so an earlier scheduler has left its marks.
		w.first.Status = workv1alpha2.ResourceBindingStatus{
			SchedulerObservedGeneration:   1,
			SchedulerObservedAffinityName: placed.Affinity,
			LastScheduledTime:             &metav1.Time{Time: wholeSecond().Add(-time.Minute)},
			Conditions:                    []metav1.Condition{{Type: workv1alpha2.Scheduled, Status: metav1.ConditionTrue}},
		}
		if !placed.IsEdited {
			w.first.Annotations = map[string]string{appliedPlacement: string(marshal(toPlacement(d)))}
			w.first.ObservedSpec = checksum(d, toSpec(d), nil)
		}
	}
	w.stored, w.rebalances = w.first, w.first.Rebalances
	w.generation, w.checksum = w.first.Status.SchedulerObservedGeneration, w.first.ObservedSpec
	return w
}

// checksum covers all that raises the generation. A drain is an edit of the policies that use the cluster.
func checksum(d *demand, spec workv1alpha2.ResourceBindingSpec, drainedInUse []string) uint32 {
	return crc32.ChecksumIEEE(marshal([]any{spec, d.Touches, d.Rebalances, drainedInUse}))
}

// build makes the binding anew from the demand.
func (w *workload) build(name string, drained []string) {
	d, spec := w.demand, toSpec(w.demand)
	var inUse, unused []string
	for _, cluster := range drained {
		if spec.TargetContains(cluster) {
			inUse = append(inUse, cluster)
		} else {
			unused = append(unused, cluster)
		}
	}
	if sum := checksum(d, spec, inUse); sum != w.checksum {
		w.generation, w.checksum, w.awaitsResult = w.generation+1, sum, false
	}
	if d.Rebalances > w.rebalances {
		w.rebalances, w.rebalancedAt = d.Rebalances, &metav1.Time{Time: wholeSecond()}
	}
	spec.RescheduleTriggeredAt = w.rebalancedAt
	excludeDrained(spec.Placement, drained)

	shown := w.first
	if d.Memo != nil {
		shown = *d.Memo
	}
	w.binding = &workv1alpha2.ResourceBinding{ObjectMeta: bindingMeta(name, w.generation), Spec: spec, Status: *shown.Status.DeepCopy()}
	w.binding.Status.AggregatedStatus = aggregatedStatus(d)
	w.binding.Annotations = maps.Clone(shown.Annotations)
	if text := shown.Annotations[appliedPlacement]; text != "" && (drained != nil || strings.Contains(text, drainMark)) {
		var applied policyv1alpha1.Placement
		must(json.Unmarshal([]byte(text), &applied))
		excludeDrained(&applied, unused)
		w.binding.Annotations[appliedPlacement] = string(marshal(applied))
	}
}

func toSpec(d *demand) workv1alpha2.ResourceBindingSpec {
	spec := workv1alpha2.ResourceBindingSpec{
		Resource:         workv1alpha2.ObjectReference{APIVersion: workloadGroup, Kind: kindOf(d), Namespace: namespace, Name: d.Name, UID: types.UID(d.OwnKeys.UID)},
		Replicas:         d.Replicas,
		Placement:        toPlacement(d),
		SchedulePriority: &workv1alpha2.SchedulePriority{Priority: d.OwnKeys.Priority},
	}
	requests := corev1.ResourceList{}
	for name, millis := range d.Resources {
		if name != string(corev1.ResourcePods) {
			requests[corev1.ResourceName(name)] = quantity(millis)
		}
	}
	if len(requests) > 0 {
		spec.ReplicaRequirements = &workv1alpha2.ReplicaRequirements{ResourceRequest: requests}
	}
	for _, b := range d.Bindings {
		switch b.Phase {
		case "live":
			spec.Clusters = append(spec.Clusters, workv1alpha2.TargetCluster{Name: b.Target, Replicas: b.Replicas})
		case "unscheduled", "acknowledged":
			spec.GracefulEvictionTasks = append(spec.GracefulEvictionTasks, workv1alpha2.GracefulEvictionTask{FromCluster: b.Target, Replicas: &b.Replicas})
		}
	}
	sortByName(spec.Clusters)
	return spec
}

func sortByName(clusters []workv1alpha2.TargetCluster) {
	slices.SortFunc(clusters, func(a, b workv1alpha2.TargetCluster) int { return strings.Compare(a.Name, b.Name) })
}

func aggregatedStatus(d *demand) []workv1alpha2.AggregatedStatusItem {
	var items []workv1alpha2.AggregatedStatusItem
	for _, b := range d.Bindings {
		item := workv1alpha2.AggregatedStatusItem{ClusterName: b.Target, Applied: true, Health: workv1alpha2.ResourceUnhealthy}
		if b.Running >= b.Replicas {
			item.Health = workv1alpha2.ResourceHealthy
		}
		if b.Phase != "deleting" {
			items = append(items, item)
		}
	}
	return items
}
