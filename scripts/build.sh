#!/bin/sh
# Builds kfarm for each edition and platform, with checksums.
set -eu

usage() {
	cat >&2 <<USAGE
usage: $0 [-o DIRECTORY] [-v VERSION] [full] [slim] [linux/amd64] [linux/arm64] [darwin/arm64]

Naming editions or platforms builds only those. VERSION defaults to git's name
for the commit, and DIRECTORY to dist/VERSION in the repository.
USAGE
	exit 2
}

refuse() {
	echo "$0: $1" >&2
	usage
}

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
directory='' version='' editions='' platforms=''
while [ $# -gt 0 ]; do
	case $1 in
	-o) [ $# -gt 1 ] || refuse "-o needs a directory"; directory=$2; shift ;;
	-v) [ $# -gt 1 ] || refuse "-v needs a version"; version=$2; shift ;;
	full | slim) editions="$editions $1" ;;
	linux/amd64 | linux/arm64 | darwin/arm64) platforms="$platforms $1" ;;
	-h | --help) usage ;;
	*) refuse "$1 is no edition or platform" ;;
	esac
	shift
done

: "${version:=$(git -C "$root" describe --tags --always --dirty 2>/dev/null || echo devel)}"
case $version in
.* | *[!A-Za-z0-9._+-]*) refuse "the version $version must be letters, digits and . _ + - and not start with a dot" ;;
esac
: "${directory:=$root/dist/$version}"
mkdir -p -- "$directory"
directory=$(CDPATH='' cd -- "$directory" && pwd)

# A build that fails must not leave sums for the files that it has replaced.
rm -f "$directory/SHA256SUMS"
for platform in ${platforms:-linux/amd64 linux/arm64 darwin/arm64}; do
	for edition in ${editions:-slim full}; do
		tags=${edition#full}
		name=kfarm${tags:+-$tags}-${platform%/*}-${platform#*/}
		echo "building $name $version" >&2
		# Only the linker's flags differ from a plain "go build", so the two share compiled packages.
		CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -C "$root" -buildvcs=false -tags "$tags" \
			-ldflags "-s -w -X github.com/kernelfarm/kernelfarm/internal/version.stamp=$version" \
			-o "$directory/$name" ./cmd/kfarm
	done
done

cd "$directory"
if command -v sha256sum >/dev/null; then
	sha256sum kfarm-* >SHA256SUMS
else
	shasum -a 256 kfarm-* >SHA256SUMS
fi
echo "$directory"
