// @ts-check
// Runs one command under sandbox-runtime, as `srt` does, and also records what was refused.
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { constants } from "node:os";
import { pathToFileURL } from "node:url";

const MOST_REFUSALS = 1000;

/** @type {{library: string, settings: object, command: string, refusals: string, folder: string}} */
const job = JSON.parse(readFileSync(process.argv[2], "utf8"));
const parent = process.ppid;

/** @returns {Promise<number>} the command's exit status */
async function run() {
  const { SandboxManager: sandbox, SandboxRuntimeConfigSchema: schema } = await import(pathToFileURL(job.library).href);
  await sandbox.initialize(schema.parse(job.settings), undefined, true);
  // With a warning, sandbox-runtime goes on with a weaker sandbox.
  const { warnings } = sandbox.checkDependencies();
  if (warnings.length > 0) throw new Error(warnings.join("; "));

  /** @type {Set<string>} */
  const seen = new Set();
  sandbox.getSandboxViolationStore().subscribe((/** @type {{line: string}[]} */ violations) => {
    const line = violations.at(-1)?.line;
    if (line === undefined || seen.has(line) || seen.size >= MOST_REFUSALS) return;
    seen.add(line);
    appendFileSync(job.refusals, `${line}\n`);
  });

  const child = spawn(await sandbox.wrapWithSandbox(job.command), { shell: true, stdio: "inherit" });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => child.kill(signal));
  }
  // If skillaudit is killed, leaving ends the sandbox with it.
  setInterval(() => process.ppid === parent || leave(1), 200);
  const status = await new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? "SIGKILL"]));
  });
  // The last refusals may still be on their way.
  await new Promise((resolve) => setTimeout(resolve, 25));
  sandbox.cleanupAfterCommand();
  return status;

  /** @param {number} status */
  function leave(status) {
    child.kill("SIGKILL");
    sandbox.cleanupAfterCommand();
    rmSync(job.folder, { recursive: true, force: true });
    process.exit(status);
  }
}

run().then(process.exit, (/** @type {Error} */ error) => {
  console.error(error.message);
  process.exit(1);
});
