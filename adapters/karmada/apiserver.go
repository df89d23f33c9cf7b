package main

import (
	"context"
	"errors"
	"testing/synctest"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/generated/clientset/versioned/fake"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/util/flowcontrol"
)

// The defaults of karmada-scheduler's --kube-api-qps and --kube-api-burst.
const (
	requestsPerSecond = 40
	requestBurst      = 60
)

// apiServer answers the scheduler's requests. A patch of a binding waits until fleetsim's hub has answered it.
type apiServer struct {
	fake     *fake.Clientset
	ctx      context.Context
	fleet    *fleet
	watches  *watches
	outbox   *outbox
	throttle flowcontrol.RateLimiter
	results  map[int64]chan string
	lastID   int64
}

func newAPIServer(ctx context.Context, fleet *fleet, watches *watches, outbox *outbox) *apiServer {
	s := &apiServer{
		fake:     &fake.Clientset{},
		ctx:      ctx,
		fleet:    fleet,
		watches:  watches,
		outbox:   outbox,
		throttle: flowcontrol.NewTokenBucketRateLimiter(requestsPerSecond, requestBurst),
		results:  map[int64]chan string{},
	}
	s.serveWatch("clusters", &clusterv1alpha1.ClusterList{}, watches.clusterWatch)
	s.serveWatch("resourcebindings", &workv1alpha2.ResourceBindingList{}, watches.bindingWatch)
	s.serveWatch("clusterresourcebindings", &workv1alpha2.ClusterResourceBindingList{}, watch.NewRaceFreeFake())
	s.fake.AddReactor("*", "*", refuse)
	s.fake.AddWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		_, _, err := refuse(action)
		return true, nil, err
	})
	return s
}

// serveWatch lets an informer start with an empty list. Every object then comes by the watch.
func (s *apiServer) serveWatch(resource string, empty runtime.Object, watcher watch.Interface) {
	isListed := false
	s.fake.AddReactor("list", resource, func(clienttesting.Action) (bool, runtime.Object, error) {
		if isListed {
			return false, nil, nil
		}
		isListed = true
		return true, empty, nil
	})
	s.fake.AddWatchReactor(resource, clienttesting.DefaultWatchReactor(watcher, nil))
}

// refuse stops the run, since any made-up answer would make its verdict wrong.
func refuse(action clienttesting.Action) (bool, runtime.Object, error) {
	fatal("the scheduler asked to %s %s, which the adapter does not serve", action.GetVerb(), action.GetResource().Resource)
	return true, nil, nil
}

func (s *apiServer) patch(name string, kind types.PatchType, text []byte) (*workv1alpha2.ResourceBinding, error) {
	if kind != types.MergePatchType {
		fatal("the scheduler sent a patch of type %s, and the adapter serves only merge patches", kind)
	}
	if name == decoyName {
		<-s.watches.decoyRelease
		return &workv1alpha2.ResourceBinding{}, nil
	}
	resource := workv1alpha2.Resource("resourcebindings")
	s.watches.requests.Add(1)
	defer s.watches.requests.Add(-1)
	s.throttle.Accept()
	workload := s.fleet.workloads[name]
	if workload == nil {
		return nil, apierrors.NewNotFound(resource, name)
	}
	write := workload.beginWrite(text)
	result := s.send(write)
	workload.endWrite(write, result == "stored")
	switch result {
	case "stored":
		return workload.after(write), nil
	case "conflict":
		return nil, apierrors.NewConflict(resource, name, errors.New("it has been modified"))
	case "not_found":
		return nil, apierrors.NewNotFound(resource, name)
	default:
		return nil, apierrors.NewInternalError(errors.New("the hub failed"))
	}
}

func (s *apiServer) send(w write) string {
	s.lastID++
	result := make(chan string)
	w.ID, s.results[s.lastID] = s.lastID, result
	s.outbox.addWrite(w)
	select {
	case answered := <-result:
		return answered
	case <-s.ctx.Done():
		return "api_error"
	}
}

func (s *apiServer) finishWrite(id int64, result string) {
	waiting := s.results[id]
	delete(s.results, id)
	waiting <- result
	synctest.Wait()
}
