/* The process that supervises one job, and outlives whoever started it.

   It reads JOB_SPEC_FILE: {"argv", "timeout", "stop_grace" (both in seconds), "keep" (files to
   flush to disk before the result; all else that the job wrote is removed first),
   "interrupt_notice" (what the program prints once it has been interrupted), "dump_notice" (what
   starts a state that it could only print, which is then kept whole), "sandboxed" (argv is a
   supervised sandbox_command), "directory" (where to run it, if not in JOB_WORK_DIR)}. It writes
   JOB_RESULT_FILE:
   {"exit_code"} or {"signal"} or
   {"error"} (nothing ran), with "stopped", "timed_out", "truncated", "end_time" and "peak_mib". A
   job that passes the spec's "memory_limit_mib" ends as at its timeout, with "outgrown".

   If the program exits with "report_after" and the spec has "report_argv", that runs next, within
   the same timeout. It must change nothing, since a stop kills it. Its output goes to
   JOB_REPORT_FILE, and the result is then its own, with "reported". A spec may have it
   alone.

   If the spec has "capture_except", a list of paths, and both programs succeed, their other changes
   to JOB_WORK_DIR go to JOB_CHANGES_FILE. The result has "capture_error" if that fails. */
#pragma once

/* Expects the control FIFO as PROCESS_PASSED_FD. Returns the process's exit code. */
int runner_main(const char *directory);
