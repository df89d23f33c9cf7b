// Command karmada runs Karmada's own scheduler as a --scheduler-command of fleetsim, on virtual time.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-logr/logr"
	"github.com/karmada-io/karmada/pkg/features"
	"k8s.io/klog/v2"
)

// Each scheduler leaves goroutines behind that cannot be stopped, so fleetsim replaces the process now and then.
const maxResets = 500

func main() {
	flags := flag.NewFlagSet("karmada", flag.ExitOnError)
	flags.Func("feature-gates", "as for karmada-scheduler, like PriorityBasedScheduling=true", features.FeatureGate.Set)
	plugins := flags.String("plugins", "*", "as for karmada-scheduler, like *,-TaintToleration")
	verbosity := flags.Int("v", -1, "write the scheduler's log to standard error, at this verbosity")
	if err := flags.Parse(os.Args[1:]); err != nil || flags.NArg() > 0 {
		fatal("it takes only flags; see -help")
	}
	setUpLog(*verbosity)
	// Only one goroutine has work at a time, and a sweep runs a process on each core.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(400)

	// Only a test can enter a synctest bubble. The testing package must not see our flags.
	os.Args = os.Args[:1]
	test := testing.InternalTest{Name: "serve", F: func(t *testing.T) { serve(t, strings.Split(*plugins, ",")) }}
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{test}, nil, nil)
}

func setUpLog(verbosity int) {
	if verbosity < 0 {
		klog.SetLogger(logr.Discard())
		return
	}
	flags := flag.NewFlagSet("klog", flag.ExitOnError)
	klog.InitFlags(flags)
	must(flags.Set("v", strconv.Itoa(verbosity)))
}

// serve ends the process when its input ends.
func serve(t *testing.T, plugins []string) {
	conn := newConn(os.Stdin, os.Stdout)
	conn.read()
	conn.write(greeting{Protocol: 2, Mode: "controller", Handles: []string{"workload"}, RunsAhead: true, MaxResets: maxResets})
	for request := conn.read(); ; {
		inBubble(t, func() {
			session := startSession(request, plugins)
			defer session.stop()
			for {
				conn.write(session.step(request))
				if request = conn.read(); request.Reset {
					return
				}
			}
		})
	}
}

// inBubble runs body on a virtual clock. Goroutines that outlive it stay blocked for good.
func inBubble(t *testing.T, body func()) {
	finished := false
	defer func() {
		if finished {
			// synctest panics about those goroutines.
			_ = recover()
		}
	}()
	synctest.Test(t, func(*testing.T) {
		body()
		finished = true
	})
}

// fatal ends the process. fleetsim shows the message, with the run and its seed.
func fatal(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "karmada adapter: "+format+"\n", args...)
	os.Exit(1)
}

func must(err error) {
	if err != nil {
		fatal("%v", err)
	}
}
