#!/bin/sh
# What the evidence of a live `explain` costs, on an idle machine and a busy one. It traces the machine, so it needs root.
#   sh test/bench/evidence.sh [SECONDS]
set -eu
seconds=${1:-10}

# Starts two processes and pipes a megabyte between them, again and again. Prints how often.
work() {
  timeout "$seconds" sh -c 'while :; do dd if=/dev/zero bs=64k count=16 2>/dev/null | md5sum; done' | wc -l
}
idle() { sleep "$seconds"; echo 0; }
busy() { { work & work; wait; } 2>/dev/null | awk '{ sum += $1 } END { print sum }'; }

events() {
  cat "/sys/kernel/tracing/instances/ftrace-stream-$1"/per_cpu/*/stats |
    awk -F': *' '/^(entries|overrun|read events):/ { sum += $2 } END { print sum }'
}
cpu_ticks() { awk '{ print $14 + $15 }' "/proc/$1/stat"; }

measure() {
  name=$1
  shift
  node dist/bin/ftrace-stream.js explain --live --json --min-dur 100ms -o /dev/null "$@" &
  pid=$!
  until ls -l "/proc/$pid/fd" | grep -q trace_pipe; do kill -0 $pid; sleep 1; done
  # This lets V8 compile the hot code first.
  busy >/dev/null
  sleep "$seconds"
  for load in idle busy; do
    events_before=$(events $pid) ticks_before=$(cpu_ticks $pid)
    rounds=$($load)
    echo "$name, $load: $((($(events $pid) - events_before) / seconds)) events a second," \
      "$((($(cpu_ticks $pid) - ticks_before) / seconds))% of a CPU, $rounds rounds of work"
  done
  kill $pid
  wait $pid 2>/dev/null || true
}

echo "no tracing, busy: $(busy) rounds of work"
measure 'without evidence' --no-evidence
measure 'with evidence'
echo "no tracing, busy: $(busy) rounds of work"
