// The parts of schema/openapi.json that the dashboard reads.
declare namespace Api {
  type CellState =
    | 'failed'
    | 'drifted'
    | 'not_deployed'
    | 'behind'
    | 'check_failed'
    | 'running'
    | 'waiting'
    | 'current'
    | 'inactive'
    | 'exempt'
    | 'checked_out';
  type Counts = Record<string, number>;
  type Paged<T> = T & { page_info?: { next_marker?: string } };

  interface Grant {
    roles?: string[];
    allow?: string[];
    sets?: string[];
    ous?: string[];
  }

  interface Caller {
    grants?: Grant[];
    principal: string;
    account_id: string;
    account_name: string;
    role: string;
    actions: string[];
  }
  interface Place {
    stack_domain_id: string;
    region: string;
    account_name?: string;
  }
  interface Names {
    count: number;
    first: string[];
  }

  interface StackSet {
    stack_set_name: string;
    stack_set_description?: string;
    permission_model: string;
    status: string;
    executor: string;
    engine?: string;
    latest_revision: number;
    promoted_revision: number;
  }
  interface SetDetails extends StackSet {
    regions: string[];
    variables: Record<string, unknown>;
    enable_auto_rollback: boolean;
    default_operation_preferences: Preferences;
    approval?: string;
    separate_approver?: boolean;
    waves?: Wave[];
    rollback_on_failure?: boolean;
    auto_deploy?: { enabled?: boolean; leavers?: string };
    manifest?: string;
    on_removal?: string;
    first_name?: string;
    promote?: string;
    home_region?: string;
    skip_disabled_regions?: boolean;
    job_memory_mib?: number;
    retries?: number;
    retry_on?: string[];
    retry_delay_seconds?: number;
    retry_joiners_for_seconds?: number;
    rules: { label: string; variables: Record<string, unknown> }[];
    versions: { engine?: string; template?: Source; providers: Source[]; modules: (Source & { name: string })[] };
    template_notices: string[];
    engine_notice?: string;
    dependencies: { set: string; outputs?: Record<string, string> }[];
  }
  interface Source {
    source: string;
    version?: string;
    commit?: string;
    checksum?: string;
  }

  interface VersionChange {
    field: string;
    before?: string;
    after?: string;
  }

  interface Provenance {
    repository?: string;
    commit?: string;
    dirty?: boolean;
    pull_request?: string;
  }

  interface Revision {
    provenance?: Provenance;
    version_changes: VersionChange[];
    revision: number;
    create_time: string;
    instance_count: number;
    latest: boolean;
    promoted: boolean;
    withdrawn?: boolean;
  }
  interface Problem extends Place {
    state: CellState;
    cause?: string;
    count: number;
    reason?: string;
    stack_set_operation_id?: string;
    accounts: Names;
    ou_paths: Names;
    regions: Names;
  }
  interface PromotionHold {
    revision: number;
    message: string;
    instance_count: number;
    instances: Place[];
  }
  interface SetHealth {
    stack_set: StackSet;
    counts?: Counts;
    fact_counts?: Counts;
    attention_count?: number;
    oldest_drift_check_time?: string;
    never_checked?: number;
    drift_check_time?: string;
    problems?: Problem[];
    open_operations?: Operation[];
    latest_operation?: Operation;
    promotion_hold?: PromotionHold;
    actions?: SetActions;
  }
  interface MapAccount {
    stack_domain_id: string;
    account_name: string;
    ou_path?: string;
  }
  interface HeatMap {
    states: CellState[];
    regions: string[];
    accounts: MapAccount[];
    cells: string;
    attention: string;
    layout: string;
  }

  interface RestrictionInForce {
    freeze_id?: string;
    exemption_id?: string;
    lock_id?: string;
    known_drift_id?: string;
    creator: string;
    reason: string;
    end_time?: string;
  }
  interface Restriction extends RestrictionInForce {
    covers: 'set' | 'own_sets' | 'home';
    stack_set_name?: string;
    manifest?: string;
    has_targets: boolean;
    unused_tags?: string[];
    deployment_targets?: {
      regions?: string[];
      domain_ids?: string[];
      organizational_unit_ids?: string[];
      domain_id_filter_type?: string;
      tags?: string[];
      excluded_tags?: string[];
    };
    cron?: string;
    time_zone?: string;
    duration_seconds?: number;
    address?: string;
    attribute?: string;
    in_force: boolean;
    create_time?: string;
    period_start_time?: string;
    period_end_time?: string;
  }

