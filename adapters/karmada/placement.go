package main

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	// No cluster has this name. An empty list of names would allow every cluster.
	noCluster = "(none)"
	// In excludeClusters, the names after this one are there because of a drain.
	drainMark = "(drained)"
)

// toPlacement stops the run if a PropagationPolicy cannot say what the workload does.
func toPlacement(d *demand) *policyv1alpha1.Placement {
	if len(d.Affinity) > 1 {
		fatal("%s: Karmada has no alternatives in `affinity`; write them as one selector, or as `karmada.affinities`", d.Name)
	}
	placement := &policyv1alpha1.Placement{ReplicaScheduling: replicaScheduling(d), SpreadConstraints: spreadConstraints(d)}
	shared := append([]term{{Selector: d.Selector, Only: d.Only}}, d.Affinity...)
	for _, ordered := range d.OwnKeys.Affinities {
		first := policyv1alpha1.ClusterAffinityTerm{AffinityName: ordered.Name}
		for tier, own := range ordered.Tiers {
			if affinity := allOf(d, append(slices.Clone(shared), own)...); tier == 0 {
				first.ClusterAffinity = affinity
			} else {
				overflow := policyv1alpha1.OverflowClusterAffinity{AffinityName: fmt.Sprint(ordered.Name, "-", tier), ClusterAffinity: affinity}
				first.OverflowAffinities = append(first.OverflowAffinities, overflow)
			}
		}
		placement.ClusterAffinities = append(placement.ClusterAffinities, first)
	}
	if placement.ClusterAffinities == nil {
		placement.ClusterAffinity = unlessEmpty(allOf(d, shared...))
	}
	for _, t := range d.Tolerations {
		toleration := corev1.Toleration{Key: ptr.Deref(t.Key, ""), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffect(t.Effect)}
		if t.Value != nil {
			toleration.Operator, toleration.Value = corev1.TolerationOpEqual, *t.Value
		}
		placement.ClusterTolerations = append(placement.ClusterTolerations, toleration)
	}
	return placement
}

func unlessEmpty(affinity policyv1alpha1.ClusterAffinity) *policyv1alpha1.ClusterAffinity {
	if reflect.ValueOf(affinity).IsZero() {
		return nil
	}
	return &affinity
}

func isTopology(label string) bool {
	return label == "region" || label == "zone" || label == "provider"
}

// allOf has no list that is empty but not nil, since the scheduler compares it with what it reads back from JSON.
func allOf(d *demand, terms ...term) policyv1alpha1.ClusterAffinity {
	var affinity policyv1alpha1.ClusterAffinity
	var labels []metav1.LabelSelectorRequirement
	var fields []corev1.NodeSelectorRequirement
	for _, t := range terms {
		if len(t.Properties) > 0 {
			fatal("%s: Karmada cannot select clusters by `properties`", d.Name)
		}
		for _, r := range t.Selector {
			values := append([]string(nil), r.Values...)
			switch {
			case r.Operator == "Gt" || r.Operator == "Lt":
				fatal("%s: Karmada cannot compare the label `%s` with a number", d.Name, r.Key)
			case isTopology(r.Key):
				fields = append(fields, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: values})
			default:
				labels = append(labels, metav1.LabelSelectorRequirement{Key: r.Key, Operator: metav1.LabelSelectorOperator(r.Operator), Values: values})
			}
		}
		affinity.ExcludeClusters = append(affinity.ExcludeClusters, t.Except...)
		if t.Only != nil {
			affinity.ClusterNames = narrow(affinity.ClusterNames, t.Only)
		}
	}
	if labels != nil {
		affinity.LabelSelector = &metav1.LabelSelector{MatchExpressions: labels}
		if _, err := metav1.LabelSelectorAsSelector(affinity.LabelSelector); err != nil {
			fatal("%s: Kubernetes would refuse its selector: %v", d.Name, err)
		}
	}
	if fields != nil {
		affinity.FieldSelector = &policyv1alpha1.FieldSelector{MatchExpressions: fields}
	}
	return affinity
}

func narrow(names, only []string) []string {
	kept := slices.DeleteFunc(slices.Clone(only), func(name string) bool { return names != nil && !slices.Contains(names, name) })
	if len(kept) == 0 {
		return []string{noCluster}
	}
	return kept
}

