#!/bin/sh
# Runs the frame ring examples, and kills each side in turn. Usage: check.sh PRODUCER CONSUMER
set -eu
producer=$1 consumer=$2
# shellcheck source=examples/processes.sh
. "$(dirname "$0")/../processes.sh"

echo "both run to the end"
start short listening "$producer" "$folder/first" 100
"$consumer" "$folder/first" >"$folder/whole"
wait "$started"
running=
expect short "took all 100 frames"
expect whole "after 100 correct frames"

if [ -n "${UNDER_COMPUTE_SANITIZER:-}" ]; then
    echo "no kills: the tool can hold up a late process for longer than its peer waits"
    exit 0
fi

echo "kill -9 the consumer"
start endless listening "$producer" "$folder/second" 1000000000
producer_id=$started
start victim receiving "$consumer" "$folder/second"
sleep 0.2
kill -9 "$started"
running=$producer_id
expect endless "the consumer is gone"

echo "a new consumer joins; kill -9 the producer"
start survivor receiving "$consumer" "$folder/second"
sleep 0.2
kill -9 "$producer_id"
running=$started
wait "$started"
running=
expect survivor "the producer is gone, after [1-9]"
