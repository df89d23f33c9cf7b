package main

import (
	"maps"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Karmada adds up the room of all clusters in 32 bits, which 2,000 clusters of this size still fit.
	unlimitedPods  = 1_000_000
	unlimitedUnits = 1 << 52
	// Every workload is of this API group.
	workloadGroup = "fleetsim/v1"
)

// toCluster leaves out the generation and the deletion timestamp.
func toCluster(t *target, run start, kinds map[string][]string) *clusterv1alpha1.Cluster {
	cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: t.Name, Labels: t.Labels}}
	spec := &cluster.Spec
	spec.SyncMode, spec.Region, spec.Provider = clusterv1alpha1.Push, t.Labels["region"], t.Labels["provider"]
	if zones := t.Labels["zone"]; zones != "" {
		spec.Zones = strings.Split(zones, ",")
	}
	spec.Taints = taints(t, run)

	ready := metav1.Condition{Type: clusterv1alpha1.ClusterConditionReady, Status: metav1.ConditionFalse}
	if t.Ready {
		ready.Status = metav1.ConditionTrue
	}
	complete := metav1.Condition{Type: clusterv1alpha1.ClusterConditionCompleteAPIEnablements, Status: metav1.ConditionTrue}
	cluster.Status.Conditions = []metav1.Condition{ready, complete}
	cluster.Status.APIEnablements = enablements(t, kinds)

	summary := summary(t, run.Resources)
	for grade, model := range t.OwnKeys.Models {
		var ranges []clusterv1alpha1.ResourceModelRange
		for _, name := range slices.Sorted(maps.Keys(model.Free)) {
			ranges = append(ranges, clusterv1alpha1.ResourceModelRange{Name: corev1.ResourceName(name), Min: quantity(model.Free[name])})
		}
		spec.ResourceModels = append(spec.ResourceModels, clusterv1alpha1.ResourceModel{Grade: uint(grade), Ranges: ranges})
		summary.AllocatableModelings = append(summary.AllocatableModelings, clusterv1alpha1.AllocatableModeling{Grade: uint(grade), Count: model.Nodes})
	}
	cluster.Status.ResourceSummary = summary
	return cluster
}

func taints(t *target, run start) []corev1.Taint {
	var all []corev1.Taint
	for _, taint := range t.Taints {
		all = append(all, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
	}
	imply := func(holds bool, key string, effect corev1.TaintEffect) {
		if taint := (corev1.Taint{Key: key, Effect: effect}); holds && !slices.Contains(all, taint) {
			all = append(all, taint)
		}
	}
	imply(!t.Ready, clusterv1alpha1.TaintClusterNotReady, corev1.TaintEffectNoSchedule)
	imply(t.Cordoned, clusterv1alpha1.TaintClusterUnscheduler, corev1.TaintEffectNoSchedule)
	imply(t.Draining && run.OwnKeys.Failover, "drain", corev1.TaintEffectNoExecute)
	return all
}

func summary(t *target, resources []string) *clusterv1alpha1.ResourceSummary {
	s := &clusterv1alpha1.ResourceSummary{Allocatable: corev1.ResourceList{}, Allocated: corev1.ResourceList{}, Allocating: corev1.ResourceList{}}
	for _, name := range resources {
		key := corev1.ResourceName(name)
		switch limit, isLimited := t.Capacity[name]; {
		case isLimited:
			s.Allocatable[key], s.Allocated[key], s.Allocating[key] = quantity(limit), quantity(t.Reported[name]), quantity(t.Pending[name])
		case key == corev1.ResourcePods:
			s.Allocatable[key] = *resource.NewQuantity(unlimitedPods, resource.DecimalSI)
		default:
			s.Allocatable[key] = *resource.NewQuantity(unlimitedUnits, resource.DecimalSI)
		}
	}
	return s
}

func quantity(millis int64) resource.Quantity {
	return *resource.NewMilliQuantity(millis, resource.DecimalSI)
}

// kindOf names the set of APIs that the workload needs, since a binding is of a single kind.
func kindOf(d *demand) string {
	return "Workload" + string(marshal(d.APIs))
}

func enablements(t *target, kinds map[string][]string) []clusterv1alpha1.APIEnablement {
	isMissing := func(api string) bool { return t.APIs != nil && !slices.Contains(t.APIs, api) }
	served := clusterv1alpha1.APIEnablement{GroupVersion: workloadGroup}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if !slices.ContainsFunc(kinds[kind], isMissing) {
			served.Resources = append(served.Resources, clusterv1alpha1.APIResource{Name: kind, Kind: kind})
		}
	}
	return []clusterv1alpha1.APIEnablement{served}
}
