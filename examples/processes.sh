# shellcheck shell=sh
# For the scripts that test examples of several processes. Whatever is listed in $running is killed at the end.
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
