package main

import (
	"fmt"
	"testing"

	"github.com/go-logr/logr"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	clusterlister "github.com/karmada-io/karmada/pkg/generated/listers/cluster/v1alpha1"
	schedulercache "github.com/karmada-io/karmada/pkg/scheduler/cache"
	"github.com/karmada-io/karmada/pkg/scheduler/core"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/plugins"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// BenchmarkDecision times Karmada's own algorithm on the case of benches/speed/decisions.rs, which runs it and reads its output.
func BenchmarkDecision(b *testing.B) {
	klog.SetLogger(logr.Discard())
	const gib = 1000 << 30
	run, kinds := start{Resources: []string{"cpu", "memory", "pods"}}, map[string][]string{"Web": nil}
	spec := &workv1alpha2.ResourceBindingSpec{
		Resource:            workv1alpha2.ObjectReference{APIVersion: workloadGroup, Kind: "Web", Namespace: namespace, Name: "web"},
		Replicas:            100,
		ReplicaRequirements: &workv1alpha2.ReplicaRequirements{ResourceRequest: corev1.ResourceList{"cpu": quantity(500), "memory": quantity(gib)}},
		Placement: &policyv1alpha1.Placement{ReplicaScheduling: &policyv1alpha1.ReplicaSchedulingStrategy{
			ReplicaSchedulingType:     policyv1alpha1.ReplicaSchedulingTypeDivided,
			ReplicaDivisionPreference: policyv1alpha1.ReplicaDivisionPreferenceWeighted,
			WeightPreference:          &policyv1alpha1.ClusterPreferences{DynamicWeight: policyv1alpha1.DynamicWeightByAvailableReplicas},
		}},
	}
	for _, clusters := range []int{100, 1000} {
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
			refresh := func(call int) {
				used := int64(call*7919) % 901
				must(store.Add(toCluster(&target{
					Name:     fmt.Sprintf("c-%d", call%clusters),
					Labels:   map[string]string{"env": "prod"},
					Ready:    true,
					Capacity: map[string]int64{"cpu": 1_000_000, "memory": 4096 * gib, "pods": 11_000_000},
					Reported: map[string]int64{"cpu": 500 * used, "memory": gib * used, "pods": 1000 * used},
				}, run, kinds)))
			}
			for call := range clusters {
				refresh(call)
			}
			bindings := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
			algorithm, err := core.NewGenericScheduler(schedulercache.NewCache(clusterlister.NewClusterLister(store), bindings, 0), plugins.NewInTreeRegistry())
			must(err)
			for call := clusters; b.Loop(); call++ {
				refresh(call)
				result, err := algorithm.Schedule(b.Context(), spec, &workv1alpha2.ResourceBindingStatus{}, &core.ScheduleAlgorithmOption{})
				if err != nil || len(result.SuggestedClusters) == 0 {
					b.Fatal("nothing was placed: ", err)
				}
			}
		})
	}
}
