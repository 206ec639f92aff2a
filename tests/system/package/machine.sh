#!/usr/bin/env bash
# An operator's life with the package, as docs/how-to/run-the-server.md tells it. system.sh runs this as root in
# a Debian that it has booted, with /input holding the package and two templates. The last release is installed.
set -Eeuo pipefail
trap '{ echo "FAILED at line $LINENO: $BASH_COMMAND"; journalctl -n 30 --no-pager; } >&2' ERR

EXAMPLE=/usr/share/doc/stackfan/examples/demo
OUT=/srv/out
cd /

sf() {
    sudo -u stackfan stackfan --home /var/lib/stackfan "$@"
}

wait_until() {
    local deadline=$((SECONDS + 180))
    until "$@"; do
        [[ $SECONDS -lt $deadline ]] || return 1
        sleep 0.1
    done
}

ledger_has() {
    [[ $(grep -c "$2" "$OUT/ledger") == "$1" ]]
}

# hold_jobs NAME: starts two jobs, in a region of that name, that wait until the file "hold" goes.
hold_jobs() {
    touch "$OUT/hold"
    sf instances create probe --account 200000000001,200000000002 --region "$1" --var value="$1" \
        --max-concurrent 2 --soft --no-wait
    wait_until ledger_has 2 "^begin create .* $1$"
}

# finish_jobs NAME: they must end well, each having run once.
finish_jobs() {
    rm "$OUT/hold"
    sf op watch probe --json | jq -e '.counts.complete == 2'
    ledger_has 2 "^begin create .* $1$"
}

set_up() {
    systemd-analyze verify --man=no /usr/lib/systemd/system/stackfan*
    systemd-analyze security --offline=true stackfan.service | tail -n 1
    [[ $(systemctl is-enabled stackfan || true) == disabled ]]
    install -m 0640 -g stackfan "$EXAMPLE/org.yaml" /etc/stackfan/
    sf init --org /etc/stackfan/org.yaml
    sf doctor
    mv /var/lib/stackfan/secret.key /etc/stackfan/
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost \
        -keyout /etc/stackfan/key.pem -out /etc/stackfan/cert.pem 2>/dev/null
    chgrp stackfan /etc/stackfan/key.pem
    chmod 0640 /etc/stackfan/key.pem
    echo STACKFAN_PROVIDER_MIRROR=/opt/mirror >/etc/stackfan/environment
    cat >>/var/lib/stackfan/config.yaml <<END
key_file: /etc/stackfan/secret.key
sandbox: {writable: [$OUT]}
server: {drain_timeout: 1s, tls_certificate: /etc/stackfan/cert.pem, tls_key: /etc/stackfan/key.pem}
END
    install -d -o stackfan "$OUT"
    install -o stackfan /dev/null "$OUT/ledger"
    for unit in stackfan stackfan-; do
        mkdir "/etc/systemd/system/$unit.service.d"
        printf '[Service]\nReadWritePaths=%s\n' "$OUT" >"/etc/systemd/system/$unit.service.d/out.conf"
    done
    systemctl daemon-reload
    systemctl enable --now stackfan
    curl -fsS --cacert /etc/stackfan/cert.pem https://localhost:7440/healthz
}

# In a container systemd may drop a confinement silently, and the kernel may let bubblewrap start
# although parts of /proc are covered.
check_confinement() {
    local server
    server=$(systemctl show -P MainPID stackfan)
    [[ $(grep -cP '^(Seccomp:\t2|NoNewPrivs:\t1|CapBnd:\t0+)$' "/proc/$server/status") == 3 ]]
    [[ $(findmnt --task "$server" -n -o VFS-OPTIONS /) == ro,* ]]
    [[ $(findmnt --task "$server" -rn -o TARGET) != *$'\n/proc/'* ]]
}

