# shellcheck shell=bash
# Sourced by .ci/run: installs whatever is missing, and puts it on the PATH.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/kernelfarm-ci

install_debian_packages() {
	local package missing=() as_root=()
	for package in "$@"; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	[ "$(id -u)" = 0 ] || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Each version has a directory of its own, so that changing one here takes effect.
install_go_tool() {
	local package=$1 version=$2
	local directory=$tools/${package##*/}-$version
	[ -x "$directory/${package##*/}" ] || GOBIN=$directory go install "$package@$version"
	PATH=$directory:$PATH
}

# Sets conda to the environment's directory.
install_conda_packages() {
	conda=$tools/conda-$(echo "$*" | cksum | cut -d ' ' -f 1)
	[ ! -e "$conda/complete" ] || return 0
	if ! command -v micromamba >/dev/null; then
		echo "micromamba is needed for $*: see https://mamba.readthedocs.io" >&2
		return 1
	fi
	rm -rf "$conda"
	micromamba create --yes --quiet --prefix "$conda" --override-channels --channel conda-forge "$@"
	touch "$conda/complete"
}

install_npm_tools() {
	local directory
	directory=$tools/npm-$(echo "$*" | cksum | cut -d ' ' -f 1)
	if ! command -v npm >/dev/null; then
		install_conda_packages nodejs=22
		PATH=$conda/bin:$PATH
	fi
	if [ ! -e "$directory/complete" ]; then
		mkdir -p "$directory"
		npm install --prefix "$directory" --ignore-scripts --no-audit --no-fund --loglevel error "$@"
		touch "$directory/complete"
	fi
	PATH=$directory/node_modules/.bin:$PATH
}

install_debian_packages git postgresql postgresql-client g++ clang-19 qemu-user binutils-aarch64-linux-gnu systemd shellcheck \
	curl nginx-light pgbouncer python3 make catch2 chromium chromium-sandbox linux-perf rustc \
	python3-pandas python3-psycopg python3-psycopg2 python3-sqlalchemy
install_go_tool github.com/golangci/golangci-lint/v2/cmd/golangci-lint v2.15.0
install_go_tool go.temporal.io/sdk/contrib/tools/workflowcheck v0.6.0
install_npm_tools typescript@7.1.2 @biomejs/biome@2.6.11
install_conda_packages minio-server=2025.01.20.14.49.07
PATH=$conda/bin:$PATH
install_conda_packages cuda-nvcc-impl=13.0 cuda-nvcc-tools=13.0 cuda-cudart-static=13.0 cuda-cccl=13.0
PATH=$conda/bin:$PATH
install_conda_packages temporalio-cli=1.7.0
PATH=$conda/bin:$PATH
install_conda_packages python=3.12 pytorch-cpu=2.13 numpy mlx=0.31 mypy=1.20 ruff=0.16 cuda-nvrtc=13.0

export KFARM_PYTHON=$conda/bin/python CUDA_HOME=$conda
