#!/bin/sh
# Installs the Debian packages that the named make targets lack: test, cluster, chaos, bench.
# Without root and apt it changes nothing, and says what to install.
set -eu

PATH=$PATH:/usr/sbin
missing=

has() { command -v "$1" >/dev/null; }
need() { has "$1" || missing="$missing $2"; }

has_java17() {
	for java in "${JAVA_HOME:-}/bin/java" java /usr/lib/jvm/*17*/bin/java; do
		"$java" -version 2>&1 | grep -q 'version "17' && return
	done
	return 1
}

has_java17 || missing="$missing openjdk-17-jre-headless"
need mvn maven
# With micromamba, the testbed fetches MySQL 8.4 instead.
has micromamba || has mariadbd || need mysqld default-mysql-server-core

for target; do
	case $target in
	test | cluster | chaos)
		need haproxy haproxy
		need prometheus prometheus
		if [ "$target" = chaos ]; then
			need wrk wrk
			need nft nftables
			need ip iproute2
			need unshare util-linux
		fi
		[ "$target" = test ] || continue
		need curl curl
		need pebble pebble
		need zsh zsh
		need fish fish
		need zbarimg zbar-tools
		need systemd-analyze systemd
		need dpkg-deb dpkg
		need gcc "gcc libc6-dev" # for the race detector
		has chromium-browser || has google-chrome || need chromium chromium
		;;
	bench)
		need wrk wrk
		need nginx nginx-light
		need taskset util-linux
		;;
	esac
done

[ -n "$missing" ] || exit 0
if [ "$(id -u)" != 0 ] || ! has apt-get; then
	echo "Some programs are missing. On Debian: sudo apt-get install$missing" >&2
	exit 1
fi
apt-get update -qq
# shellcheck disable=SC2086 # one word a package
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