  interface Failure {
    stack_set_operation_id?: string;
    time?: string;
    reason?: string;
  }
  interface Facts {
    state: CellState;
    last_job: string;
    last_job_operation_id?: string;
    failure?: Failure;
    inputs: string;
    behind_in?: string[];
    drift: string;
    check_failure?: Failure;
    repair_failed?: boolean;
    activity: string;
    activity_operation_id?: string;
    account_status: string;
    out_of_scope?: boolean;
    adopted?: boolean;
    region_disabled?: boolean;
    freeze?: RestrictionInForce;
    exemption?: RestrictionInForce;
    checkout?: RestrictionInForce;
    catch_up_operation_id?: string;
    known_drift_operation_id?: string;
  }
  interface ReportEntry {
    stack_set_name: string;
    region: string;
    facts: Facts;
    revision?: number;
    drift_check_time?: string;
    overrides?: string[];
    deployment?: { stack_set_operation_id: string; time: string; requester?: string; approvers?: string[] };
  }
  interface AccountReport {
    stack_domain_id: string;
    account_name: string;
    ou_path?: string;
    account_status: string;
    compliant: boolean;
    tags?: Record<string, string>;
    instances: ReportEntry[];
  }
  interface Instance extends Place {
    facts: Facts;
    overrides?: Record<string, unknown>;
    status: string;
    status_message?: string;
    latest_stack_set_operation_id?: string;
    revision: number | null;
    resource_count: number;
    behind: boolean;
    drift_status: string;
    drift_check_time?: string;
    update_time: string;
    outputs?: Record<string, unknown>;
  }
  interface Layer {
    source: string;
    value?: unknown;
  }
  interface Explanation {
    revision: number;
    deployed_revision?: number;
    variables: (Layer & { name: string; deployed_value?: unknown; overridden: Layer[] })[];
  }

  interface Preferences {
    max_concurrent_count?: number;
    max_concurrent_percentage?: number;
    failure_tolerance_count?: number;
    failure_tolerance_percentage?: number;
    failure_tolerance_mode?: string;
    region_concurrency_type?: string;
  }
  interface Wave {
    when?: { account?: string; ou?: string; tags?: string[]; region?: string };
    count?: number;
    percentage?: number;
    tolerance?: number;
    bake_seconds?: number;
    health?: string;
    gate?: boolean;
  }
  interface Region {
    region: string;
    max_concurrent: number;
    failure_tolerance: number;
    counts: Counts;
  }
  interface Decision {
    reason?: string;
    decision: string;
    by: string;
    time: string;
    hold: string;
    wave?: number;
  }
  type Result = 'unfinished' | 'succeeded' | 'repaired' | 'drifted' | 'waiting' | 'failed';
  interface Offer {
    allowed: boolean;
    reason?: string;
    denied?: boolean;
  }
  type SetActions = Record<'check_drift' | 'repair' | 'promote', Offer>;
  interface Operation {
    stack_set_operation_id: string;
    stack_set_name: string;
    status: string;
    action: string;
    kind: string;
    create_time: string;
    update_time: string;
    revision: number | null;
    outcome?: string;
    notices: string[];
    counts: Counts;
    regions: Region[];
    operation_preferences: Preferences;
    retain_all_resources: boolean;
    interrupted: boolean;
    waiting_for_disk?: boolean;
    waiting_for_memory?: boolean;
    waiting_for_executor?: string;
    hold?: string;
    hold_until?: string;
    waves?: Wave[];
    wave?: number;
    waiting_for?: { stack_set_operation_id: string; stack_set_name: string; hold?: string; wave?: number };
    decisions?: Decision[];
    accepted?: boolean;
    result: Result;
    repair_result?: Result;
    awaits_approval: boolean;
    lapse?: string;
    actions?: Record<'stop' | 'resume' | 'retry' | 'approve' | 'reject', Offer>;
    reason?: string;
    requester?: string;
    approver?: string;
    schedule?: string;
    changing_count?: number;
    retry_of?: string;
    origin_operation_id?: string;
    preview_operation_id?: string;
    follow_up_operation_id?: string;
    review_id?: string;
    unreviewed_count?: number;
    held_back?: boolean;
    /** It also has tasks outside the caller's OUs. */
    partial?: boolean;
    catches_up?: boolean;
    catch_up_count?: number;
    breaks_freezes?: boolean;
    target?: string[];
    replace?: string[];
    provenance?: Provenance;
  }
  interface Task extends Place {
    found_drift?: boolean;
    deviation?: string;
    result: string;
    cause?: string;
    reason?: string;
    wave?: number;
    start_time?: string;
    end_time?: string;
    retries?: number;
    retry_time?: string;
    jobs?: { step: string; log?: string }[];
  }
  interface Span {
    region: string;
    result: string;
    count: number;
    wave?: number;
    start_time?: string;
    first_end_time?: string;
    end_time?: string;
  }
  interface Cause {
    count: number;
    tasks: Task[];
  }
  interface Breakdown {
    spans: Span[];
    causes: Cause[];
  }
  interface Visit {
    task: Task;
    operation: Operation;
  }
  interface DeletionPreview {
    stack_instances: (Place & { resource_count: number; cause?: string; postponed_as?: string })[];
    digest: string;
  }