deploy_in_the_sandbox() {
    local key
    key=$(sf key create --account 100000000000 --allow 'rf:stackSet:*' --json)
    sf set create my-审计 --template "$EXAMPLE/baseline" --var cloud="$OUT" --auto-deploy
    STACKFAN_ACCESS_KEY=$(jq -r .access_key <<<"$key") STACKFAN_SECRET_KEY=$(jq -r .secret_key <<<"$key") \
    STACKFAN_CA_FILE=/etc/stackfan/cert.pem \
        stackfan instances create my-审计 --ou /sandbox --region r1 --endpoint https://localhost:7440
    sf set create probe --template /input/probe --var dir="$OUT"
    hold_jobs sandboxed
    [[ $(pgrep -c bwrap) == 2 ]]
    finish_jobs sandboxed
}

# A hook's sandbox needs one namespace more than a template's.
run_a_hook() {
    sf doctor --json | jq -e '.checks[] | select(.name == "hooks") | .result == "ok"'
    printf 'package policy\nhook_result := {"is_passed": false, "err_msg": "the hook ran"}\n' >"$OUT/no.rego"
    sf hook create no --from "$OUT/no.rego" --target-stacks ALL --failure-mode FAIL
    [[ $(sf instances create probe --account 200000000001 --region hooked 2>&1 || true) == *"the hook ran"* ]]
    sf hook delete no --yes
    sf instances delete probe --account 200000000001 --region hooked --yes
}

# outlive NAME COMMAND...: the command replaces the server while jobs run.
outlive() {
    local server jobs job
    hold_jobs "$1"
    server=$(systemctl show -P MainPID stackfan)
    jobs=$(pgrep -x tofu)
    "${@:2}"
    [[ $(systemctl show -P MainPID stackfan) != "$server" && $(pgrep -x tofu) == "$jobs" ]]
    # Where a job's providers have their sockets.
    for job in $jobs; do mktemp -p "/proc/$job/root$(grep -z ^TMPDIR= "/proc/$job/environ" | tr -d '\0' | cut -d= -f2)"; done
    finish_jobs "$1"
}

