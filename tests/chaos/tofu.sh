#!/bin/sh
# Stands in front of the real tofu, to note each run in the ledger: even one that changes nothing.
# Tofu and its children inherit a lock on the instance, so a second job on it is seen. They also
# inherit its output, as descriptor 8.
if [ "$1" = apply ]; then
    for argument; do
        case $argument in -var-file=*) variables=${argument#*=} ;; esac
    done
    account=$(sed -n 's/^stackfan_account_id *= *"\(.*\)"$/\1/p' "$variables")
    exec 8>&1 9>"$CHAOS_CLOUD/lock.$account"
    flock -n 9 || echo "overlap $account" >>"$CHAOS_CLOUD/ledger"
    echo "job $account - $STACKFAN_ATTEMPT_ID" >>"$CHAOS_CLOUD/ledger"
    if [ -e "$CHAOS_CLOUD/deaf.$account" ]; then
        trap '' INT
        "$CHAOS_TOFU" "$@"
        exit
    fi
else
    echo "check - $1 $STACKFAN_ATTEMPT_ID" >>"$CHAOS_CLOUD/ledger"
    if [ "$1" = show ] && [ -e "$CHAOS_CLOUD/fill.show" ]; then ./cloud.sh finish show - -; fi
fi
exec "$CHAOS_TOFU" "$@"
