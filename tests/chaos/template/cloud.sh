#!/bin/sh
# cloud.sh create|destroy|finish ACCOUNT VALUE ID
# Notes the call in the ledger. Files beside the ledger steer it:
#   hold.ACCOUNT    "create" does not return while this exists
#   hang.ACCOUNT    nor does "finish"
#   flood.ACCOUNT   "finish" prints as many bytes as this says
#   fill.ACCOUNT    "finish" first fills the disk in the job's own directories, and keeps it full
#   fail.VALUE      "finish" fails
# "finish" leaves the file "fronted" if the job's provider is behind the schema cache.
action=$1 account=$2 value=$3 work=$PWD
cd "$CHAOS_CLOUD" || exit 1
echo "$*" >>ledger

wait_while() {
    while [ -e "$1" ]; do sleep 0.05; done
}

# The file "fill.ACCOUNT" says where most of it goes. What the links lead to is not the job's.
fill() (
    ln -s "$CHAOS_CLOUD" "$work/link" && ln -s "$CHAOS_CLOUD" "$HOME/link" && ln -s "$CHAOS_CLOUD" "$TMPDIR/link"
    place=$(cat "fill.$account")
    if [ "$place" = home ]; then cd "$HOME"; else cd "$work"; fi || exit 1
    # Deeper than a path can name.
    name=$(printf %060d 0)
    for _ in $(seq 80); do mkdir "$name" && cd -P "$name" || exit 1; done
    cat /dev/zero >junk
    chmod 500 .
    echo "full $account $value" >>"$CHAOS_CLOUD/ledger"
    while sleep 0.05; do cat /dev/zero >>junk; done &
) >/dev/null 2>&1 8>&-

case $action in
create) wait_while "hold.$account" ;;
finish)
    if [ -L "$TMPDIR/front-parent" ]; then : >>fronted; fi
    if [ -e "fill.$account" ]; then fill; fi
    wait_while "hang.$account"
    if [ -e "flood.$account" ]; then
        # Straight to tofu's own output, since tofu relays under 1 MiB a second.
        yes '{"@level":"info","@message":"The same, over and over.","type":"log"}' |
            head -c "$(cat "flood.$account")" >&8
        echo >&8
    fi
    if [ -e "fail.$value" ]; then
        echo "quota exceeded"
        exit 1
    fi
    ;;
esac
