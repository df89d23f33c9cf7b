package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/scheduler/core"
	"github.com/karmada-io/karmada/pkg/scheduler/framework"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/plugins"
)

// algorithm calls Karmada's own, reports each cycle, and takes map order out of what comes back.
type algorithm struct {
	own core.ScheduleAlgorithm
	// filters are Karmada's, in name order.
	filters []framework.FilterPlugin
	fleet   *fleet
	outbox  *outbox
}

func newAlgorithm(own core.ScheduleAlgorithm, enabled []string, fleet *fleet, outbox *outbox) *algorithm {
	a, registry := &algorithm{own: own, fleet: fleet, outbox: outbox}, plugins.NewInTreeRegistry().Filter(enabled)
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		plugin, err := registry[name]()
		must(err)
		if filter, isFilter := plugin.(framework.FilterPlugin); isFilter {
			a.filters = append(a.filters, filter)
		}
	}
	return a
}

func (a *algorithm) Schedule(ctx context.Context, spec *workv1alpha2.ResourceBindingSpec, status *workv1alpha2.ResourceBindingStatus, option *core.ScheduleAlgorithmOption) (core.ScheduleResult, error) {
	if spec.Resource.Name == "" {
		// It is the decoy.
		return core.ScheduleResult{}, nil
	}
	report := cycle{Demand: spec.Resource.Name, Reasons: map[string]string{}}
	regions := map[string]bool{}
	for name, cluster := range a.fleet.watches.clusters {
		if reason := a.rejection(ctx, spec, status, cluster); reason != "" {
			report.Reasons[name] = reason
		} else {
			regions[cluster.Spec.Region] = true
		}
	}
	result, err := a.own.Schedule(ctx, withRegions(spec, len(regions)), status, option)
	sortByName(result.SuggestedClusters)
	// Which of several filters gets the blame is in the binding's condition, and so decides whether that is written again.
	var nothingFits *framework.FitError
	if errors.As(err, &nothingFits) {
		for name := range nothingFits.Diagnosis.ClusterToResultMap {
			nothingFits.Diagnosis.ClusterToResultMap[name] = framework.NewResult(framework.Unschedulable, report.Reasons[name])
		}
	}
	if err != nil {
		report.Error = err.Error()
	}
	a.outbox.addCycle(report)
	return result, err
}

func (a *algorithm) rejection(ctx context.Context, spec *workv1alpha2.ResourceBindingSpec, status *workv1alpha2.ResourceBindingStatus, cluster *clusterv1alpha1.Cluster) string {
	if cluster.DeletionTimestamp != nil {
		return "terminating"
	}
	for _, filter := range a.filters {
		if result := filter.Filter(ctx, spec, status, cluster); !result.IsSuccess() {
			return strings.Join(result.Reasons(), ", ")
		}
	}
	return ""
}

// withRegions fills in a spread by region that has no `min`. To fleetsim, that asks for as many as there can be.
func withRegions(spec *workv1alpha2.ResourceBindingSpec, feasible int) *workv1alpha2.ResourceBindingSpec {
	open := slices.IndexFunc(spec.Placement.SpreadConstraints, func(c policyv1alpha1.SpreadConstraint) bool {
		return c.SpreadByField == policyv1alpha1.SpreadByFieldRegion && c.MinGroups == 0
	})
	if open < 0 {
		return spec
	}
	spec = spec.DeepCopy()
	constraints := spec.Placement.SpreadConstraints
	clusters := constraints[len(constraints)-1]
	constraints[open].MinGroups = max(1, min(feasible, constraints[open].MaxGroups, clusters.MaxGroups))
	return spec
}
