// A small scheduler for fleetsim, on the standard library alone. See docs/external-scheduler.md.
//
// It divides workloads over the clusters with the most room. It reads only their replicas and resources.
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

type binding struct {
	Target, State     string
	Replicas, Running int64
}

type demand struct {
	Replicas  int64
	Resources map[string]int64
	Bindings  []binding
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

type answer struct {
	ID      int64             `json:"id"`
	Assign  map[string]int64  `json:"assign"`
	Reasons map[string]string `json:"reasons,omitempty"`
	AgainMs int64             `json:"again_ms,omitempty"`
}

var (
	forget  = flag.Bool("forget-terminating", false, "treat terminating clusters as any other, which is a bug")
	targets map[string]target
	loads   map[string]load
)

// update brings our copy of the fleet up to date, since a request holds only what has changed.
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

func min(a, b int64) int64 {
	if a < b {
		return a
	}
	return b
}

func terminating(t target) bool { return t.Terminating && !*forget }

// room is how many more of the demand's replicas fit on the target.
func room(t target, d demand) int64 {
	fits := int64(math.MaxInt32)
	for resource, each := range d.Resources {
		if limit, limited := t.Capacity[resource]; limited && each > 0 {
			fits = min(fits, (limit-loads[t.Name].Assigned[resource])/each)
		}
	}
	return fits
}

// keep returns the replicas that stay where they are, and how many more are needed.
// That is negative while a scale-down waits: until enough are reported running, any of them may be one that runs.
func keep(d demand) (kept map[string]int64, missing int64) {
	var held []binding
	var running int64
	for _, b := range d.Bindings {
		if b.State == "live" && targets[b.Target].Ready {
			b.Running = min(b.Running, b.Replicas)
			held, running = append(held, b), running+b.Running
		}
	}
	kept, missing = map[string]int64{}, d.Replicas
	for _, b := range held {
		switch {
		case running >= d.Replicas:
			kept[b.Target] = min(b.Running, missing)
		case terminating(targets[b.Target]):
			// What does not run there yet may never be delivered.
			kept[b.Target] = b.Running
		default:
			kept[b.Target] = b.Replicas
		}
		missing -= kept[b.Target]
	}
	return kept, missing
}

func decide(id int64, d demand) answer {
	assign, missing := keep(d)
	if missing < 0 {
		return answer{ID: id, Assign: assign, AgainMs: 10_000}
	}
	reasons := map[string]string{}
	var open []string
	free := map[string]int64{}
	for name, t := range targets {
		switch {
		case t.Kind != "cluster" || t.OnDemand:
		case !t.Ready || t.Cordoned:
			reasons[name] = "unready or cordoned"
		case terminating(t):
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
	return answer{ID: id, Assign: assign, Reasons: reasons}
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
		var reply any = map[string]any{"protocol": 1, "handles": []string{"workload"}}
		if r.Type == "decide" {
			update(r)
			reply = decide(r.ID, r.Demand)
		}
		if err := out.Encode(reply); err != nil {
			log.Fatal(err)
		}
	}
}
