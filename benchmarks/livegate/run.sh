#!/usr/bin/env bash
# Usage: benchmarks/livegate/run.sh [TRIALS]
# Has the kfarm on the PATH compare real CPU kernels with a commit that slows one by 10%, and then with identical code.
set -euo pipefail

trials=${1:-6}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# As root, Postgres runs as another user, who has to reach the data directory.
chmod 755 "$scratch"
git clone --quiet "$(dirname "$0")/../.." "$scratch/clone"
cd "$scratch/clone"
export KFARM_DATA_DIR=$scratch/farm
unset KFARM_SERVER KFARM_TOKEN

commit_slowing() {
	echo "$1" >slow-seq
	git add slow-seq
	git -c user.name=livegate -c user.email=livegate@example.invalid commit --quiet --allow-empty --message "Slow $1"
	git rev-parse HEAD
}

base=$(commit_slowing none)
lengths=(128 256 512)
for ((trial = 0; trial < trials; trial++)); do
	length=${lengths[trial % 3]}
	head=$(commit_slowing "$length")
	kfarm compare benchmarks/livegate/suite.yaml --backend cpu --base "$base" --head "$head" --branch "seq-$length/forward" || [ $? = 1 ]
done >&2

kfarm sql "select name = branch as slowed, change, count(*),
	round(min(ratio)::numeric, 3) as least_ratio, round(max(ratio)::numeric, 3) as most_ratio, round(avg(rounds)) as mean_rounds
	from comparisons group by 1, 2 order by 1 desc, 2"

git checkout --quiet "$base"
kfarm compare benchmarks/livegate/suite.yaml --backend cpu --self-test --trials "$trials"
