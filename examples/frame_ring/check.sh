#!/bin/sh
# Runs the frame ring examples, and kills each side in turn. Usage: check.sh PRODUCER CONSUMER
set -eu
producer=$1 consumer=$2
folder=$(mktemp -d)
running=
# shellcheck disable=SC2086 # a list of process ids
trap 'kill -9 $running 2>/dev/null || true; rm -rf "$folder"' EXIT

# start LOG WORDS PROGRAM...: returns once the program has printed the words, with its id in $started.
start() {
    log=$folder/$1 words=$2
    shift 2
    "$@" >"$log" 2>&1 &
    started=$!
    running="$running $started"
    until grep -qs "$words" "$log"; do
        kill -0 "$started" 2>/dev/null || { cat "$log"; wait "$started"; exit 1; }
        sleep 0.05
    done
}

# expect LOG WORDS: waits for the words, and shows their line.
expect() {
    for _ in $(seq 600); do
        grep "$2" "$folder/$1" && return
        sleep 0.05
    done
    cat "$folder/$1"
    exit 1
}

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