# The release's server, jobs, key, backup and waiting preview all meet the new package.
upgrade_from_the_release() {
    local key preview
    if stackfan rotate-key --help >/dev/null 2>&1; then return 1; fi
    key=$(sf key create --account 100000000000 --allow 'rf:stackSet:*' --json)
    sf set create waiting --template /input/probe --var dir="$OUT"
    sf instances create waiting --account 200000000001 --region waiting
    preview=$(sf preview waiting --var value=approved --json | jq -r .stack_set_operation_id)
    sf backup "$OUT/released.zip"
    outlive released dpkg -i /input/*.deb
    compgen -G '/var/lib/stackfan/*.before-upgrade'
    STACKFAN_ACCESS_KEY=$(jq -r .access_key <<<"$key") STACKFAN_SECRET_KEY=$(jq -r .secret_key <<<"$key") \
    STACKFAN_CA_FILE=/etc/stackfan/cert.pem \
        stackfan set show my-审计 --endpoint https://localhost:7440
    sf approve waiting "$preview"
    ledger_has 1 '^end create .* waiting approved$'
    sf deploy my-审计 --skip-unchanged --json | jq -e '.counts | .unchanged == 3 and .skipped == 1 and .total == 4'
}

# The service cannot write in /etc/stackfan, so the new key is brought.
rotate_the_key() {
    [[ $(sf rotate-key 2>&1 || true) == *"cannot write a new key in /etc/stackfan"* ]]
    openssl rand -base64 32 | install -m 0640 -g stackfan /dev/stdin /etc/stackfan/secret-2.key
    hold_jobs rotated
    sf rotate-key --key /etc/stackfan/secret-2.key
    finish_jobs rotated
    sudo -u stackfan stackfan restore "$OUT/released.zip" --key /etc/stackfan/secret.key --home "$OUT/old"
    rm -r "$OUT/old"
}

# From here on every job is isolated. The container's own network leads nowhere, and 198.51.100.1 is the server itself.
isolate_jobs() {
    sed -i 's/^sandbox: {/&network: isolated, /; s/^server: {/&listen: "0.0.0.0:7440", /' /var/lib/stackfan/config.yaml
    ip route add local 198.51.100.0/24 dev lo
    systemctl restart stackfan
    cat >"$OUT/job.sh" <<'END'
for host in 198.51.100.1 127.0.0.1 192.0.2.2; do curl -fsk -o /dev/null "https://$host:7440/healthz" && echo ok || echo closed; done
ip route show 169.254.0.0/16 | cut -d' ' -f1,2
END
    sf set create reach --template /input/reach --var dir="$OUT"
    sf instances create reach --account 200000000001 --region r1
    diff - "$OUT/seen" <<<$'ok\nclosed\nclosed\nunreachable 169.254.0.0/16'
}

# From here on every job waits for the copy.
copy_to() {
    echo "STACKFAN_REPLICA_URL=file://$OUT/$1" >/etc/stackfan/replica.env
    systemctl enable --now stackfan-replica
    systemctl restart stackfan
    wait_until is_copied
    # Litestream gets nothing of /etc/stackfan/environment.
    [[ $(systemctl show -P EnvironmentFiles stackfan-replica) == "/etc/stackfan/replica.env (ignore_errors=no)" ]]
}

is_copied() {
    sf doctor --json | jq -e '.checks[] | select(.name == "replica") | .result == "ok"' >/dev/null
}

restore_the_copy() {
    echo 'replica: {}' >>/var/lib/stackfan/config.yaml
    copy_to first
    hold_jobs copied
    finish_jobs copied
    systemctl stop stackfan stackfan-replica
    rm -r /var/lib/stackfan
    install -d -o stackfan -g stackfan -m 0700 /var/lib/stackfan
    sf restore --replica "file://$OUT/first" --key /etc/stackfan/secret-2.key
    copy_to second
    sf instances list probe --region copied --json | jq -e '[.stack_instances[].status] == ["OPERATION_COMPLETE", "OPERATION_COMPLETE"]'
}

has_restarted() {
    [[ $(systemctl show -P NRestarts stackfan) == 1 ]] && systemctl -q is-active stackfan
}

crash() {
    systemctl kill --kill-whom=main --signal=KILL stackfan
    wait_until has_restarted
}

run_timers_with_no_server() {
    local repair policy
    systemctl stop stackfan
    repair=$(systemd-escape --template stackfan-repair@.timer my-审计)
    systemctl enable --now "$repair" stackfan-reconcile.timer stackfan-backup.timer
    policy=$(find "$OUT" -name r1.json -print -quit)
    rm "$policy"
    systemctl start "${repair%timer}service"
    [[ -f $policy ]]
    echo '  - {id: joiner, parent: ou-sandbox}' >>/etc/stackfan/org.yaml
    systemctl start stackfan-reconcile
    [[ -f $OUT/joiner/r1.json ]]
    systemctl start stackfan
}

restore_a_backup() {
    systemctl start stackfan-backup
    systemctl stop stackfan
    mv /var/lib/stackfan /var/lib/stackfan.old
    install -d -o stackfan -g stackfan -m 0700 /var/lib/stackfan
    sf restore /var/lib/stackfan-backups/*day.zip --key /etc/stackfan/secret-2.key
    systemctl start stackfan
    sf outputs my-审计 --account joiner | grep audit-
}

before_reboot() {
    set_up
    deploy_in_the_sandbox
    upgrade_from_the_release
    check_confinement
    run_a_hook
    rotate_the_key
    isolate_jobs
    outlive restart systemctl restart stackfan
    outlive crash crash
    outlive reinstalled dpkg -i /input/*.deb
    run_timers_with_no_server
    restore_a_backup
    restore_the_copy
    hold_jobs reboot
}

# The shutdown interrupted two jobs, which must have saved their states.
after_reboot() {
    systemctl -q is-active stackfan
    rm "$OUT/hold"
    sf op watch probe || true
    sf instances list probe --region reboot --json | jq -e '[.stack_instances[].status] | index("INOPERABLE") | not'
    sf op retry probe --json | jq -e '.counts.complete == 2'
    dpkg --purge stackfan
    [[ -z $(pgrep -u stackfan || true) && -f /var/lib/stackfan/stackfan.db ]]
    [[ -z $(find /etc/systemd/system -type l -name 'stackfan*') ]]
}

"$1"
