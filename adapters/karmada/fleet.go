package main

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"github.com/karmada-io/karmada/pkg/features"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fleet keeps what fleetsim has shown, and turns each change into events about Karmada's objects.
type fleet struct {
	start   start
	watches *watches
	targets map[string]*target
	// workloads are by the name of their ResourceBinding.
	workloads map[string]*workload
	// kinds holds the APIs that each kind of workload needs.
	kinds map[string][]string
}

func newFleet(start start, watches *watches) *fleet {
	return &fleet{start, watches, map[string]*target{}, map[string]*workload{}, map[string][]string{}}
}

func bindingName(demand string) string {
	return "workload-" + url.PathEscape(demand)
}

func (f *fleet) putTarget(t *target) {
	if t.Kind != "cluster" || t.OnDemand {
		return
	}
	previous := f.targets[t.Name]
	f.targets[t.Name] = t
	if t.Draining != (previous != nil && previous.Draining) {
		f.showWorkloads()
	}
	if previous == nil && t.Ready {
		// Karmada taints a cluster that joins until it is first ready, and the end of that taint is what wakes bindings.
		joining := *t
		joining.Ready = false
		f.showCluster(&joining)
	}
	f.showCluster(t)
}

func (f *fleet) removeTarget(name string) {
	if previous := f.targets[name]; previous != nil {
		delete(f.targets, name)
		f.watches.setCluster(name, nil)
		if previous.Draining {
			f.showWorkloads()
		}
	}
}

// showCluster does what an API server would for the generation and the deletion timestamp.
func (f *fleet) showCluster(t *target) {
	next, previous := toCluster(t, f.start, f.kinds), f.watches.clusters[t.Name]
	if previous != nil {
		next.Generation, next.DeletionTimestamp = previous.Generation, previous.DeletionTimestamp
	}
	isDeletedNow := t.Terminating && next.DeletionTimestamp == nil
	if isDeletedNow {
		next.DeletionTimestamp = &metav1.Time{Time: wholeSecond()}
	}
	if previous == nil || isDeletedNow || !equality.Semantic.DeepEqual(previous.Spec, next.Spec) {
		next.Generation++
	}
	f.watches.setCluster(t.Name, next)
}

func (f *fleet) putDemand(d *demand) {
	if kind := kindOf(d); !f.hasKind(kind) {
		f.kinds[kind] = d.APIs
		// These clusters have served it all along, so no event tells of it.
		for name, cluster := range f.watches.clusters {
			cluster.Status.APIEnablements = enablements(f.targets[name], f.kinds)
		}
	}
	for i, b := range d.Bindings {
		if b.State == "evicted" && f.start.OwnKeys.Purge == "directly" {
			// A direct purge deletes the copy while its eviction task lasts.
			d.Bindings[i].Phase = "unscheduled"
		}
	}
	name := bindingName(d.Name)
	if known := f.workloads[name]; known != nil && known.demand.Incarnation != d.Incarnation {
		f.removeDemand(d.Name)
	}
	if f.workloads[name] == nil {
		f.workloads[name] = newWorkload(d)
	}
	f.workloads[name].demand = d
	f.showWorkload(name)
}

func (f *fleet) hasKind(kind string) bool {
	_, isKnown := f.kinds[kind]
	return isKnown
}

func (f *fleet) removeDemand(demand string) {
	delete(f.workloads, bindingName(demand))
	f.watches.removeBinding(bindingName(demand))
}

func (f *fleet) showWorkloads() {
	for _, name := range slices.Sorted(maps.Keys(f.workloads)) {
		f.showWorkload(name)
	}
}

func (f *fleet) showWorkload(name string) {
	f.workloads[name].build(name, f.drained())
	if features.FeatureGate.Enabled(features.PriorityBasedScheduling) {
		f.rankPriorities()
	}
	f.watches.putBinding(f.workloads[name].binding)
}

// drained lists the clusters that every policy excludes. With failover, a drain is a taint instead.
func (f *fleet) drained() []string {
	var names []string
	for name, t := range f.targets {
		if t.Draining && !f.start.OwnKeys.Failover {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// rankPriorities breaks ties by name, since the priority queue releases parked bindings in map order.
func (f *fleet) rankPriorities() {
	ranked := slices.SortedFunc(maps.Values(f.workloads), func(a, b *workload) int {
		return cmp.Or(cmp.Compare(b.demand.OwnKeys.Priority, a.demand.OwnKeys.Priority), cmp.Compare(a.demand.Name, b.demand.Name))
	})
	for rank, w := range ranked {
		w.binding.Spec.SchedulePriority.Priority = -int32(rank)
	}
}
