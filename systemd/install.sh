#!/bin/sh
# Installs or upgrades the station as a service: sudo systemd/install.sh
# It keeps the settings and the journal. With ROOT set, it installs under that folder and starts nothing.
set -eu
umask 022
here=$(dirname "$(readlink -f "$0")")
root=${ROOT:-}
venv=$root/opt/fielddaemon

fail() { echo "$1" >&2; exit 1; }
[ "$(id -u)" = 0 ] || fail "This needs root: run it with sudo."
[ "$(getconf LONG_BIT)" = 64 ] || fail "onnxruntime has no 32-bit build: install the 64-bit Raspberry Pi OS."
python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail "This needs Python 3.11 or later: install Raspberry Pi OS 12 (Bookworm) or later."

python3 -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --only-binary :all: "$here/.."
mkdir -p "$root/usr/local/bin" "$root/etc/fielddaemon" "$root/etc/sysusers.d"
ln -sf /opt/fielddaemon/bin/fielddaemon "$root/usr/local/bin/fielddaemon"
[ -e "$root/etc/fielddaemon/station.toml" ] || install -m 644 "$here/station.toml" "$root/etc/fielddaemon"
install -d -m 700 "$root/etc/credstore"

{
    echo 'u fielddaemon - "fielddaemon station" /var/lib/fielddaemon'
    # Whoever installs it may use ctl.
    [ -z "${SUDO_USER:-}" ] || echo "m $SUDO_USER fielddaemon"
} >"$root/etc/sysusers.d/fielddaemon.conf"
systemd-sysusers --root="$root/" fielddaemon.conf

install -D -m 644 "$here/fielddaemon.service" "$root/etc/systemd/system/fielddaemon.service"
systemctl --root="$root/" --quiet enable fielddaemon.service
sync --file-system "$venv" "$root/etc"
if [ -z "$root" ]; then
    systemctl daemon-reload
    systemctl restart fielddaemon.service || fail "It is installed but did not start: see journalctl -u fielddaemon."
fi
echo "Installed. Edit $root/etc/fielddaemon/station.toml, then run: sudo systemctl restart fielddaemon"
