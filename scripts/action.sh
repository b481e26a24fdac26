#!/usr/bin/env bash
# The step of action.yml, which sets the variables read here.
set -euo pipefail

refuse() {
	echo "kernelfarm: $1" >&2
	exit 2
}

export KFARM_SERVER=${INPUT_SERVER:-${KFARM_SERVER:-}} KFARM_TOKEN=${INPUT_TOKEN:-${KFARM_TOKEN:-}}
case $INPUT_COMMAND in
bench) ;;
compare | run)
	if [ -n "$PULL_REQUEST" ] && [ "$PULL_REQUEST_SOURCE" != "$GITHUB_REPOSITORY" ] && [ "$INPUT_ALLOW_FORKS" != true ]; then
		refuse "this pull request is from a fork, whose code would run on the farm; review it and push it to a branch here, or set allow-forks"
	fi
	if [ -z "$KFARM_TOKEN" ] && [ "${GITHUB_ACTOR:-}" = 'dependabot[bot]' ]; then
		refuse "nothing was measured, since Dependabot's jobs get no Actions secrets; store the token under the same name as a Dependabot secret (gh secret set KFARM_TOKEN --app dependabot), and run the job again"
	fi
	if [ -z "$KFARM_SERVER" ] || [ -z "$KFARM_TOKEN" ]; then
		refuse "the inputs server and token are needed"
	fi
	;;
*) refuse "the input command must be compare, run or bench" ;;
esac

# What is written to the checkout would be sent to the farm, and would mark the commit as dirty.
reports=$(mktemp -d "$RUNNER_TEMP/kfarm.XXXXXX")

if ! kfarm=$(command -v kfarm); then
	command -v go >/dev/null || refuse "put kfarm on the PATH, or Go to build it with (actions/setup-go)"
	kfarm=$RUNNER_TEMP/kfarm-slim
	CGO_ENABLED=${CGO_ENABLED:-0} GOTOOLCHAIN=auto go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -tags slim -ldflags '-s -w' -o "$kfarm" ./cmd/kfarm
fi

name=$INPUT_NAME
if [ -z "$name" ] && [ "${MATRIX_SIZE:-1}" -gt 1 ]; then
	name="leg $((MATRIX_INDEX + 1))"
fi

arguments=("$INPUT_COMMAND" "--github=$INPUT_REPORT_TO" "--ci-name=$name"
	"--report=json=$reports/report.json" "--report=junit=$reports/junit.xml"
	"--report=markdown=$reports/report.md" "--report=benchstat=$reports/benchstat.txt")
while read -r argument; do
	[ -z "$argument" ] || arguments+=("$argument")
done <<<"$INPUT_ARGS"

code=0 interrupted=false
# A cancelled job signals only this script, and kfarm has to hear of it to cancel the run.
"$kfarm" "${arguments[@]}" -- "$INPUT_SUITE" &
pid=$!
trap 'trap "" INT TERM; interrupted=true; kill -TERM "$pid"' INT TERM
wait "$pid" || code=$?
if $interrupted; then
	wait "$pid" || code=$?
fi

{
	echo "reports=$reports"
	if [ -f "$reports/report.json" ]; then
		sed -n -e 's/^  "verdict": "\([a-z]*\)",$/verdict=\1/p' -e 's/^  "run_id": \([0-9]*\),$/run-id=\1/p' "$reports/report.json"
	fi
} >>"$GITHUB_OUTPUT"
exit "$code"