  interface Values {
    before?: unknown;
    after?: unknown;
    pattern?: { before?: unknown; after?: unknown };
    before_differs?: boolean;
  }
  interface Variant extends Values {
    instances: Place[];
    omitted_instances?: number;
    hidden_part_differs?: boolean;
  }
  interface Compared {
    variants?: Variant[];
    omitted_variants?: number;
    not_compared?: boolean;
  }
  interface Attribute extends Values, Compared {
    name: string;
    name_pattern?: string;
    distinguishes?: boolean;
    forces_replacement?: boolean;
  }
  interface Change extends Compared {
    address: string;
    address_pattern?: string;
    action: string;
    attributes?: Attribute[];
    deposed?: boolean;
    previous_address?: string;
    previous_address_pattern?: string;
    omitted_attributes?: number;
  }
  interface ChangeGroup {
    destructive: boolean;
    instances: Place[];
    changes: Change[];
    output_changes?: Change[];
  }
  interface Price {
    currency?: string;
    unpriced_count?: number;
    problem?: string;
    totals?: { period_type: string; period_count: number; price: number }[];
  }
  interface Plans {
    groups: ChangeGroup[];
    planned_count?: number;
    unplanned_count?: number;
    inactive_count?: number;
    warnings?: { message: string; instance_count: number }[];
    price?: Price;
    known_drift?: { name: string; instance_count: number }[];
  }
  interface Drift extends Place {
    stack_set_operation_id?: string;
    outcome: string;
    outcome_operation_id?: string;
    time: string;
    changes: Change[];
  }

  interface ManifestStep {
    stack_set_name: string;
    description: string;
    removes: boolean;
    loosens?: { field: string; before?: unknown; after?: unknown }[];
    needs_approval?: boolean;
  }
  interface KeptOverrides extends Place {
    stack_set_name: string;
    variables: string[];
  }
  interface ReviewedSet {
    stack_set_name: string;
    is_new?: boolean;
    has_gate?: boolean;
    approval?: string;
    counts: Counts;
    groups?: ChangeGroup[];
    warnings?: Plans['warnings'];
    unplanned?: Task[];
    preview_operation_ids?: string[];
  }
  interface ReviewOperation {
    stack_set_name: string;
    stack_set_operation_id: string;
    status: string;
  }
  interface Review {
    review_id: string;
    manifest_name?: string;
    status: 'planning' | 'interrupted' | 'complete' | 'incomplete' | 'stopped';
    requester: string;
    reason?: string;
    provenance?: Provenance;
    create_time: string;
    plans_expire_time: string;
    counts: Counts;
    steps?: ManifestStep[];
    overrides?: KeptOverrides[];
    sets?: ReviewedSet[];
    operations?: ReviewOperation[];
  }

  interface Schedule {
    stack_set_name: string;
    schedule_name: string;
    task: string;
    cron?: string;
    rate?: string;
    time_zone?: string;
    principal: string;
    next_runs: string[];
    last_run_time?: string;
    last_operation_id?: string;
    last_error?: string;
    last_result?: Result;
  }
  interface Unit {
    id: string;
    name: string;
    parent: string;
    path: string;
  }
  interface Account {
    id: string;
    name: string;
    parent: string;
    ou_path: string;
    status: string;
    tags?: Record<string, string>;
  }
  interface Organization {
    root: string;
    units: Unit[];
    accounts: Account[];
    management_account: string;
    delegated_admins: string[];
    source: string;
    read_time?: string;
  }
  interface Project {
    id: string;
    name: string;
  }
  interface Stack {
    stack_name: string;
    stack_id: string;
    description?: string;
    status: string;
    status_message?: string;
    create_time: string;
    update_time: string;
    stack_set_name?: string;
    enable_deletion_protection?: boolean;
    engine?: string;
    enable_auto_rollback?: boolean;
  }
  interface StackEvent {
    time: string;
    event_type: string;
    event_message?: string;
  }
  interface StackResource {
    address?: string;
    logical_resource_type: string;
    logical_resource_name: string;
    index_key?: string;
    physical_resource_id?: string;
    resource_status: string;
    status_message?: string;
  }
  interface StackOutput {
    name: string;
    value: string;
    description?: string;
  }
  interface ExecutionPlan {
    execution_plan_name: string;
    description?: string;
    status: string;
    status_message?: string;
    create_time: string;
    expired?: boolean;
  }
  interface PlanItem {
    drifted?: boolean;
    resource_type: string;
    resource_name: string;
    address?: string;
    action: string;
    imported?: boolean;
    forgotten?: boolean;
    deposed?: boolean;
    invoked?: boolean;
    moved?: boolean;
    attributes?: { name: string; previous_value?: string; target_value?: string }[];
  }
  interface AuditChange {
    field: string;
    before?: unknown;
    after?: unknown;
    instances?: string[];
    instance_count?: number;
    proposed?: boolean;
  }
  interface AuditEntry {
    request_id?: string;
    reason?: string;
    operation_id?: string;
    changes?: AuditChange[];
    time: string;
    principal: string;
    account_id?: string;
    call_identity?: string;
    action: string;
    resource: string;
    source: string;
    result: string;
    detail?: string;
    note?: string;
    provenance?: Provenance;
  }
}