func replicaScheduling(d *demand) *policyv1alpha1.ReplicaSchedulingStrategy {
	if d.Mode == "duplicate" {
		return &policyv1alpha1.ReplicaSchedulingStrategy{ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDuplicated}
	}
	strategy := &policyv1alpha1.ReplicaSchedulingStrategy{
		ReplicaSchedulingType:     policyv1alpha1.ReplicaSchedulingTypeDivided,
		ReplicaDivisionPreference: policyv1alpha1.ReplicaDivisionPreferenceWeighted,
	}
	switch d.OwnKeys.Strategy {
	case "aggregated":
		strategy.ReplicaDivisionPreference = policyv1alpha1.ReplicaDivisionPreferenceAggregated
	case "dynamic_weight":
		strategy.WeightPreference = &policyv1alpha1.ClusterPreferences{DynamicWeight: policyv1alpha1.DynamicWeightByAvailableReplicas}
	default:
		if d.OwnKeys.Weights != nil || len(d.Weights) > 0 {
			strategy.WeightPreference = &policyv1alpha1.ClusterPreferences{StaticWeightList: staticWeights(d)}
		}
	}
	return strategy
}

func staticWeights(d *demand) []policyv1alpha1.StaticClusterWeight {
	var weights []policyv1alpha1.StaticClusterWeight
	for _, own := range d.OwnKeys.Weights {
		weights = append(weights, policyv1alpha1.StaticClusterWeight{TargetCluster: allOf(d, own.Term), Weight: own.Weight})
	}
	for _, name := range slices.Sorted(maps.Keys(d.Weights)) {
		weights = append(weights, policyv1alpha1.StaticClusterWeight{TargetCluster: allOf(d, term{Only: []string{name}}), Weight: d.Weights[name]})
	}
	return weights
}

// spreadConstraints leaves MinGroups at 0 for a spread by region that has no `min`. The algorithm fills that in.
func spreadConstraints(d *demand) []policyv1alpha1.SpreadConstraint {
	clusters := policyv1alpha1.SpreadConstraint{SpreadByField: policyv1alpha1.SpreadByFieldCluster, MinGroups: 1, MaxGroups: ptr.Deref(d.Clusters, math.MaxInt32)}
	if d.Mode == "duplicate" {
		clusters.MinGroups = max(1, ptr.Deref(d.Clusters, 1))
	}
	var constraints []policyv1alpha1.SpreadConstraint
	limitsClusters := d.Clusters != nil
	for _, spread := range d.Spread {
		if spread.By == "cluster" {
			clusters.MinGroups, limitsClusters = ptr.Deref(spread.Min, clusters.MinGroups), true
		} else if isTopology(spread.By) {
			constraints = append(constraints, policyv1alpha1.SpreadConstraint{
				SpreadByField: policyv1alpha1.SpreadFieldValue(spread.By),
				MinGroups:     ptr.Deref(spread.Min, 0),
				MaxGroups:     ptr.Deref(spread.Max, math.MaxInt32),
			})
		}
	}
	// Karmada's webhook accepts no other constraint without one on clusters.
	if limitsClusters || constraints != nil {
		constraints = append(constraints, clusters)
	}
	return constraints
}

// excludeDrained makes these the clusters that the placement excludes because of a drain.
func excludeDrained(placement *policyv1alpha1.Placement, drained []string) {
	exclude := func(affinity *policyv1alpha1.ClusterAffinity) {
		if mark := slices.Index(affinity.ExcludeClusters, drainMark); mark >= 0 {
			affinity.ExcludeClusters = append([]string(nil), affinity.ExcludeClusters[:mark]...)
		}
		if len(drained) > 0 {
			affinity.ExcludeClusters = slices.Concat(affinity.ExcludeClusters, []string{drainMark}, drained)
		}
	}
	for i := range placement.ClusterAffinities {
		ordered := &placement.ClusterAffinities[i]
		exclude(&ordered.ClusterAffinity)
		for j := range ordered.OverflowAffinities {
			exclude(&ordered.OverflowAffinities[j].ClusterAffinity)
		}
	}
	if placement.ClusterAffinities == nil {
		only := ptr.Deref(placement.ClusterAffinity, policyv1alpha1.ClusterAffinity{})
		exclude(&only)
		placement.ClusterAffinity = unlessEmpty(only)
	}
}
