// What /proc says about the processes that the harness has started.
import fs from 'node:fs';

function readProc(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return ''; // It has ended, or is another user's.
  }
}

const allProcesses = () => fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name));

function workingDirectory(pid) {
  try {
    return fs.readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '';
  }
}

/** The processes whose environment holds `entry`, a NAME=VALUE, each as {pid, argv}. */
export function processesWith(entry) {
  return allProcesses()
    .filter((pid) => readProc(pid, 'environ').split('\0').includes(entry))
    .map((pid) => ({ pid: Number(pid), argv: readProc(pid, 'cmdline').split('\0') }));
}

// In the sandbox, every job has the same working directory, so its attempt tells which it is.
function worksIn(pid, directory) {
  if (!workingDirectory(pid).startsWith('/stackfan-job/')) return workingDirectory(pid).startsWith(directory);
  const attempt = /STACKFAN_ATTEMPT_ID=([\w-]+)/.exec(readProc(pid, 'environ'))?.[1];
  return ['', '/jobs', '/home/jobs'].some((below) => fs.existsSync(`${directory}${below}/${attempt}`));
}

/** The id of a process with that name that works in `directory` or below it, or undefined. */
export function processIn(directory, name) {
  const found = allProcesses().find((pid) => worksIn(pid, directory) && readProc(pid, 'comm') === `${name}\n`);
  return found && Number(found);
}

/** Does nothing if the process has ended. */
export function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** A number from the process's status, such as 'Threads' or 'VmRSS' (KiB); 0 if it has ended. */
export function statusOf(pid, field) {
  return Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readProc(pid, 'status'))?.[1] ?? 0);
}

export function descriptorCount(pid) {
  return fs.readdirSync(`/proc/${pid}/fd`).length;
}
