# Rents spot machines, solves a file on them, and gives them back. See docs/deploy.md.
name: deepmate
num_nodes: 4
resources:
  cpus: 16+
  memory: 32+
  use_spot: true

envs:
  # A static deepmate for Linux on x86-64, and the file to solve, both on your computer.
  BINARY: null
  PROBLEMS: null
  # Keeps the results, and the jobs when the machines are taken away. It is made if it is missing.
  BUCKET: null
  # Core-hours.
  BUDGET: "100"
  # How much work a lost machine may take with it.
  SAVE_SECONDS: "60"
  # More flags of `deepmate solve`, parted by spaces.
  FLAGS: --time none
secrets:
  DEEPMATE_TOKEN: null

file_mounts:
  ~/deepmate/binary: ${BINARY}
  ~/deepmate/problems: ${PROBLEMS}
  ~/bucket:
    name: ${BUCKET}
    mode: MOUNT

setup: |
  install -m 755 ~/deepmate/binary ~/deepmate/deepmate
  ~/deepmate/deepmate --version

run: |
  set -euo pipefail
  cd ~/deepmate
  head=$(head -n 1 <<<"$SKYPILOT_NODE_IPS")
  export DEEPMATE_COORDINATOR=http://$head:7878
  trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
  is_up() { ./deepmate jobs list &>/dev/null; }
  wait_for_coordinator() {
    for _ in {1..300}; do
      if is_up; then return; fi
      sleep 1
    done
    ./deepmate jobs list
  }

  ./deepmate worker &
  if ((SKYPILOT_NODE_RANK > 0)); then
    wait_for_coordinator
    while is_up || { sleep 5 && is_up; }; do sleep 2; done
    exit 0
  fi

  # The same problems under the same flags go on from where they were.
  saved=~/bucket/$({ cat problems && echo "$FLAGS"; } | sha256sum | cut -c 1-12)
  mkdir -p "$saved"
  rm -rf state first.proof
  if [[ -f $saved/state.tar ]]; then tar -xf "$saved/state.tar"; fi
  ./deepmate coordinator --listen "$head:7878" --state state &
  coordinator=$!
  wait_for_coordinator

  # SQLite cannot work in a bucket. While the coordinator is held, its store is as after a crash.
  save() {
    kill -STOP $coordinator
    tar -cf state.tar state || [[ $? == 1 ]]
    kill -CONT $coordinator
    cp state.tar "$saved/state.new" && mv "$saved/state.new" "$saved/state.tar"
  }
  jobs_that_are() { ./deepmate jobs list --json | sed -nE "/\"state\":\"($1)\"/ s/.*\"job\":([0-9]+).*/\1/p"; }

  if [[ ! -f $saved/state.tar ]]; then
    read -ra flags <<<"$FLAGS"
    # A bad record keeps its place among the results, and the others are solved.
    ./deepmate solve problems "${flags[@]}" --budget "$BUDGET" --cluster "$DEEPMATE_COORDINATOR" --detach ||
      [[ -n $(jobs_that_are '.*') ]]
  fi
  for job in $(jobs_that_are paused); do ./deepmate jobs resume "$job" --budget "$BUDGET" || true; done
  next_save=0
  while running=$(jobs_that_are 'running|stopping') && [[ -n $running ]]; do
    if ((SECONDS >= next_save)); then
      save
      ./deepmate jobs list
      next_save=$((SECONDS + SAVE_SECONDS))
    fi
    sleep 1
  done

  ./deepmate jobs list
  save
  # A job that has spent its budget gives what it has, and a position with no mate has no proof.
  for job in $(jobs_that_are '.*'); do ./deepmate jobs result "$job" --json || true; done >results.jsonl
  cp results.jsonl "$saved"
  ./deepmate jobs result 1 --proof first.proof &>/dev/null || true
  if [[ -f first.proof ]]; then cp first.proof "$saved"; fi
  echo "The results are in the folder ${saved##*/} of the bucket $BUCKET."
