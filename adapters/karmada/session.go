package main

import (
	"context"
	"testing/synctest"
	"time"

	"github.com/karmada-io/karmada/pkg/scheduler"
)

// The scheduler polls for its caches at this interval, so it is started this much before its first events.
const startUp = 100 * time.Millisecond

// session is one life of the scheduler, from a reset to the next. It exists inside a bubble.
type session struct {
	// origin is the run's time 0.
	origin time.Time
	fleet  *fleet
	server *apiServer
	outbox *outbox
	stop   context.CancelFunc
}

func startSession(first *request, plugins []string) *session {
	if first.Start.Profile != "karmada" {
		fatal("the scenario's profile is `%s`; add --set scheduler.profile=karmada", first.Start.Profile)
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &session{origin: time.Now().Add(time.Hour), outbox: newOutbox(), stop: stop}
	time.Sleep(time.Until(s.time(first.Now)) - startUp)

	watches := newWatches()
	s.fleet = newFleet(first.Start, watches)
	s.server = newAPIServer(ctx, s.fleet, watches, s.outbox)
	sched, err := scheduler.NewScheduler(nil, karmadaClient{s.server.fake, s.server}, eventDropper{},
		scheduler.WithSchedulerName(scheduler.DefaultScheduler),
		scheduler.WithEnableSchedulerPlugin(plugins),
		scheduler.WithEnableEmptyWorkloadPropagation(first.Start.OwnKeys.KeepEmpty))
	must(err)
	sched.Algorithm = newAlgorithm(sched.Algorithm, plugins, s.fleet, s.outbox)
	go sched.Run(ctx)
	return s
}

func (s *session) time(millis int64) time.Time {
	return s.origin.Add(time.Duration(millis) * time.Millisecond)
}

// step delivers the events, and then lets time pass until the scheduler does something or the request's limit.
func (s *session) step(request *request) answer {
	sleepUntil(s.time(request.Now))
	for _, event := range request.Events {
		s.deliver(event)
	}
	s.fleet.watches.releaseWorker()
	if s.outbox.isEmpty() {
		s.outbox.wait(s.time(request.Until))
		// The scheduler's timers are finer than fleetsim's clock.
		sleepUntil(time.Now().Add(time.Millisecond - 1).Truncate(time.Millisecond))
	}
	answer := s.outbox.take()
	answer.ID, answer.At = request.ID, time.Since(s.origin).Milliseconds()
	return answer
}

func (s *session) deliver(event event) {
	switch event.Type {
	case "target":
		s.fleet.putTarget(event.Target)
	case "target_gone":
		s.fleet.removeTarget(event.Name)
	case "demand":
		s.fleet.putDemand(event.Demand)
	case "demand_gone":
		s.fleet.removeDemand(event.Name)
	case "written":
		s.server.finishWrite(event.Write, event.Result)
	}
}

// sleepUntil returns once all that is due by then has run.
func sleepUntil(moment time.Time) {
	time.Sleep(time.Until(moment))
	synctest.Wait()
}
