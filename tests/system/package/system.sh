#!/usr/bin/env bash
# Builds a fresh clone of HEAD and deletes it. Then runs the demo from its `cmake --install` and, in a
# minimal Debian, from its package. Then boots that Debian in namespaces of its own, for machine.sh,
# which starts on the last release's package and upgrades from it.
# It needs root. A package named as the argument is used in place of the clone.
set -euo pipefail

RELEASE=86c8838
RELEASED=$PWD/build/released-$RELEASE.deb
WORK=$(mktemp -d /var/tmp/stackfan-system-XXXXXX)
ROOT=$WORK/root
chmod 0755 "$WORK"
mkdir -p "$WORK/input/released"
booted=

shut_down() {
    [[ -n $booted ]] || return 0
    kill "$booted" || true
    wait "$booted" || true
    booted=
}
trap 'shut_down; rm -rf --one-file-system "$WORK"' EXIT

build_a_clone() {
    git clone -q . "$WORK/source"
    "$WORK/source/dev" package
    cp "$WORK"/source/build/*.deb "$WORK/input"
    cmake --install "$WORK/source/build" --prefix "$WORK/prefix" >/dev/null
    rm -rf "$WORK/source"
    (cd / && TMPDIR=$WORK "$WORK/prefix/bin/stackfan" demo) | grep 'The home is yours'
}

# It never changes, so it is built once.
build_the_release() {
    [[ ! -f $RELEASED ]] || return 0
    git clone -q . "$WORK/release"
    git -C "$WORK/release" checkout -q "$RELEASE"
    "$WORK/release/dev" package
    install -D -m 0644 "$WORK"/release/build/*.deb "$RELEASED"
    rm -rf "$WORK/release"
}

CONTAINER=(systemd-nspawn --quiet --directory "$ROOT" --register=no --keep-unit --link-journal=no --timezone=off
    --console=pipe --private-users=pick --private-users-ownership=chown --bind-ro "$WORK/input:/input")

# The demo runs before anything else is installed, so the package's dependencies must suffice.
install_the_package() {
    # shellcheck source=/dev/null
    mmdebstrap --quiet --variant=apt "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$ROOT"
    echo localhost >"$ROOT/etc/hostname"
    echo 127.0.0.1 localhost >"$ROOT/etc/hosts"
    install "$STACKFAN_TOFU" "$ROOT/usr/local/bin/tofu"
    install "$STACKFAN_OPA" "$ROOT/usr/local/bin/opa"
    install "$STACKFAN_LITESTREAM" "$ROOT/usr/local/bin/litestream"
    cp "$RELEASED" "$WORK/input/released"
    cp -rL "$STACKFAN_PROVIDER_MIRROR" "$ROOT/opt/mirror"
    chmod -R a+rX "$ROOT/opt/mirror"
    cp -r tests/system/package/machine.sh tests/templates/{probe,reach} "$WORK/input"
    "${CONTAINER[@]}" --setenv DEBIAN_FRONTEND=noninteractive sh -ec '
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends /input/*.deb' >/dev/null
    "${CONTAINER[@]}" --private-network --setenv STACKFAN_PROVIDER_MIRROR=/opt/mirror \
        setpriv --reuid nobody stackfan demo | grep 'The home is yours'
    "${CONTAINER[@]}" --setenv DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends systemd-sysv dbus sudo curl jq openssl procps \
        iproute2 slirp4netns >/dev/null
    "${CONTAINER[@]}" --setenv DEBIAN_FRONTEND=noninteractive sh -ec '
        dpkg --purge stackfan
        apt-get install -y -qq --no-install-recommends /input/released/*.deb' >/dev/null
}

# On a real Debian, udev opens this device to all before any service starts. The container has no udev,
# and a node of its own.
open_tun_at_boot() {
    cat >"$WORK/input/open-tun.service" <<'END'
[Unit]
DefaultDependencies=no
Before=sysinit.target
ConditionPathIsMountPoint=!/dev/net/tun
[Service]
Type=oneshot
ExecStart=chmod 0666 /dev/net/tun
[Install]
WantedBy=sysinit.target
END
    "${CONTAINER[@]}" sh -ec 'cp /input/open-tun.service /etc/systemd/system; systemctl -q enable open-tun'
}

inside() {
    nsenter --all --target "$(pgrep -P "$booted" -x systemd)" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 "$@"
}

boot() {
    local deadline=$((SECONDS + 180))
    "${CONTAINER[@]}" --private-network --boot </dev/null >"$WORK/console" 2>&1 &
    booted=$!
    until [[ $(inside systemctl is-system-running --wait 2>/dev/null) =~ running|degraded ]]; do
        [[ $SECONDS -lt $deadline && -d /proc/$booted ]] || { cat "$WORK/console" && return 1; }
        sleep 0.2
    done
}

if [[ $# -gt 0 ]]; then cp "$1" "$WORK/input"; else build_a_clone; fi
build_the_release
install_the_package
open_tun_at_boot
boot
inside /input/machine.sh before_reboot
shut_down
boot
inside /input/machine.sh after_reboot
echo "The package works under systemd."
