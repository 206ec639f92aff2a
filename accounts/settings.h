/* Where the organization and the credentials come from. docs/reference/clouds.md and aws.md
   describe each setting. Durations are seconds. */
#pragma once

#include "support/error.h"

typedef enum {
    SOURCE_NONE,
    SOURCE_FILE,
    SOURCE_HUAWEI,
    SOURCE_COMMAND,
    SOURCE_AWS,
} SourceKind;
extern const char *const SOURCE_KIND_NAMES[];

typedef struct {
    GPtrArray *argv;
    char *directory;
    int timeout;
} SourceCommand;

void source_command_free(SourceCommand *command);

typedef struct {
    SourceKind kind;
    char *file;
    char *management_id; /* for a CSV file */
    SourceCommand command;
    char *service_principal;
    bool tags;
    int max_age;
    int refresh;
} DirectorySettings;

typedef struct {
    SourceKind kind;
    SourceCommand command;
    bool through_sts;
    int lifetime;
    char *agency;
    char *administration_agency;
    char *plan_agency;   /* for jobs that only plan; NULL if they get the deploying agency */
    GPtrArray *plan_env; /* the names in tofu.pass_env that a guest's jobs get too */
    int min_lifetime;
    char *external_id;
} CredentialSettings;

/* How a cloud's services are called. */
typedef struct {
    char *ca_file;
    char *proxy;
    int rate_limit;
    int concurrency;
    int timeout;
    int attempts;
} ConnectionSettings;

typedef enum {
    HUAWEI_ORGANIZATIONS,
    HUAWEI_IAM,
    HUAWEI_STS,
    HUAWEI_RFS,
    HUAWEI_KMS,
    HUAWEI_SERVICE_COUNT,
} HuaweiService;
/* Indexed by HuaweiService; NULL-terminated. */
extern const char *const HUAWEI_SERVICE_NAMES[];

typedef struct {
    char *keys_file;
    char *account_id;
    char *region;
    char *endpoints[HUAWEI_SERVICE_COUNT]; /* NULL for a service's public endpoint */
    ConnectionSettings connection;
} HuaweiSettings;

typedef enum {
    AWS_ORGANIZATIONS,
    AWS_STS,
    AWS_ACCOUNT,
    AWS_SERVICE_COUNT,
} AwsService;
/* Indexed by AwsService; NULL-terminated. */
extern const char *const AWS_SERVICE_NAMES[];

/* These already take the SDKs' environment variables into account. */
typedef struct {
    SourceCommand process; /* its argv is empty if there is no credential_process */
    char *region;          /* of STS. It selects the partition */
    bool fips;
    char *endpoints[AWS_SERVICE_COUNT]; /* NULL for a service's public endpoint */
    GPtrArray *job_endpoints;           /* AWS_ENDPOINT_URL and its like, as NAME=URL */
    ConnectionSettings connection;
} AwsSettings;

typedef struct {
    DirectorySettings directory;
    CredentialSettings credentials;
    HuaweiSettings huawei;
    AwsSettings aws;
} CloudSettings;

CloudSettings cloud_settings_defaults(const char *home);
void cloud_settings_clear(CloudSettings *settings);

bool cloud_settings_use_aws(const CloudSettings *settings);
/* The file of authorities that jobs' environments name, or NULL. */
const char *cloud_settings_job_ca_file(const CloudSettings *settings);
