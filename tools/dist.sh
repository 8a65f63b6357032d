#!/bin/sh
# tools/dist.sh FOLDER OS/ARCH...
# Builds a static archive for each target, a .deb for each Linux one, and SHA256SUMS.
set -eu
umask 022

mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -f "$out"/billet_*.tar.gz "$out"/billet_*.deb
export CGO_ENABLED=0

go build -trimpath -buildvcs=true -o "$work/billet" ./cmd/billet
# Go takes the version from git's tags. For dpkg, ~ marks what comes before a release.
version=$(go version -m "$work/billet" | awk '$1 == "mod" { print ($3 ~ /^v/) ? substr($3, 2) : "0.0.0" }')
deb_version=$(echo "$version" | sed 's/-/~/; s/-/./g')

manual() {
	mkdir -p "$1"
	# Only what git tracks, since an operator's secrets may lie beside it.
	git ls-files README.md CHANGELOG.md CONTRIBUTING.md LICENSE docs deploy ':!*.go' | xargs cp --parents -t "$1"
}

deb() {
	root=$work/deb-$arch
	manual "$root/usr/share/doc/billet"
	cp LICENSE "$root/usr/share/doc/billet/copyright"
	install -D "$1" "$root/usr/bin/billet"
	mkdir -p "$root/DEBIAN" "$root/etc/billet" "$root/lib/systemd/system"
	cp -R "$root/usr/share/doc/billet/deploy/systemd/." "$root/lib/systemd/system"
	"$work/billet" completion bash | install -D -m 644 /dev/stdin "$root/usr/share/bash-completion/completions/billet"
	"$work/billet" completion zsh | install -D -m 644 /dev/stdin "$root/usr/share/zsh/vendor-completions/_billet"
	"$work/billet" completion fish | install -D -m 644 /dev/stdin "$root/usr/share/fish/vendor_completions.d/billet.fish"
	cat >"$root/DEBIAN/control" <<-END
		Package: billet
		Version: $deb_version
		Architecture: $arch
		Maintainer: The Billet authors
		Recommends: ca-certificates
		Section: web
		Priority: optional
		Installed-Size: $(du -sk "$root" | cut -f1)
		Description: URL shortener, on SQLite or on Cassandra
		 Its systemd units are installed, and none is enabled.
	END
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$out/billet_${version}_$arch.deb" >/dev/null
}

for target; do
	os=${target%/*} arch=${target#*/}
	name=billet_${version}_${os}_$arch
	manual "$work/$name"
	GOOS=$os GOARCH=$arch go build -trimpath -buildvcs=true -ldflags='-s -w' -o "$work/$name/billet" ./cmd/billet
	tar -czf "$out/$name.tar.gz" --owner=0 --group=0 -C "$work" "$name"
	[ "$os" != linux ] || deb "$work/$name/billet"
done
cd "$out"
sha256sum billet_* | tee SHA256SUMS
