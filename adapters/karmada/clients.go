package main

import (
	"context"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/generated/clientset/versioned/fake"
	typedcluster "github.com/karmada-io/karmada/pkg/generated/clientset/versioned/typed/cluster/v1alpha1"
	typedwork "github.com/karmada-io/karmada/pkg/generated/clientset/versioned/typed/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// karmadaClient takes the calls that wait away from the fake client, which holds a mutex during each of its own.
type karmadaClient struct {
	*fake.Clientset
	server *apiServer
}

type workClient struct {
	typedwork.WorkV1alpha2Interface
	server *apiServer
}

type bindingClient struct {
	typedwork.ResourceBindingInterface
	server *apiServer
}

// ClusterV1alpha1 is slow, so that the scheduler always polls for its caches twice, and not once or twice by chance.
func (c karmadaClient) ClusterV1alpha1() typedcluster.ClusterV1alpha1Interface {
	time.Sleep(time.Millisecond)
	return c.Clientset.ClusterV1alpha1()
}

func (c karmadaClient) WorkV1alpha2() typedwork.WorkV1alpha2Interface {
	return workClient{c.Clientset.WorkV1alpha2(), c.server}
}

func (c workClient) ResourceBindings(namespace string) typedwork.ResourceBindingInterface {
	return bindingClient{c.WorkV1alpha2Interface.ResourceBindings(namespace), c.server}
}

func (c bindingClient) Patch(_ context.Context, name string, kind types.PatchType, text []byte, _ metav1.PatchOptions, _ ...string) (*workv1alpha2.ResourceBinding, error) {
	return c.server.patch(name, kind, text)
}

// eventDropper is the scheduler's client for Kubernetes, of which it uses only events.
type eventDropper struct{ kubernetes.Interface }

type coreClient struct{ typedcorev1.CoreV1Interface }

type eventClient struct{ typedcorev1.EventInterface }

func (eventDropper) CoreV1() typedcorev1.CoreV1Interface { return coreClient{} }

func (coreClient) Events(string) typedcorev1.EventInterface { return eventClient{} }

func (eventClient) CreateWithEventNamespace(event *corev1.Event) (*corev1.Event, error) {
	return event, nil
}

func (eventClient) PatchWithEventNamespace(event *corev1.Event, _ []byte) (*corev1.Event, error) {
	return event, nil
}
