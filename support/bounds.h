/* Every limit on input. docs/limits.md lists the same figures. */
#pragma once

#define KIB(count) ((size_t)(count) << 10)
#define MIB(count) ((size_t)(count) << 20)

#define MAX_CONFIG_BYTES MIB(1)
#define MAX_ORG_FILE_BYTES MIB(32)
#define MAX_VAR_FILE_BYTES MIB(1)
#define MAX_ACCOUNTS_FILE_BYTES MIB(8)
#define MAX_TEMPLATE_BYTES MIB(64)
#define MAX_STATE_BYTES MIB(64)
#define MAX_MESSAGE_BYTES MIB(160)
#define MAX_LOG_HEAD_BYTES MIB(4)
#define MAX_LOG_TAIL_BYTES MIB(1)
#define MAX_REASON_BYTES KIB(16)

enum {
    MAX_NESTING = 64,
    MAX_YAML_NODES = 2000000,
    MAX_ACCOUNTS = 50000,
    MAX_UNITS = 10000,
    MAX_UNIT_DEPTH = 16,
    MAX_TAGS = 100,
    MAX_ID_LENGTH = 64,
    MAX_LABEL_BYTES = 1024,
    MAX_REGIONS = 100,
    MAX_OPERATION_INSTANCES = 500000,
    MAX_PARALLEL_OPERATIONS = 10,
    MAX_TEMPLATE_FILES = 10000,
    MAX_TEMPLATE_PATH = 2048,
    MAX_FILE_NAME = 255,
    MAX_WORKERS = 1024,
    MAX_DURATION_SECONDS = 7 * 24 * 3600,
};
