#!/bin/sh
# What the evidence of a live `explain` costs, on an idle machine and a busy one. It traces the machine, so it needs root.
# With `kernel`, the reader is paused, which leaves the kernel's part. An emulated CPU is too slow for the reader.
#   sh test/bench/evidence.sh [SECONDS [kernel]]
set -eu
seconds=${1:-10}
part=${2:-all}

# Starts two processes and pipes a megabyte between them, again and again. Prints how often.
work() {
  timeout "$seconds" sh -c 'while :; do dd if=/dev/zero bs=64k count=16 2>/dev/null | md5sum; done' | wc -l
}
idle() { sleep "$seconds"; echo 0; }
busy() { { work & work; wait; } 2>/dev/null | awk '{ sum += $1 } END { print sum }'; }
events() { awk -F': *' '/^(entries|overrun|read events):/ { sum += $2 } END { print sum }' "$instance"/per_cpu/*/stats; }
cpu_ticks() { awk '{ print $14 + $15 }' "/proc/$pid/stat"; }

measure() {
  for load in busy idle; do
    events_before=$(events) ticks_before=$(cpu_ticks)
    rounds=$($load)
    echo "$1, $load: $((($(events) - events_before) / seconds)) events a second," \
      "$((($(cpu_ticks) - ticks_before) / seconds))% of a CPU, $rounds rounds of work"
  done
}

echo "no tracing, busy: $(busy) rounds of work"
node dist/bin/ftrace-stream.js explain --live --json --min-dur 100ms >/dev/null &
pid=$!
trap 'kill $pid; kill -CONT $pid' EXIT
instance=/sys/kernel/tracing/instances/ftrace-stream-$pid
until ls -l "/proc/$pid/fd" 2>/dev/null | grep -q trace_pipe; do kill -0 $pid; sleep 1; done
until [ "$(cat "$instance/tracing_on")" = 1 ]; do sleep 1; done

if [ "$part" = kernel ]; then kill -STOP $pid; else measure 'warming up'; fi
measure 'with evidence'
# One warm process serves for both measurements. This leaves it the events of --no-evidence.
echo '!stacktrace' >>"$instance/events/sched/sched_switch/trigger"
for event in $(grep -Ev '^(sched|task|binder|rust_binder):' "$instance/set_event"); do
  echo "!$event" >>"$instance/set_event"
done
measure 'without evidence'

trap - EXIT
: >"$instance/trace"
kill $pid
kill -CONT $pid
wait $pid 2>/dev/null || true
echo "no tracing, busy: $(busy) rounds of work"
