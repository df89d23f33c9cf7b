// A small scheduler for fleetsim, on the standard library alone. See docs/external-scheduler.md.
//
// It divides workloads over the clusters with the most room. It ignores selectors, taints and APIs.
package main

import (
	"encoding/json"
	"flag"
	"io"
	"log"
	"math"
	"os"
	"sort"
)

type target struct {
	Name, Kind                   string
	Ready, Cordoned, Terminating bool
	OnDemand                     bool `json:"on_demand"`
	Capacity                     map[string]int64
}

type load struct{ Assigned map[string]int64 }

type demand struct {
	Replicas  int64
	Resources map[string]int64
	Bindings  []struct {
		Target, State string
		Replicas      int64
	}
}

type request struct {
	Type    string
	ID      int64
	Reset   bool
	Demand  demand
	Targets []target
	Removed []string
	Loads   map[string]load
}

var (
	forget  = flag.Bool("forget-terminating", false, "treat terminating clusters as any other, which is a bug")
	targets map[string]target
	loads   map[string]load
)

func update(r request) {
	if r.Reset {
		targets, loads = map[string]target{}, map[string]load{}
	}
	for _, t := range r.Targets {
		targets[t.Name] = t
	}
	for name, l := range r.Loads {
		loads[name] = l
	}
	for _, name := range r.Removed {
		delete(targets, name)
	}
}

func room(t target, d demand) int64 {
	fits := int64(math.MaxInt32)
	for resource, each := range d.Resources {
		if limit, limited := t.Capacity[resource]; limited && each > 0 {
			if n := (limit - loads[t.Name].Assigned[resource]) / each; n < fits {
				fits = n
			}
		}
	}
	return fits
}

func decide(d demand) (assign map[string]int64, reasons map[string]string) {
	assign, reasons = map[string]int64{}, map[string]string{}
	missing := d.Replicas
	for _, b := range d.Bindings {
		if t := targets[b.Target]; b.State == "live" && t.Ready {
			kept := b.Replicas
			if kept > missing {
				kept = missing
			}
			assign[b.Target], missing = kept, missing-kept
		}
	}
	var open []string
	free := map[string]int64{}
	for name, t := range targets {
		switch {
		case t.Kind != "cluster" || t.OnDemand:
		case !t.Ready || t.Cordoned:
			reasons[name] = "closed"
		case t.Terminating && !*forget:
			reasons[name] = "terminating"
		default:
			open, free[name] = append(open, name), room(t, d)
		}
	}
	// Go's maps have no order, and an answer must not depend on one.
	sort.Strings(open)
	for ; missing > 0; missing-- {
		best := ""
		for _, name := range open {
			if free[name] > free[best] {
				best = name
			}
		}
		if best == "" {
			break
		}
		assign[best]++
		free[best]--
	}
	return assign, reasons
}

func main() {
	flag.Parse()
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		if err := in.Decode(&r); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		answer := map[string]any{"protocol": 1, "handles": []string{"workload"}}
		if r.Type == "decide" {
			update(r)
			assign, reasons := decide(r.Demand)
			answer = map[string]any{"id": r.ID, "assign": assign, "reasons": reasons}
		}
		if err := out.Encode(answer); err != nil {
			log.Fatal(err)
		}
	}
}
