#!/bin/sh
# probe.sh ACTION DIR ACCOUNT REGION VALUE
# Notes its start and end in DIR/ledger. Files in DIR steer it: it waits while "hold" or
# "hold.ACCOUNT" exists, and fails if "fail.ACCOUNT" or "fail.VALUE" does.
action=$1 dir=$2 account=$3 region=$4 value=$5
echo "begin $action $account $region $value" >>"$dir/ledger"
echo "probe is at work"
# Dozens of held jobs that poll quickly would take the cores from those that are starting.
polls=0
while [ -e "$dir/hold" ] || [ -e "$dir/hold.$account" ]; do
    polls=$((polls + 1))
    if [ "$polls" -lt 10 ]; then sleep 0.02; else sleep 0.2; fi
done
echo "end $action $account $region $value" >>"$dir/ledger"
if [ -e "$dir/fail.$account" ] || [ -e "$dir/fail.$value" ]; then
    echo "quota exceeded in $account"
    exit 1
fi
