#!/bin/sh
# Stands in for a user's benchmark or build: measure.sh JOB TICKS.
# It signs its host's journal for as long as it lives, and its time is its serial number plus the bundle's offset.
set -eu
journal=${JOURNAL:?}
serial=$(($(wc -c <"$journal") + 1))
sign() { echo "$serial $$ ${BENCH_SEED:-0} $1 $2" >>"$journal"; }

# Only the farm ends this one.
sleep 900 >/dev/null 2>&1 &

for _ in $(seq "$2"); do
	sign "$1" running
	sleep 0.2
done
printf 'name,seconds\ntime,%s\n' "$(($(cat offset) + serial))" >result.csv
sign "$1" finished
