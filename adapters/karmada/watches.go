package main

import (
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"testing/synctest"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// No workload's binding has one of these names.
const (
	decoyName  = "decoy"
	hiddenName = "hidden"
)

// watches feed the scheduler's informers, so that neither Go's map order nor its thread switches reach the queue.
//
// The informers keep the very objects that are sent. While the bubble is idle, those can be changed in place.
type watches struct {
	clusterWatch, bindingWatch *watch.RaceFreeFakeWatcher
	clusters                   map[string]*clusterv1alpha1.Cluster
	bindings                   map[string]*workv1alpha2.ResourceBinding
	lastVersion                int
	// requests counts those for which the scheduler's worker is waiting.
	requests atomic.Int32
	// decoyRelease is closed to end the decoy's request. It is nil if there is none.
	decoyRelease chan struct{}
}

type object interface {
	runtime.Object
	metav1.Object
}

func newWatches() *watches {
	return &watches{
		clusterWatch: watch.NewRaceFreeFake(),
		bindingWatch: watch.NewRaceFreeFake(),
		clusters:     map[string]*clusterv1alpha1.Cluster{},
		bindings:     map[string]*workv1alpha2.ResourceBinding{},
	}
}

// send returns once the handlers have run.
func (w *watches) send(to *watch.RaceFreeFakeWatcher, kind watch.EventType, sent object) {
	w.lastVersion++
	sent.SetResourceVersion(strconv.Itoa(w.lastVersion))
	to.Action(kind, sent)
	synctest.Wait()
}

func (w *watches) putBinding(binding *workv1alpha2.ResourceBinding) {
	kind := watch.Modified
	if w.bindings[binding.Name] == nil {
		kind = watch.Added
	}
	w.bindings[binding.Name] = binding
	w.send(w.bindingWatch, kind, binding)
}

func (w *watches) removeBinding(name string) {
	w.send(w.bindingWatch, watch.Deleted, w.bindings[name].DeepCopy())
	delete(w.bindings, name)
}

// setCluster removes the cluster if next is nil.
//
// On a cluster's event the scheduler lists its bindings in map order, and queues those that it concerns. To fix that
// order, the event is played once for each binding, with the later ones hidden, and is undone in between with all hidden.
// The earlier ones are shown too, or a loop that wrongly stops at one of them would never do so.
func (w *watches) setCluster(name string, next *clusterv1alpha1.Cluster) {
	previous, names := w.clusters[name], slices.Sorted(maps.Keys(w.bindings))
	w.holdWorker()
	w.showOnly(names, min(1, len(names)))
	w.sendCluster(previous, next)
	for shown := 2; shown <= len(names); shown++ {
		w.showOnly(names, 0)
		w.sendCluster(next, previous)
		w.showOnly(names, shown)
		w.sendCluster(previous, next)
	}
	if w.clusters[name] = next; next == nil {
		delete(w.clusters, name)
	}
}

func (w *watches) sendCluster(from, to *clusterv1alpha1.Cluster) {
	switch {
	case from == nil:
		w.send(w.clusterWatch, watch.Added, to)
	case to == nil:
		w.send(w.clusterWatch, watch.Deleted, from)
	default:
		w.send(w.clusterWatch, watch.Modified, to)
	}
}

// showOnly makes all but the first bindings another scheduler's. A handler that queues one of those anyway queues a key
// that leads nowhere.
func (w *watches) showOnly(names []string, count int) {
	for position, name := range names {
		binding := w.bindings[name]
		if binding.Name, binding.Spec.SchedulerName = name, ""; position >= count {
			binding.Name, binding.Spec.SchedulerName = hiddenName, hiddenName
		}
	}
}

// holdWorker keeps the scheduler's worker busy with a decoy, unless it is busy already. Otherwise it would race the
// handlers, and a binding that they queue twice would be scheduled once or twice by chance.
func (w *watches) holdWorker() {
	if w.decoyRelease != nil || w.requests.Load() > 0 {
		return
	}
	w.decoyRelease = make(chan struct{})
	// Its generation has not been observed, so the scheduler writes its status.
	decoy := &workv1alpha2.ResourceBinding{ObjectMeta: bindingMeta(decoyName, 1)}
	decoy.Spec.Replicas, decoy.Spec.Clusters = 1, []workv1alpha2.TargetCluster{{Name: decoyName, Replicas: 1}}
	decoy.Spec.Placement = &policyv1alpha1.Placement{ReplicaScheduling: &policyv1alpha1.ReplicaSchedulingStrategy{
		ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDivided,
	}}
	decoy.Annotations = map[string]string{appliedPlacement: string(marshal(decoy.Spec.Placement))}
	w.putBinding(decoy)
	w.removeBinding(decoyName)
}

func (w *watches) releaseWorker() {
	if w.decoyRelease != nil {
		close(w.decoyRelease)
		synctest.Wait()
		w.decoyRelease = nil
	}
}
