directory: {file: org.yaml}
tofu: {pass_env: [ASAN_OPTIONS, UBSAN_OPTIONS, G_SLICE, G_DEBUG, LEDGER_DIR]}
sandbox: {writable: [..]}
health_checks:
  smoke: {command: [sh, -c, 'echo "$STACKFAN_SET_NAME" $(cat "$STACKFAN_INSTANCES_FILE") >>../checks; test ! -e ../sick']}
