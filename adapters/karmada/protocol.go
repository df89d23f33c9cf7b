package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
)

// These are the parts of fleetsim's protocol 2 that the adapter uses. `simulate schema --protocol` describes them.

type greeting struct {
	Protocol  int      `json:"protocol"`
	Mode      string   `json:"mode"`
	Handles   []string `json:"handles"`
	RunsAhead bool     `json:"runs_ahead"`
	MaxResets int      `json:"max_resets"`
}

type request struct {
	ID     int64   `json:"id"`
	Reset  bool    `json:"reset"`
	Now    int64   `json:"now_ms"`
	Until  int64   `json:"until_ms"`
	Start  start   `json:"start"`
	Events []event `json:"events"`
}

type start struct {
	Profile   string   `json:"profile"`
	Resources []string `json:"resources"`
	OwnKeys   struct {
		Failover  bool   `json:"failover"`
		KeepEmpty bool   `json:"keep_empty"`
		Purge     string `json:"purge"`
	} `json:"own_keys"`
}

type event struct {
	Type   string  `json:"type"`
	Target *target `json:"target"`
	Demand *demand `json:"demand"`
	Name   string  `json:"name"`
	Write  int64   `json:"write"`
	Result string  `json:"result"`
}

// amounts are thousandths of a unit, by resource.
type amounts map[string]int64

type target struct {
	Name     string            `json:"name"`
	Kind     string            `json:"kind"`
	OnDemand bool              `json:"on_demand"`
	Labels   map[string]string `json:"labels"`
	Taints   []struct {
		Key    string `json:"key"`
		Value  string `json:"value"`
		Effect string `json:"effect"`
	} `json:"taints"`
	Ready       bool     `json:"ready"`
	Cordoned    bool     `json:"cordoned"`
	Draining    bool     `json:"draining"`
	Terminating bool     `json:"terminating"`
	APIs        []string `json:"apis"`
	Capacity    amounts  `json:"capacity"`
	Reported    amounts  `json:"reported"`
	Pending     amounts  `json:"pending"`
	OwnKeys     struct {
		Models []struct {
			Free  amounts `json:"free"`
			Nodes int     `json:"nodes"`
		} `json:"models"`
	} `json:"own_keys"`
}

type requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

type term struct {
	Selector   []requirement     `json:"selector"`
	Only       []string          `json:"only"`
	Except     []string          `json:"except"`
	Properties []json.RawMessage `json:"properties"`
}

type demand struct {
	Name        string        `json:"name"`
	Incarnation int64         `json:"incarnation"`
	Version     string        `json:"version"`
	Replicas    int32         `json:"replicas"`
	Mode        string        `json:"mode"`
	Clusters    *int          `json:"clusters"`
	Resources   amounts       `json:"resources"`
	APIs        []string      `json:"apis"`
	Only        []string      `json:"only"`
	Selector    []requirement `json:"selector"`
	Affinity    []term        `json:"affinity"`
	Tolerations []struct {
		Key    *string `json:"key"`
		Value  *string `json:"value"`
		Effect string  `json:"effect"`
	} `json:"tolerations"`
	Weights map[string]int64 `json:"weights"`
	Spread  []struct {
		By  string `json:"by"`
		Min *int   `json:"min"`
		Max *int   `json:"max"`
	} `json:"spread"`
	Bindings []struct {
		Target   string `json:"target"`
		State    string `json:"state"`
		Phase    string `json:"phase"`
		Replicas int32  `json:"replicas"`
		Running  int32  `json:"running"`
	} `json:"bindings"`
	Rebalances int        `json:"rebalances"`
	Touches    int        `json:"touches"`
	Memo       *memo      `json:"memo"`
	OwnKeys    demandKeys `json:"own_keys"`
}

type demandKeys struct {
	Strategy string `json:"strategy"`
	Weights  []struct {
		Term   term  `json:"term"`
		Weight int64 `json:"weight"`
	} `json:"weights"`
	Affinities []struct {
		Name  string `json:"name"`
		Tiers []term `json:"tiers"`
	} `json:"affinities"`
	UID      string `json:"uid"`
	Priority int32  `json:"priority"`
	Placed   *struct {
		Affinity string `json:"affinity"`
		IsEdited bool   `json:"is_edited"`
	} `json:"placed"`
}

type answer struct {
	ID     int64   `json:"id"`
	At     int64   `json:"at_ms"`
	Cycles []cycle `json:"cycles,omitempty"`
	Writes []write `json:"writes,omitempty"`
}

type cycle struct {
	Demand  string            `json:"demand"`
	Error   string            `json:"error,omitempty"`
	Reasons map[string]string `json:"reasons,omitempty"`
}

type write struct {
	ID          int64            `json:"id"`
	Demand      string           `json:"demand"`
	Version     string           `json:"version,omitempty"`
	Assign      map[string]int32 `json:"assign"`
	Memo        memo             `json:"memo"`
	Acknowledge []string         `json:"acknowledge"`
}

// conn blocks in system calls, during which a bubble's clock stands still.
type conn struct {
	in  *json.Decoder
	out *json.Encoder
}

func newConn(in io.Reader, out io.Writer) conn {
	return conn{json.NewDecoder(in), json.NewEncoder(out)}
}

func (c conn) read() *request {
	var next request
	err := c.in.Decode(&next)
	if errors.Is(err, io.EOF) {
		os.Exit(0)
	}
	must(err)
	return &next
}

func (c conn) write(message any) {
	must(c.out.Encode(message))
}

func marshal(value any) []byte {
	text, err := json.Marshal(value)
	must(err)
	return text
}
