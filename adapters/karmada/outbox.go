package main

import (
	"sync"
	"time"
)

// outbox collects what the scheduler has done since the last answer.
type outbox struct {
	mutex  sync.Mutex
	answer answer
	filled chan struct{}
}

func newOutbox() *outbox {
	return &outbox{filled: make(chan struct{}, 1)}
}

func (o *outbox) add(change func(*answer)) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	change(&o.answer)
	if len(o.filled) == 0 {
		o.filled <- struct{}{}
	}
}

func (o *outbox) addWrite(w write) {
	o.add(func(a *answer) { a.Writes = append(a.Writes, w) })
}

// addCycle counts the tries of one binding's ordered affinities as one cycle. If all fail, the first failure counts.
func (o *outbox) addCycle(c cycle) {
	o.add(func(a *answer) {
		last := len(a.Cycles) - 1
		if last < 0 || a.Cycles[last].Demand != c.Demand {
			a.Cycles = append(a.Cycles, c)
		} else if c.Error == "" {
			a.Cycles[last] = c
		}
	})
}

func (o *outbox) isEmpty() bool {
	return len(o.filled) == 0
}

// wait returns when something is added, or at the limit.
func (o *outbox) wait(limit time.Time) {
	timer := time.NewTimer(time.Until(limit))
	defer timer.Stop()
	select {
	case <-o.filled:
	case <-timer.C:
	}
}

func (o *outbox) take() answer {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if len(o.filled) > 0 {
		<-o.filled
	}
	taken := o.answer
	o.answer = answer{}
	return taken
}
