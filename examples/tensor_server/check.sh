#!/bin/sh
# Runs the tensor server, and kills its workers and then itself. Usage: check.sh SERVER WORKER
set -eu
server=$1 worker=$2
# shellcheck source=examples/processes.sh
. "$(dirname "$0")/../processes.sh"

echo "a worker hangs with a job, and is killed; another finishes it"
start short listening "$server" "$folder/first" 100
server_id=$started
kill -STOP "$server_id"
start hung connected "$worker" "$folder/first"
hung=$started
kill -STOP "$hung"
kill -CONT "$server_id"
start helper working "$worker" "$folder/first"
kill -9 "$hung"
running="$server_id $started"
wait "$server_id"
wait "$started"
running=
expect short "job 0 goes to another"
expect short "100 right answers, and 0 bytes"
expect helper "after 100 answers"

echo "kill -9 three busy workers, beside one that carries on"
start endless listening "$server" "$folder/second" 1000000000
server_id=$started
start survivor working "$worker" "$folder/second"
survivor=$started
for victim in 1 2 3; do
    start "victim$victim" working "$worker" "$folder/second"
    kill -9 "$started"
    running="$server_id $survivor"
done
expect endless "a worker is gone"

echo "a new worker joins; kill -9 the server"
start newcomer working "$worker" "$folder/second"
kill -9 "$server_id"
running="$survivor $started"
wait "$survivor"
wait "$started"
running=
expect survivor "the server is gone, after [1-9]"
expect newcomer "the server is gone, after [1-9]"
